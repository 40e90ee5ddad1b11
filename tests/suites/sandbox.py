"""Runs a command as an ordinary user, in a folder and a session of its own, and clears up."""

import contextlib
import ctypes
import os
import pwd
import resource
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
MAX_DESCRIPTORS = 4096


@dataclass
class Finished:
    status: int | None  # None if the time ran out.
    output: str
    seconds: float
    survivors: int


def give_up_root() -> None:
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)


def adopt_orphans() -> None:
    """Makes whatever a command leaves behind a child of this process, even in another session."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")


def prepare_child() -> None:
    descriptors = min(MAX_DESCRIPTORS, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(1024, descriptors), descriptors))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
    # A shell starts a background job with some signals ignored, and the suites test them.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def find_children() -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # It has ended meanwhile.
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(stat.parent.name))
    return children


def end_children() -> int:
    """Kills and reaps all descendants. Returns how many were still alive."""
    alive = set()
    while children := find_children():
        for child in children:
            if os.waitpid(child, os.WNOHANG)[0] == 0:
                alive.add(child)
                os.kill(child, signal.SIGKILL)
        time.sleep(0.1)
    return len(alive)


def wait_reaping_orphans(process: subprocess.Popen, deadline: float) -> int | None:
    """An orphan that stayed a zombie would look alive to the test that waits for its end."""
    while time.monotonic() < deadline:
        ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if ended is None:
            time.sleep(0.02)
        elif ended.si_pid == process.pid:
            return process.wait()
        else:
            os.waitpid(ended.si_pid, 0)
    return None


def run(command: list[str], folder: Path, cache: Path, seconds: float) -> Finished:
    """Makes `folder` and runs the command there. Its output is kept beside the folder."""
    folder.mkdir()
    output = folder.with_suffix(".txt")
    environment = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(folder),
                   "TMPDIR": str(folder), "XDG_CACHE_HOME": str(cache)}
    environment.update((name, os.environ[name]) for name in ["DREC_DISABLE"] if name in os.environ)
    start = time.monotonic()
    with output.open("ab") as sink:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                                   stdout=sink, stderr=sink, start_new_session=True,
                                   preexec_fn=prepare_child)
    try:
        status = wait_reaping_orphans(process, start + seconds)
    finally:
        process.kill()
        process.wait()
        survivors = end_children()
    return Finished(status, output.read_text(errors="replace"), time.monotonic() - start, survivors)
