"""A sentence embedding model in ONNX form: a folder, or a repository on the Hugging Face Hub."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import errors as hub_errors
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mneia_tui.errors import BadInputError, NetworkError, NotSetUpError

_TOKENIZER = ("tokenizer.json",)
# The quantised form ranks as well, and loads in half the time.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_MAX_CHARACTERS = 2000
_CHOOSE = (
    "Name a folder or a Hub repository with tokenizer.json and model.onnx, "
    "such as Xenova/all-MiniLM-L6-v2."
)


class Model:
    def __init__(self, name: str, *, download: bool) -> None:
        folder = Path(name).expanduser()
        is_folder = folder.is_dir() if download else folder.is_absolute()
        self.name = str(folder.resolve()) if is_folder else name
        tokenizer, weights = (
            _in_folder(folder, choices) if is_folder else _from_hub(name, choices, download)
            for choices in (_TOKENIZER, _WEIGHTS)
        )
        # Vectors are comparable only if the very same file made them.
        self.identity = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        try:
            loaded: Any = Tokenizer.from_file(str(tokenizer))
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 4
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self.width = len(self.embed("test"))
        except Exception as error:  # Neither library has a base class for its errors.
            raise BadInputError(f"Cannot run the model {name}: {error}", _CHOOSE) from error

    def embed(self, text: str) -> NDArray[np.float32]:
        """The mean of its tokens' vectors, of length one."""
        encoded = self._tokenizer.encode(text[:_MAX_CHARACTERS].encode(errors="replace").decode())
        length = min(int(np.sum(encoded.attention_mask)), _MAX_TOKENS)
        ids = np.asarray(encoded.ids, dtype=np.int64)[None, :length]
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        output = self._session.run(None, inputs)[0][0]
        vector: NDArray[np.float32] = output.mean(axis=0) if output.ndim == 2 else output
        return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


def _in_folder(folder: Path, choices: tuple[str, ...]) -> Path:
    for choice in choices:
        if (folder / choice).is_file():
            return folder / choice
    raise BadInputError(f"{folder} has no {choices[-1]}.", _CHOOSE)


def _from_hub(name: str, choices: tuple[str, ...], download: bool) -> Path:
    try:
        for choice in choices:
            with suppress(hub_errors.LocalEntryNotFoundError):
                return Path(hf_hub_download(name, choice, local_files_only=True))
    except hub_errors.HFValidationError as error:
        raise BadInputError(f"{name} is neither a folder nor a model's name.", _CHOOSE) from error
    if not download:
        raise NotSetUpError(
            f"The model {name} is not on this machine.",
            f"Fetch it with `mneia config semantic.model {name}`.",
        )
    for choice in choices:
        try:
            return Path(hf_hub_download(name, choice))
        except hub_errors.LocalEntryNotFoundError as error:
            raise NetworkError(
                f"Cannot download {name}.", "Check the name and the network, or name a folder."
            ) from error
        except hub_errors.EntryNotFoundError:
            continue
        except hub_errors.HfHubHTTPError as error:
            raise BadInputError(f"The Hub does not offer {name}.", _CHOOSE) from error
    raise BadInputError(f"{name} has no {choices[-1]}.", _CHOOSE)
