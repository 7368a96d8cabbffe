"""mneia as a user has it: built into a wheel, and installed away from this checkout."""

import subprocess
import sys
from pathlib import Path

import typer

CHECKOUT = Path(__file__).parents[2]


def install_wheel(folder):
    """Returns the installed command. Its dependencies are borrowed, so no network is needed."""
    python = folder / "venv/bin/python"

    def run(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], cwd=CHECKOUT, check=True)

    run("hatchling", "build", "--target", "wheel", "--directory", folder)
    run("venv", "--without-pip", folder / "venv")
    (wheel,) = folder.glob("*.whl")
    run("pip", "--python", python, "install", "--quiet", "--no-deps", "--no-index", wheel)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(typer.__file__).parents[1]))
    where = [python, "-P", "-c", "import mneia_cli; print(mneia_cli.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(packages))
    return python.with_name("mneia")
