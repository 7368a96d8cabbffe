import sys

import pytest

from mneia_tui.errors import BadInputError
from mneia_tui.transcripts import source
from mneia_tui.transcripts.reader import find_sessions, read_transcript
from tests.capture.sessions import session_path, write_session
from tests.transcripts.reading import CHAT

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@pytest.fixture
def plain(home, tmp_path):
    path = session_path(home, "codex", tmp_path, "s1")
    return write_session(path, CHAT, client="codex", cwd=tmp_path)


@pytest.fixture
def packed(plain):
    path = plain.with_suffix(".jsonl.zst")
    path.write_bytes(zstd.compress(plain.read_bytes()))
    return path


def test_a_compressed_rollout_is_found_and_reads_like_the_plain_one(plain, packed, tmp_path):
    before = read_transcript(plain)
    plain.unlink()
    assert [found.path for found in find_sessions([tmp_path])] == [packed]
    assert read_transcript(packed) == before
    assert read_transcript(packed, before.position).turns == before.turns[-2:]


def test_one_that_is_cut_short_is_named(packed):
    packed.write_bytes(packed.read_bytes()[:-9])
    with pytest.raises(BadInputError, match="damaged or cut short"):
        read_transcript(packed)


def test_one_that_unpacks_past_the_limit_is_refused(packed, monkeypatch):
    monkeypatch.setattr(source, "UNPACKED_LIMIT", 2**20)
    packed.write_bytes(zstd.compress(b"\n" * 2**21))
    with pytest.raises(BadInputError, match="limit of 1 MiB"):
        read_transcript(packed)
