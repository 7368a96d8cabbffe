"""A real llama-server with a tiny model. It proves the plumbing, and nothing about quality.

MNEIA_TEST_LLAMA_SERVER and MNEIA_TEST_GGUF name a server and a model. Without them the server is
looked for on the PATH, and make_gguf.py makes the model once, in pytest's cache.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from mneia_tui.capture.extractors.interface import Passage
from mneia_tui.capture.extractors.routes import choose_extractor
from mneia_tui.memory.item import Candidate
from tests.capture.extractors.model.server import RULE, configure, covered, read, turns

pytestmark = pytest.mark.models

KEY = "a-made-up-key"
CONVERTER_NEEDS = ("gguf", "huggingface-hub", "ml-dtypes", "numpy", "safetensors")


def make_model(folder):
    model, draft, libraries = folder / "tiny.gguf", folder / "draft.gguf", folder / "libraries"
    if model.exists():
        return model
    for step in (
        ["-m", "pip", "install", "--quiet", "--target", libraries, *CONVERTER_NEEDS],
        [Path(__file__).with_name("make_gguf.py"), draft],
    ):
        environment = {**os.environ, "PYTHONPATH": str(libraries), "HF_HOME": str(folder / "hub")}
        done = subprocess.run([sys.executable, *step], env=environment, capture_output=True)
        if done.returncode:
            pytest.skip(f"cannot make the model: {done.stderr.decode()[-300:]}")
    return draft.rename(model)


@pytest.fixture(scope="module")
def url(pytestconfig):
    program = os.environ.get("MNEIA_TEST_LLAMA_SERVER") or shutil.which("llama-server")
    if not program:
        pytest.skip("install llama.cpp, or set MNEIA_TEST_LLAMA_SERVER")
    model = os.environ.get("MNEIA_TEST_GGUF") or make_model(pytestconfig.cache.mkdir("llama"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    flags = f"--host 127.0.0.1 --port {port} --api-key {KEY} -c 4096 -np 1 -t 1 --temp 0".split()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "-m", model, *flags], **quiet) as server:
        try:
            while not is_ready(address):
                assert server.poll() is None, "llama-server did not start"
                time.sleep(0.2)
            yield f"{address}/v1"
        finally:
            server.kill()


def is_ready(address):
    try:
        return httpx.get(f"{address}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(autouse=True)
def _consent(url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    configure(name="openai", url=url, key_variable="LLAMA_KEY", timeout=900)


def test_the_schema_holds_a_tiny_model_to_an_answer_that_can_be_read():
    parts, failure = read(Passage(turns(RULE, "Understood: integer cents from now on.")))
    assert (failure, covered(parts)) == (None, 2)
    assert parts[-1].usage.model.endswith(".gguf")
    assert os.sep not in parts[-1].usage.model
    assert parts[-1].usage.tokens_in > 300


def test_a_request_beyond_the_context_is_halved_until_the_server_takes_it(url):
    configure(name="openai", url=url, key_variable="LLAMA_KEY", timeout=900, chunk_tokens=16_000)
    passage = Passage(turns(*(f"Step {n} of the import is done. " * 12 for n in range(60))))
    first = next(choose_extractor().extract(passage))
    assert first.covered < 60
    assert 1000 < first.usage.tokens_in < 4096


def test_a_tiny_judge_cannot_merge_a_contradiction():
    pair = (Candidate("constraint", "Do not use tabs"), Candidate("constraint", "Use tabs"))
    (comparison,), usage = choose_extractor().judge([pair])
    assert comparison.relation != "repeat"
    assert usage.model.endswith(".gguf")


def test_a_wrong_key_is_reported_with_its_fix(monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "another-key")
    parts, failure = read()
    assert parts == []
    assert "Set LLAMA_KEY" in failure.fix
