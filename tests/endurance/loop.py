"""The whole loop through an installed command: `python loop.py MNEIA`. It needs nothing else."""

import json
import os
import pty
import select
import subprocess
import sys
import tempfile
from pathlib import Path

RULE = "Never store money as floats."


def main(mneia):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home, repo = Path(scratch, "home"), Path(scratch, "shop").resolve()
        sessions = home / ".claude/projects/shop"
        sessions.mkdir(parents=True)
        repo.mkdir()
        environment = {"HOME": str(home), "PATH": os.defpath, "TERM": "xterm", "LANG": "C.UTF-8"}
        place = {"cwd": repo, "env": environment}

        def run(*command, stdin=""):
            return subprocess.check_output(command, input=stdin, text=True, timeout=120, **place)

        said = {"type": "user", "uuid": "1", "sessionId": "s1", "cwd": str(repo)}
        said["message"] = {"role": "user", "content": RULE}
        (sessions / "s1.jsonl").write_text(json.dumps(said) + "\n")
        run("git", "init", "-q")
        steps = [("a memory?", "y"), ("Just for you", "y"), ("approval", "\r"), ("past", "y")]
        at_terminal([mneia], place, *steps, ("floats", "q"))
        edit = [("q quit", "e\r"), ("Title", " Use cents.\r")]
        at_terminal([mneia, "review", "--plain"], place, *edit)

        (item,) = json.loads(run(mneia, "list", "--json"))["items"]
        assert item["confirmed"], item
        assert item["title"].startswith(RULE[:-1]), item
        assert item["title"].endswith("Use cents."), item
        hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
        line = hooks["SessionStart"][0]["hooks"][0]["command"]
        event = json.dumps({"session_id": "s2", "cwd": str(repo)})
        assert "Use cents" in run("sh", "-c", line, stdin=event)
        for command in ("checkpoint", "share", "check", "doctor"):  # doctor starts the MCP server.
            run(mneia, command)
    print("The loop works.")


def at_terminal(command, place, *steps):
    """Type each step's keys once its sign has been drawn."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **place)
    for sign, keys in steps:
        drawn = b""
        while sign.encode() not in drawn:
            assert select.select([ours], [], [], 60)[0], f"No {sign!r} in {drawn[-2000:]!r}"
            drawn += os.read(ours, 65536)
        os.write(ours, keys.encode())
    while process.poll() is None:
        if select.select([ours], [], [], 0.1)[0]:
            os.read(ours, 65536)
    assert process.returncode == 0


if __name__ == "__main__":
    main(sys.argv[1])
