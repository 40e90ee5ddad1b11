"""Drives the real gdb on the log of a guest from debugged/, whose files are gone by then."""

import re
import shutil
import subprocess
from pathlib import Path

from harness import LOG, PROGRAMS, DrecTest

SOURCES = Path(__file__).parent / "debugged"
NO_SERVERS = {"DEBUGINFOD_URLS": ""}
# The C library's debug information takes gdb longer to read than all the rest of a test.
FAST = ["-iex", "set debug-file-directory /nonexistent"]
BETWEEN = "<next command>"
END_OF_HISTORY = "No more reverse-execution history|Reached end of recorded history"
COMPLAINTS = (r"internal-error|Remote failure|Remote connection|Ignoring packet|Invalid remote"
              r"|Could not load|Cannot insert|corrupt|diverged")


def line_of(guest, remark):
    lines = (SOURCES / f"{guest}.c").read_text().splitlines()
    [number] = [i for i, text in enumerate(lines, 1) if text.endswith(f"// {remark}.")]
    return number


def place(guest, remark):
    return f"{guest}.c:{line_of(guest, remark)}"


def at(remark):
    """Matches when gdb shows that line of source."""
    return rf"(?m)^\d+\t.*// {remark}\.$"


def value(text):
    return rf"(?m)^\$\d+ = {re.escape(str(text))}$"


def batch(steps):
    """Each step is a command, or a command and the patterns that its output must match."""
    words = ["-nx", "-batch"]
    for step in steps:
        words += ["-ex", f"echo {BETWEEN}", "-ex", step if isinstance(step, str) else step[0]]
    return words


class GdbTest(DrecTest):
    def record_guests(self, command, *names, status, options=()):
        """Gives the output. Copies of the named guests exist only meanwhile."""
        for name in names:
            shutil.copy(PROGRAMS / f"debugged_{name}", self.folder / name)
        recorded = self.record(command, *options, status=status)
        for name in names:
            (self.folder / name).unlink()
        return recorded.stdout.decode()

    def record_guest(self, name, status):
        return self.record_guests([f"./{name}"], name, status=status)

    def debug(self, *steps, options=(), log=LOG, gdb_words=FAST):
        """Gives what each step printed."""
        gdb = self.start("debug", log, *options, "--", *gdb_words, *batch(steps),
                         variables=NO_SERVERS, stderr=subprocess.STDOUT)
        return self.check(gdb, steps)

    def run_plain_gdb(self, *steps):
        gdb = self.spawn(["gdb", *FAST, *batch(steps)], variables=NO_SERVERS,
                         stderr=subprocess.STDOUT)
        return self.check(gdb, steps)

    def check(self, gdb, steps):
        whole = self.finish(gdb, (0, 1)).stdout.decode(errors="replace")
        outputs = whole.split(BETWEEN)[1:]
        story = whole.split(BETWEEN)[0]
        for step, output in zip(steps, outputs):
            command, *patterns = [step] if isinstance(step, str) else step
            story += f"(gdb) {command}\n{output}"
            for pattern in patterns:
                self.assertTrue(re.search(pattern, output), f"no {pattern} at the end of\n{story}")
        self.assertEqual(len(outputs), len(steps), story)
        self.assertIsNone(re.search(COMPLAINTS, story), story)
        return outputs
