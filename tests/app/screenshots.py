"""Redraw screenshots/ from the real app: `make screenshots`.

PNGs need `rsvg-convert` with Fira Code and DejaVu, and the recording needs ImageMagick. Without
them the pictures are written as SVG.
"""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.app.scenes import SCENES, Scene, play, stage

FOLDER = Path(__file__).parents[2] / "screenshots"
# Each step of the recording: the keys, and for how many hundredths of a second it then stays.
RECORDING = [
    ((), 260),
    (("2",), 240),
    (("y",), 200),
    (("e",), 100),
    *(((*word,), 25) for word in (" sends", " them", " too", " early")),
    (("enter",), 200),
    (("s",), 220),
    (("tab", "tab"), 400),
]
NO_LIGATURES = """<fontconfig><include>/etc/fonts/fonts.conf</include><match target="font">
<edit name="fontfeatures" mode="append"><string>calt off</string></edit></match></fontconfig>"""


def frames(scene, steps):
    """The screen as SVG after each step's keys."""

    async def shoot(app):
        shots = []
        async with app.run_test(size=scene.size) as pilot:
            for keys in steps:
                await play(pilot, keys)
                shots.append(app.export_screenshot().replace("<svg ", '<svg xml:space="preserve" '))
        return shots

    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - {"PATH"}:
            patch.delenv(name)
        patch.setenv("HOME", os.path.realpath(home))
        Path(home, ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        return asyncio.run(shoot(stage(scene, os.environ["HOME"], patch)))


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
        for name, scene in SCENES.items():
            (svg,) = frames(scene, [scene.keys])
            if draws:
                to_png(svg, FOLDER / f"{name}.png", scratch, 1.2 if scene.size[0] < 100 else 1)
            else:
                (FOLDER / f"{name}.svg").write_text(svg, encoding="utf-8")
        if draws and (magick := shutil.which("magick") or shutil.which("convert")):
            command = [magick]
            shots = frames(Scene(stage="conflict"), [keys for keys, _ in RECORDING])
            for number, (svg, (_, delay)) in enumerate(zip(shots, RECORDING, strict=True)):
                to_png(svg, frame := f"{scratch}/{number}.png", scratch, 1)
                command += ["-delay", str(delay), frame]
            subprocess.run([*command, "-layers", "optimize", FOLDER / "review.gif"], check=True)
    print(f"Wrote {FOLDER}")


if __name__ == "__main__":
    main()
