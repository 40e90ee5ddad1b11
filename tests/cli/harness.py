"""Runs the built program in a scratch folder, always under a time limit."""

import contextlib
import ctypes
import json
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

DREC = os.environ["DREC"]
PROGRAMS = Path(os.environ["DREC_TEST_PROGRAMS"])
GUESTS = PROGRAMS.parent / "replay/guests"  # Built from tests/guests.
TIME_LIMIT_S = 60
LOG = "test.drec"
LIBC = ctypes.CDLL(None, use_errno=True)

needs_rdrand = unittest.skipUnless(" rdrand" in Path("/proc/cpuinfo").read_text(), "needs rdrand")


def python(code):
    return [sys.executable, "-ISuc", code]


def shell(code):
    return ["/bin/sh", "-c", code]


def reporter(*numbers, busy=False):
    """A guest that prints <N> for each of these signals, and echoes its input."""
    return [PROGRAMS / "report_signals", *["busy"] * busy, *(str(int(each)) for each in numbers)]


def after(setting):
    """A wrapper that makes a shell setting, such as a ulimit, and then becomes drec."""
    return ["/bin/bash", "-c", f'{setting} && exec "$@"', "bash"]


def restricted(*rules):
    """A wrapper that takes rights away: see programs/restricted.c."""
    return [PROGRAMS / "restricted", *rules, "--"]


def guest_part(stderr):
    return re.sub(rb"(?m)^drec: .*\n", b"", stderr)


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the awaited condition never held")
        time.sleep(0.01)


def state_of(pid):
    """A letter as in ps, or None once the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def queue_signal(pid, number, value):
    if LIBC.sigqueue(pid, number, ctypes.c_void_p(value)) != 0:
        raise OSError(ctypes.get_errno(), "sigqueue failed")


def read_until(descriptor, ending):
    """Reads no further than `ending`; given None, to the end of a pipe or a terminal."""
    seen = bytearray()
    deadline = time.monotonic() + TIME_LIMIT_S
    while ending is None or not seen.endswith(ending):
        if not select.select([descriptor], [], [], max(0, deadline - time.monotonic()))[0]:
            raise TimeoutError(f"waited for {ending} after {seen[-500:]}")
        piece = b""
        with contextlib.suppress(OSError):  # A terminal ends with EIO.
            piece = os.read(descriptor, 1 if ending else 1 << 16)
        if not piece and ending:
            raise EOFError(f"waited for {ending} after {seen[-500:]}")
        if not piece:
            break
        seen += piece
    return bytes(seen)


def default_signals():
    """A test runner in the background, or under nohup, passes on ignored signals."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN,
                   signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)


class DrecTest(unittest.TestCase):
    time_limit_s = TIME_LIMIT_S

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="drec-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.log = self.folder / LOG

    def start(self, *words, wrapper=(), **how):
        return self.spawn([*wrapper, DREC, *words], **how)

    def spawn(self, command, variables=None, **streams):
        """Starts it in a session of its own, so that signals to its group reach nothing else."""
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   **streams}
        process = subprocess.Popen(command, cwd=self.folder,
                                   env={**os.environ, **(variables or {})}, start_new_session=True,
                                   preexec_fn=default_signals, **streams)
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        with process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

    def finish(self, process, status, feed=None):
        """Waits for the end, and checks the status against a number or a collection of them."""
        out, err = process.communicate(feed, timeout=self.time_limit_s)
        self.assertIn(process.returncode, [status] if isinstance(status, int) else status, err)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def drec(self, *words, status=0, feed=None, **how):
        return self.finish(self.start(*words, **how), status, feed)

    def record(self, command, *options, **how):
        return self.drec("record", "-o", LOG, *options, "--", *command, **how)

    def json(self, *words, **how):
        return json.loads(self.drec(*words, "--json", **how).stdout.decode("ascii"))

    def assert_says(self, run, pattern):
        """Stderr matches, and holds nothing but drec's own lines."""
        self.assertRegex(run.stderr.decode(), pattern)
        self.assertEqual(guest_part(run.stderr), b"")

    def assert_replays(self, recorded):
        replayed = self.drec("replay", LOG, status=recorded.returncode)
        self.assertEqual(replayed.stdout, recorded.stdout)
        self.assertEqual(guest_part(replayed.stderr), guest_part(recorded.stderr))
        self.assertEqual(self.json("verify", LOG)["verdict"], "faithful")
