"""Redraw screenshots/ from the real app: `make screenshots`.

PNGs need `rsvg-convert` with Fira Code and DejaVu, and the recording needs ImageMagick. Without
them the pictures are written as SVG.
"""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from textual.app import App
from textual.content import Content
from textual.widgets import Static

from mneia_tui.app import keyed_app
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from tests.app.scenes import ITEMS, SCENES, SMALL, Scene, play, stage

FOLDER = Path(__file__).parents[2] / "screenshots"
# The scenes that the docs show.
PICTURES = ("patterns", "broken", "review", "conflict", "memory", "brief", "activity")
# A step of the recording is its keys, and for how many hundredths of a second it then stays.
REVIEW = [((), 320), (("y",), 220), (("y",), 220), (("r",), 380)]
FINISHED = """[$text-primary]> the payment tests are flaky again, can you look[/]

They fail only near midnight UTC: the fixtures use today's date. I could (A) retry them or (B) \
freeze the clock.

[$text-primary]> B. and no retries in tests, they just hide stuff[/]

The payment tests now run on a frozen clock, and pass.

[$text-primary]> Open question: should a partial refund also return the shipping fee?[/]

I have left refunds as they are until that is answered.

[b $text-warning]mneia: 3 cards from this task. /mneia opens them.[/]

"""
NO_LIGATURES = """<fontconfig><include>/etc/fonts/fonts.conf</include><match target="font">
<edit name="fontfeatures" mode="append"><string>calt off</string></edit></match></fontconfig>"""


class AnyAgent(App):
    """Stands in for a coding agent's screen, and looks like none of them."""

    TITLE = "any coding agent (a stand-in)"
    CSS = "Static { padding: 1 2; }"

    def __init__(self, text):
        super().__init__()
        self.text = text
        self.register_theme(keyed_app.DARK)
        self.theme = keyed_app.DARK.name

    def compose(self):
        yield Static(self.text)


async def shoot(app, size, steps):
    """The screen as SVG after each step's keys."""
    shots = []
    async with app.run_test(size=size) as pilot:
        for keys in steps:
            await play(pilot, keys)
            shots.append(app.export_screenshot().replace("<svg ", '<svg xml:space="preserve" '))
    return shots


@contextmanager
def staged(scene):
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - {"PATH"}:
            patch.delenv(name)
        patch.setenv("HOME", os.path.realpath(home))
        Path(home, ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        yield stage(scene, os.environ["HOME"], patch)


def picture(scene):
    with staged(scene) as app:
        return asyncio.run(shoot(app, scene.size, [scene.keys]))[0]


def recording():
    """The end of a task, its review, and the next session's brief: each frame with its delay."""

    def agent(text, delay):
        return asyncio.run(shoot(AnyAgent(text), SMALL, [()]))[0], delay

    with staged(Scene()) as app:
        shots = [agent(f"{FINISHED}> █", 280), agent(f"{FINISHED}> [b]/mneia[/]█", 130)]
        review = asyncio.run(shoot(app, SMALL, [keys for keys, _ in REVIEW]))
        shots += zip(review, (delay for _, delay in REVIEW), strict=True)
        told = brief.compose(app.store.db, app.store.binding, Request()).text
    heading = Content.styled("The next session starts with:\n\n", "bold $text-warning")
    # What follows the items tells the agent how to record new ones.
    items = Content(told[: told.index("\n", told.rindex("\n- ") + 1)] + "\n…")
    for item in ITEMS:
        items = items.highlight_regex(re.escape(item["title"]), style="bold $text-success")
    return [*shots, agent(heading + items, 600)]


def to_png(svg, path, scratch, zoom):
    fonts = Path(scratch, "fonts.conf")
    fonts.write_text(NO_LIGATURES)
    environment = os.environ | {"FONTCONFIG_FILE": str(fonts)}
    command = ["rsvg-convert", "-z", str(zoom), "-o", path]
    subprocess.run(command, input=svg.encode(), env=environment, check=True)


def main():
    FOLDER.mkdir(exist_ok=True)
    draws = shutil.which("rsvg-convert")
    with tempfile.TemporaryDirectory() as scratch:
        for name in PICTURES:
            scene = SCENES[name]
            svg = picture(scene)
            if draws:
                to_png(svg, FOLDER / f"{name}.png", scratch, 1.2 if scene.size[0] < 100 else 1)
            else:
                (FOLDER / f"{name}.svg").write_text(svg, encoding="utf-8")
        if draws and (magick := shutil.which("magick") or shutil.which("convert")):
            for png in FOLDER.glob("*.png"):
                subprocess.run([magick, png, "+dither", "-colors", "255", png], check=True)
            command = [magick]
            for number, (svg, delay) in enumerate(recording()):
                to_png(svg, frame := f"{scratch}/{number}.png", scratch, 1)
                command += ["-delay", str(delay), frame]
            subprocess.run([*command, "-layers", "optimize", FOLDER / "review.gif"], check=True)
    print(f"Wrote {FOLDER}")


if __name__ == "__main__":
    main()
