"""The real pipeline on the sample and a model's recorded answers, in a throwaway home."""

from __future__ import annotations

import os
import tempfile
from contextlib import chdir
from pathlib import Path

from mneia_cli import launch, listing, output, sample
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.look_back import look_back
from mneia_tui.memory.actor import MNEIA
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from mneia_tui.review.page import BLANK, paragraph


def run_demo(as_json: bool) -> int:
    with tempfile.TemporaryDirectory(prefix="mneia-demo-") as scratch:
        os.environ["MNEIA_HOME"] = os.path.join(scratch, "home")
        shop = Path(scratch, "shop")
        with sample.make_project(shop) as store, chdir(shop):
            sample.write_files(shop)
            transcript = sample.write_transcript(Path(scratch, "session.jsonl"), shop)
            model = sample.recorded_extractor()
            past = [transcript, *sample.write_earlier_days(Path(scratch), shop)]
            captured = look_back(store, past, extractor=model)
            captured.absorb(checkpoint(store, transcript, extractor=model))
            code, page = 0, []
            if output.has_terminal() and not as_json:
                code = launch.open_review(catch_up=False, of_task=False)
            else:
                page += [paragraph((f"Cards from {captured.sessions} sample sessions", "strong"))]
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
