"""A PostgreSQL of the tests' own, in a scratch folder and on a socket inside it."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def programs():
    """The folder of PostgreSQL's programs, or None. Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).resolve().parent for path in reversed(found) if path), None)


def run(program, *arguments, **options):
    command = [programs() / program, *map(str, arguments)]
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count()

    def new_database(self):
        name = f"mneia{next(self._numbers)}"
        run("createdb", "--host", self.folder, "--username", "mneia", name)
        return f"postgresql://mneia@/{name}?host={self.folder}"


@contextmanager
def scratch_cluster(*, durable=False):
    # Not under pytest's folder: a socket's path must be short, and another user must reach it.
    with tempfile.TemporaryDirectory(prefix="mneia-pg-") as folder:
        owner = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            owner["user"] = "nobody"
        cluster, data = Cluster(folder), f"{folder}/data"
        run("initdb", "-D", data, "-U", "mneia", "-A", "trust", "-E", "UTF8", "-N", **owner)
        settings = f"-k {folder} -c listen_addresses= -c fsync={'on' if durable else 'off'}"
        run("pg_ctl", "-D", data, "-l", f"{folder}/log", "-o", settings, "start", **owner)
        try:
            yield cluster
        finally:
            run("pg_ctl", "-D", data, "-m", "immediate", "stop", **owner)
