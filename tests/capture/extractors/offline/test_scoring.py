import json

from tests.bench import score_extraction
from tests.capture.sessions import write_session


def test_the_scorer_counts_hits_noise_and_misses(tmp_path, capsys):
    money, tokens = "Never store money as floats in this shop.", "Never log bearer tokens."
    write_session(tmp_path / "transcripts/a.jsonl", [("user", money), ("user", "Use tabs.")])
    write_session(tmp_path / "transcripts/b.jsonl", [("user", tokens)], session="s2")
    quotes = [money, "words that nobody ever said"]
    labels = [{"file": "a.jsonl", "statement": q, "must": True, "evidence": [q]} for q in quotes]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    score_extraction.main([str(tmp_path), "--show"])
    output = capsys.readouterr().out
    assert "| One checkpoint | 2 | 3 | 0.33 | 0.50 | 0.33 | 1.5 | 1 |" in output
    assert "MISS  words that nobody ever said" in output
