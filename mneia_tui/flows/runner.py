"""The local runner: a flow's shell commands, one at a time, in dependency order."""

from __future__ import annotations

import hashlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from filelock import lock_descriptor

from mneia_tui.base import home, locks
from mneia_tui.errors import RefusedError
from mneia_tui.flows.history import SUCCESS, RunHistory, payload
from mneia_tui.flows.run import Outcome, PackRefusedError, Provider, Run, as_json_text
from mneia_tui.flows.spec import Flow, Step
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store

if sys.platform != "win32":
    import fcntl

MEMORY_VARIABLE = "RELAYFLOW_MEMORY"

_WATCHED = """exec 3<&0 </dev/null
( (trap '' HUP INT TERM; read -r _ <&3 || kill -s KILL 0) >/dev/null 2>&1 & )
exec /bin/sh -c "$1" 3<&-"""
# Well above the descriptors that shell scripts pick for themselves.
_LOCK_DESCRIPTOR = 100
_SECONDS_TO_DIE = 3.0
_LONGEST_WAIT_SECONDS = 10**9
_READ_BYTES = 256 * 1024


class Shell:
    """Runs the commands of one run, in the project's root."""

    def __init__(self, binding: Binding, run_id: str) -> None:
        if sys.platform == "win32":
            raise RefusedError(
                "`flow run` needs a POSIX shell.", "Use WSL, or `mneia flow inject` from a script."
            )
        self._root = binding.root
        self._run_id = run_id
        self._folder = home.folder("runs", binding.key)
        name = f"{binding.key}.{hashlib.sha256(run_id.encode()).hexdigest()[:32]}"
        self._runner_lock = locks.named(f"{name}.runner")
        self._step_lock = locks.named(f"{name}.step")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Be the run's one runner, once nothing is left of an interrupted step."""
        if not locks.take(self._runner_lock):
            raise RefusedError(
                f"Another runner holds run {self._run_id}.",
                "Wait for it to end, or start a new run with another --run.",
            )
        try:
            if not locks.take(self._step_lock, _SECONDS_TO_DIE):
                raise RefusedError(
                    f"A process of run {self._run_id}'s interrupted step is still running.",
                    f"End it, then resume. `lsof {self._step_lock.lock_file}` names it.",
                )
            self._step_lock.release()
            yield
        finally:
            self._runner_lock.release()

    def run(self, step: Step, memory: str | None) -> Outcome:
        environment = dict(os.environb)
        environment.pop(MEMORY_VARIABLE.encode(), None)
        if memory is not None:
            environment[MEMORY_VARIABLE.encode()] = memory.encode()
        # Files, since a pipe stays open for as long as any grandchild lives.
        with (
            tempfile.TemporaryFile(dir=self._folder) as out,
            tempfile.TemporaryFile(dir=self._folder) as err,
        ):
            try:
                code = self._wait_for(step, environment, out, err)
            except OSError as error:
                return Outcome("worker_error", f"it could not start: {error.strerror}")
            stdout, stderr = _tail(out), _tail(err)
            reason, fault = _judge(step, code, out)
        return Outcome(reason, fault, code, stdout, stderr)

    def _wait_for(
        self, step: Step, environment: dict[bytes, bytes], out: IO[bytes], err: IO[bytes]
    ) -> int | None:
        """The exit code; None if time ran out."""
        # Locked by descriptor and never unlocked, so it holds while any process has a copy.
        with open(self._step_lock.lock_file, "ab") as lock:
            lock_descriptor(lock.fileno(), blocking=False)
            inherited = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, _LOCK_DESCRIPTOR)
        try:
            process = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHED, "sh", (step.command or "").encode()],
                bufsize=0,
                cwd=self._root,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                pass_fds=(inherited,),
                start_new_session=True,
            )
        finally:
            os.close(inherited)
        seconds = step.timeout_ms and min(step.timeout_ms / 1000, _LONGEST_WAIT_SECONDS)
        code = None
        try:
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(seconds)
        finally:
            # What a step left in the background would run beside the next step or attempt.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
        # What detached itself from a step that ended is meant to live on, and keeps the old file.
        os.unlink(self._step_lock.lock_file)
        return code


def _judge(step: Step, code: int | None, out: IO[bytes]) -> tuple[str, str]:
    if code is None:
        return "timeout", f"it timed out after {step.timeout_ms:,} ms"
    if code:
        how = f"exited with code {code}" if code > 0 else f"was ended by signal {-code}"
        return "worker_error", f"it {how}"
    if (wanted := step.verification.get("output_contains")) and not _contains(out, wanted):
        return "verification_failed", f"its output lacks {wanted!r}"
    return SUCCESS, ""


def _contains(file: IO[bytes], text: str) -> bool:
    wanted, window = text.encode(errors="replace"), b""
    file.seek(0)
    while chunk := file.read(_READ_BYTES):
        if wanted in (window := window[-len(wanted) :] + chunk):
            return True
    return False


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _READ_BYTES))
    return file.read(_READ_BYTES).decode(errors="replace")


# Keys that change nothing about what a run does, but for the pause between attempts.
_HARMLESS = ("description", "retry", "cli", "agents")


def run_flow(
    store: Store,
    flow: Flow,
    run_id: str,
    provider: Provider | None = None,
    on_entry: Callable[[Entry], None] = lambda entry: None,
) -> RunHistory:
    """Start or resume a run, and go on until a step has failed or all have succeeded.

    `on_entry` is told of each new entry once it is committed.
    """
    if obstacle := beyond_the_runner(flow):
        raise RefusedError(
            f"`flow run` runs plain shell commands, and {obstacle}.",
            "Run the flow in its own engine, and fetch each pack with `mneia flow inject`.",
        )
    shell = Shell(store.binding, RunHistory(store, run_id).id)
    with shell.held():
        run = Run(store, flow, run_id, provider)
        told = len(run.history.entries)

        def tell() -> None:
            nonlocal told
            for entry in run.history.entries[told:]:
                on_entry(entry)
            told = len(run.history.entries)

        for step in flow.in_order():
            while not run.history.steps[step.id].succeeded:
                _attempt(run, step, shell, tell)
                tell()
                if run.history.outcome:
                    return run.history
    return run.history


def beyond_the_runner(flow: Flow) -> str | None:
    """The first thing that the flow asks for and the local runner would have to ignore."""
    for step in flow.steps:
        if step.type != "deterministic":
            return f"step {step.id} is an {step.type} step"
        checks = (f"a {kind} check" for kind in step.verification if kind != "output_contains")
        for wish in (*checks, *(f"`{key}`" for key in step.others if key not in _HARMLESS)):
            return f"step {step.id} has {wish}"
    return next((f"the flow has `{key}`" for key in flow.others if key not in _HARMLESS), None)


def _attempt(run: Run, step: Step, shell: Shell, tell: Callable[[], None]) -> None:
    if run.history.steps[step.id].injection:
        run.inject(step.id)  # An erased pack is refused before another attempt is opened.
    run.begin(step.id)
    with suppress(PackRefusedError):  # The refusal is journaled as the attempt's end.
        memory = as_json_text(payload(run.inject(step.id))["pack"]) if step.memory else None
        tell()
        run.complete(step.id, shell.run(step, memory))
