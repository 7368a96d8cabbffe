"""The real pipeline on the sample and a model's recorded answer, in a throwaway home."""

from __future__ import annotations

import os
import tempfile
from contextlib import chdir
from pathlib import Path

from mneia_cli import launch, listing, output, sample
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.memory.actor import MNEIA
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from mneia_tui.review.page import BLANK, paragraph


def run_demo(as_json: bool) -> int:
    with tempfile.TemporaryDirectory(prefix="mneia-demo-") as scratch:
        os.environ["MNEIA_HOME"] = os.path.join(scratch, "home")
        shop = Path(scratch, "shop")
        with sample.make_project(shop) as store, chdir(shop):
            transcript = sample.write_transcript(Path(scratch, "session.jsonl"), shop)
            captured = checkpoint(store, transcript, extractor=sample.recorded_extractor())
            code, page = 0, []
            if output.has_terminal() and not as_json:
                code = launch.open_review(catch_up=False)
            else:
                page += [paragraph((f"Candidates from {captured.turns} sample turns", "strong"))]
                page += listing.lines(store.items(captured.new))
            pack = brief.deliver(store.db, store.binding, Request(sample.TASK), MNEIA)
            page += [
                BLANK,
                paragraph((f"The next session's brief, for “{sample.TASK}”", "strong")),
                paragraph(brief.text_of(pack)),
                BLANK,
                paragraph("Nothing was kept. For the real thing, run `mneia` in a repository."),
            ]
            output.emit(as_json, captured.to_json(store) | {"text": brief.text_of(pack)}, page)
    return code
