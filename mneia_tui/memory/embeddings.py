"""A sentence embedding model in ONNX form, and the items' vectors, which are a cache."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import errors as hub_errors
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mneia_tui.base import home
from mneia_tui.errors import BadInputError, NetworkError, NotSetUpError
from mneia_tui.memory import entries
from mneia_tui.memory.db import item_rows, journal_rows, vector_cache
from mneia_tui.memory.records import Records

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


# Everything is nearest to something. Below this cosine, texts have nothing to do with each other.
_UNRELATED = 0.2
_PAGE = 500
_STORED = np.float16

# The last index used, so that a server or a checkpoint reads it from disk once.
_kept: dict[tuple[str, str], Index] = {}


def refreshed(store: Records, model: Model, seconds: float) -> Index:
    key = (home.path("cache", store.binding.key), model.identity)
    index = _kept.get(key) or Index(model)
    _kept.clear()
    index.refresh(store, time.monotonic() + seconds)
    _kept[key] = index
    return index


class Index:
    """Vectors are filed under a digest of their text, so an edit can never meet an old one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.last_embedded = 0
        self._seq = 0
        self._missing: dict[int, tuple[bytes, str]] = {}
        self._places: dict[int, int] = {}
        self._numbers = np.zeros(0, np.int64)
        self._matrix = np.zeros((0, model.width), np.float32)

    def refresh(self, store: Records, deadline: float) -> None:
        self.last_embedded = 0
        seq = journal_rows.last_seq(store.db)
        for n, title, body in item_rows.words_changed_after(store.db, self._seq):
            text = f"{title}\n{body}".strip()
            self._missing[n] = hashlib.blake2b(text.encode(), digest_size=16).digest(), text
        self._seq = seq
        if self._missing:
            name = hashlib.sha256(os.fsencode(self.model.identity)).hexdigest()[:16]
            path = Path(home.folder("cache", store.binding.key), f"vectors-{name}.db")
            with vector_cache.opened(path) as cache:
                self._fill(store, cache, deadline)

    def nearest(
        self, store: Records, text: str, limit: int, where: str, values: Sequence[object]
    ) -> list[sqlite3.Row]:
        scores = self._matrix[: len(self._places)] @ self.model.embed(text)
        related = np.flatnonzero(scores >= _UNRELATED)
        ranked = self._numbers[related[np.argsort(-scores[related], kind="stable")]]
        rows: list[sqlite3.Row] = []
        step = min(2 * limit, _PAGE)
        for start in range(0, len(ranked), step):
            page = ranked[start : start + step].tolist()
            rows += item_rows.numbered(store.db, page, where, values)
            if len(rows) >= limit:
                break
        return rows[:limit]

    def _fill(self, store: Records, cache: sqlite3.Connection, deadline: float) -> None:
        made = {}
        for n in sorted(self._missing, reverse=True):
            digest, text = self._missing[n]
            vector = vector_cache.get(cache, digest)
            if vector is None and time.monotonic() < deadline:
                vector = self.model.embed(text).astype(_STORED).tobytes()
                made[n] = digest, vector
            if vector is not None:
                self._place(n, vector)
                del self._missing[n]
        self.last_embedded = len(made)
        # The vector of an item that was forgotten meanwhile must not reach the disk.
        if not journal_rows.has_type_after(store.db, entries.FORGOTTEN, self._seq):
            alive = item_rows.numbered(store.db, list(made))
            vector_cache.put(cache, (made[row["n"]] for row in alive))

    def _place(self, n: int, vector: bytes) -> None:
        place = self._places.setdefault(n, len(self._places))
        if place == len(self._matrix):
            size = place + max(len(self._missing), place // 4)
            self._matrix = np.resize(self._matrix, (size, self.model.width))
            self._numbers = np.resize(self._numbers, size)
        self._matrix[place], self._numbers[place] = np.frombuffer(vector, _STORED), n
