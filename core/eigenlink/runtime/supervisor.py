"""Starting child processes, restarting those that die, and leaving none behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import psutil

from eigenlink.errors import EigenlinkError

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
STOP_SECONDS = 4
MAX_PAUSE_SECONDS = 5
MAX_FALSE_STARTS = 4

# Its input ends when the supervisor does, even by SIGKILL. The last line names what to kill.
_GUARDIAN = 'for group in $(tail -n 1); do kill -s KILL -- "-$group"; done 2>/dev/null'


@dataclass
class Child:
    name: str
    command: Sequence[str] | Callable[[], Sequence[str]]  # a function is called at each start
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    keeps_open: Sequence[int] = ()
    is_ready: Callable[[], bool] = lambda: True
    process: subprocess.Popen[bytes] | None = None
    started: float = 0
    pause: float = 0  # between starts; it grows while the child keeps dying young
    has_worked: bool = False  # one of its starts has lasted
    false_starts: int = 0

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def has_failed(self) -> bool:
        """Whether it has exited with an error, as opposed to being killed."""
        return self.process is not None and (self.process.poll() or 0) > 0


class Supervisor:
    """Each child has a session of its own, so Ctrl-C reaches only us and they stop in order."""

    def __init__(self) -> None:
        self._children: list[Child] = []

    def __enter__(self) -> Self:
        self._guardian = subprocess.Popen(
            ["/bin/sh", "-c", _GUARDIAN], stdin=subprocess.PIPE, bufsize=0, start_new_session=True
        )
        return self

    def __exit__(self, *_: object) -> None:
        while self._children:
            _stop(self._children[-1])
            self._children.pop()
            self._tell_guardian()
        self._guardian.communicate()

    def start(self, child: Child) -> None:
        self._children.append(child)
        self._spawn(child)

    def wait_until_ready(self) -> None:
        """Raises if a child ends by itself first. One that is killed is started again."""
        waiting = list(self._children)
        while waiting := [child for child in waiting if not child.is_ready()]:
            for child in waiting:
                if child.has_failed:
                    raise _cannot_start(child)
            self.restart_the_dead()
            time.sleep(0.01)

    def restart_the_dead(self) -> None:
        """Raises if a child has only ever failed, again and again."""
        for child in self._children:
            lived = time.monotonic() - child.started
            child.has_worked |= child.is_running and lived >= 2 * MAX_PAUSE_SECONDS
            if child.process and not child.is_running and lived >= child.pause:
                code = child.process.returncode
                child.false_starts += child.has_failed and not child.has_worked
                if child.false_starts >= MAX_FALSE_STARTS:
                    raise _cannot_start(child)
                print(f"eigenlink: {child.name} ended ({code}); restarting it", file=sys.stderr)
                _kill_group(child.process.pid)
                young = lived < 2 * MAX_PAUSE_SECONDS
                child.pause = min(2 * child.pause + 0.25, MAX_PAUSE_SECONDS) if young else 0
                self._spawn(child)

    def _spawn(self, child: Child) -> None:
        command = child.command() if callable(child.command) else child.command
        child.started = time.monotonic()
        with _signals_held():  # or we could stop without knowing of a child that has just started
            child.process = subprocess.Popen(
                command,
                env=os.environ | child.env,
                cwd=child.cwd,
                stdin=subprocess.DEVNULL,
                pass_fds=child.keeps_open,
                start_new_session=True,
            )
            self._tell_guardian()

    def _tell_guardian(self) -> None:
        assert self._guardian.stdin
        groups = " ".join(str(child.process.pid) for child in self._children if child.process)
        with suppress(BrokenPipeError):
            self._guardian.stdin.write(f"{groups}\n".encode())


def _cannot_start(child: Child) -> EigenlinkError:
    where = f"its log in {child.cwd}" if child.cwd else "its error above"
    return EigenlinkError(f"{child.name} can't start: see {where}")


@contextmanager
def _signals_held() -> Iterator[None]:
    """Handlers are swapped, since a child would inherit a blocked signal."""
    held: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()  # no other one is interrupted
    handlers = {
        number: signal.signal(number, lambda caught, _: held.append(caught))
        for number in (STOP_SIGNALS if is_main else ())
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught in held:
            signal.raise_signal(caught)


def _stop(child: Child) -> None:
    if not child.process:
        return
    descendants = []  # even of a child that has just died, the group may live on
    with suppress(psutil.Error):
        if child.is_running:
            descendants = psutil.Process(child.process.pid).children(recursive=True)
    child.process.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.process.wait(STOP_SECONDS)
    _kill_group(child.process.pid)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    child.process.wait()


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
