"""Running the installed `mneia` command, as a script would."""

import json
import subprocess
import sys
from pathlib import Path

MNEIA = str(Path(sys.executable).with_name("mneia"))


def run(*arguments, stdin="", code=0, **options):
    """Run mneia without a terminal, and check its exit code."""
    done = subprocess.run(
        [MNEIA, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr or done.stdout
    return done


def run_json(*arguments, **options):
    """The one JSON object that a command prints: its result, or with a `code` its error."""
    done = run(*arguments, "--json", **options)
    return json.loads(done.stderr)["error"] if done.returncode else json.loads(done.stdout)


def git(*arguments, cwd=None):
    done = subprocess.run(["git", *arguments], cwd=cwd, check=True, capture_output=True, text=True)
    return done.stdout.strip()
