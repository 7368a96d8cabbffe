"""An empty environment, a temporary home, and Linux namespaces with only a loopback network.

One process holds the namespaces and every command joins them. When it ends, so does whatever a
client left running. The model runs in the test's own process, on a socket made inside.
"""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.clients.rig.clients import CLIENTS
from tests.clients.rig.model import ScriptedModel
from tests.clients.rig.session import Session
from tests.terminal import Terminal

_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_HOLDER = """
import signal, socket, subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # As process 1, it inherits every orphan.
channel, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(channel, [b"ready"], [listener.fileno()])
channel.recv(1)
"""


class NoSandboxError(Exception):
    pass


class Sandbox:
    def __init__(self, folder, clients):
        self.home = folder / "home"
        self.repo = self.home / "shop"
        self._clients = Path(clients) / "bin"
        for made in (self.repo, folder / "tmp"):
            made.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "MNEIA_HOME": str(self.home / ".mneia"),
            "PATH": f"{self._clients}:{Path(sys.executable).parent}:{_SYSTEM_PATH}",
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "USER": "dev",
        }
        self.model = ScriptedModel(self._open_namespaces())
        self._make_repository()

    def set_up(self, client):
        """Point a client of CLIENTS at the scripted model, with the repository trusted."""
        if not (self._clients / CLIENTS[client].prompt[0]).exists():
            raise FileNotFoundError(f"{client} is not in {self._clients}: run install.sh again")
        self.env.update(CLIENTS[client].set_up(self.home, self.repo, self.model.url))

    def run(self, *command, cwd=None, stdin="", env=None, timeout=120, check=True):
        done = subprocess.run(
            [*self._enter, "env", "-C", cwd or self.repo, *command],
            env={**self.env, **(env or {})},
            input=stdin,
            text=True,
            capture_output=True,
            timeout=timeout,
        )
        assert not (check and done.returncode), f"{command}:\n{done.stdout}\n{done.stderr}"
        return done

    def ask(self, client, prompt, *flags, **options):
        """Run one headless turn of a client, with its shell and mneia's MCP tools allowed."""
        return self.run(*CLIENTS[client].prompt, prompt, *flags, **options)

    def terminal(self, *command, env=None, size=(100, 40)):
        """A command on a real terminal, as a person would run it."""
        variables = [f"{name}={value}" for name, value in (self.env | (env or {})).items()]
        inside = [*self._enter[1:], "env", "-i", "-C", self.repo, *variables, *command]
        return Terminal(*inside, program=self._enter[0], size=size)

    def session(self, client, *flags, tmux=False, size=(100, 40)):
        """A client's own interface, past its questions and ready for a prompt."""
        command = [*CLIENTS[client].interactive, *flags]
        if tmux:
            command = ["tmux", "-S", f"{self.env['TMPDIR']}/t", "-f", "/dev/null", "new", *command]
        return Session(self.terminal(*command, size=size), CLIENTS[client])

    def transcripts(self, client):
        return sorted(self.home.glob(CLIENTS[client].transcripts))

    def close(self):
        self.model.close()
        self._channel.close()
        self._holder.communicate(timeout=30)

    def _open_namespaces(self):
        tools = {
            name: shutil.which(name, path=_SYSTEM_PATH) for name in ("unshare", "nsenter", "ip")
        }
        if sys.platform != "linux" or not all(tools.values()):
            raise NoSandboxError("the sandbox needs Linux with unshare, nsenter and ip")
        as_user = os.geteuid() != 0
        unshare = [tools["unshare"], *(["--map-root-user"] if as_user else [])]
        unshare += ["--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._holder = subprocess.Popen(
                [*unshare, sys.executable, "-c", _HOLDER],
                env=self.env,
                stdin=theirs,
                stderr=subprocess.PIPE,
                text=True,
            )
        _, descriptors, _, _ = socket.recv_fds(self._channel, 16, 1)
        if not descriptors:
            self._channel.close()
            raise NoSandboxError(f"cannot make namespaces: {self._holder.communicate()[1].strip()}")
        spaces = f"/proc/{self._holder.pid}/ns"
        self._enter = [tools["nsenter"], f"--net={spaces}/net", f"--mount={spaces}/mnt"]
        self._enter.append(f"--pid={spaces}/pid_for_children")
        if as_user:
            self._enter += [f"--user={spaces}/user", "--preserve-credentials"]
        return socket.socket(fileno=descriptors[0])

    def _make_repository(self):
        (self.home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        (self.repo / "README.md").write_text("# shop\n")
        self.run("sh", "-c", "git init -qb main && git add . && git commit -qm 'Start the shop'")
