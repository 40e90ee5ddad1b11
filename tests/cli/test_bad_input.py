"""Damaged logs, logs that cannot be written, and commands that cannot be recorded."""

import os
import random
import signal
import struct
import time

from harness import (LOG, DrecTest, after, python, read_until, restricted, shell, state_of,
                     wait_until)

ENDLESS_NOISE = shell("echo started; exec dd if=/dev/urandom of=/dev/null bs=64k")
SAMPLES = 40


class DamagedLog(DrecTest):
    def setUp(self):
        super().setUp()
        self.record(["date", "+%N"])
        self.whole = self.log.read_bytes()

    def start(self, *words, **how):
        limit = [] if words[0] == "record" else after("ulimit -v 4000000")
        return super().start(*words, wrapper=limit, **how)

    def offsets(self):
        """Embedded files fill most of a log, so its two ends get a share of their own."""
        size, chance = len(self.whole), random.Random(1)
        regions = [range(size), range(256), range(size - 256, size), range(size - 8192, size)]
        return [0, size - 1] + [chance.choice(regions[n % len(regions)]) for n in range(SAMPLES)]

    def assert_never_faithful(self, damaged):
        self.log.write_bytes(damaged)
        answer = self.json("verify", LOG, status=(2, 3))
        self.assertTrue("error" in answer or answer["verdict"] == "truncated", answer)
        self.drec("replay", LOG, status=125)
        for command in "info", "dump":
            self.drec(command, LOG, status=(0, 2))

    def assert_refused(self, path, pattern):
        for command, status in ("verify", 2), ("info", 2), ("dump", 2), ("replay", 125):
            self.assert_says(self.drec(command, path, status=status), pattern)

    def test_the_whole_log_verifies_under_the_same_limit(self):
        self.assertEqual(self.json("verify", LOG)["verdict"], "faithful")

    def test_a_flipped_bit_is_never_faithful(self):
        for count, offset in enumerate(self.offsets()):
            with self.subTest(offset=offset, size=len(self.whole)):
                damaged = bytearray(self.whole)
                damaged[offset] ^= 1 << count % 8
                self.assert_never_faithful(damaged)

    def test_a_cut_off_log_is_never_faithful(self):
        for offset in self.offsets():
            with self.subTest(offset=offset, size=len(self.whole)):
                self.assert_never_faithful(self.whole[:offset])

    def test_what_is_no_log_is_refused(self):
        (self.folder / "empty").touch()
        (self.folder / "folder").mkdir()
        os.mkfifo(self.folder / "pipe")
        for path in "empty", "folder", "pipe", "absent", "/bin/sh", "/dev/zero":
            with self.subTest(path):
                self.assert_refused(path, path)

    def test_a_newer_format_is_refused(self):
        newer = bytearray(self.whole)
        struct.pack_into("<I", newer, 12, self.json("info", LOG)["format_version"] + 1)
        self.log.write_bytes(newer)
        self.assert_refused(LOG, "newer")


class InterruptedRecording(DrecTest):
    def assert_usable_up_to_there(self, output):
        answer = self.json("verify", LOG, status=3)
        self.assertEqual(answer["verdict"], "truncated")
        self.assertTrue(answer["truncation"])
        self.assertIsNone(answer["divergence"])
        replayed = self.drec("replay", LOG, status=125)
        self.assertEqual(replayed.stdout, output)
        for run in replayed, self.drec("info", LOG), self.drec("dump", LOG):
            self.assert_says(run, "the log is truncated: .+")
        self.assertTrue(self.json("info", LOG)["truncation"])

    def test_a_killed_recorder_takes_its_guest_along_and_loses_at_most_a_second(self):
        # So many writes that the last ones are on the fast path, and no stop follows them.
        recorder = self.start("record", "-o", LOG, *python(
            "import os\nfor n in range(500): print(n)\nprint(os.getpid(), 'spins')\nwhile 1: pass"))
        output = read_until(recorder.stdout.fileno(), b"spins\n")
        time.sleep(1.5)
        recorder.kill()
        self.finish(recorder, -signal.SIGKILL)
        wait_until(lambda: state_of(int(output.split()[-2])) in (None, "Z"))

        self.assert_usable_up_to_there(output)
        self.assertIsNone(self.json("info", LOG)["exit_status"])
        self.assertIsNone(self.json("verify", LOG, status=3)["exit_status"])

    def test_a_full_disk_is_named(self):
        self.log.symlink_to("/dev/full")
        self.assert_says(self.record(ENDLESS_NOISE, status=125), "No space left")

    def test_the_file_size_limit_is_named(self):
        recorded = self.record(ENDLESS_NOISE, wrapper=after("ulimit -f 65536"), status=125)
        self.assert_says(recorded, "File too large.*ulimit -f")
        self.assert_usable_up_to_there(b"started\n")

    def test_a_log_stays_within_max_size(self):
        self.assert_says(self.record(ENDLESS_NOISE, "--max-size", "16M", status=125), "size")
        self.assertIn(self.log.stat().st_size, range(8 << 20, (16 << 20) + 1))
        self.assert_usable_up_to_there(b"started\n")

    def test_a_log_that_cannot_be_created_keeps_the_guest_from_running(self):
        for path in "absent/test.drec", ".":
            with self.subTest(path):
                run = self.drec("record", "-o", path, "touch", "ran", status=125)
                self.assert_says(run, "No such file|directory")
                self.assertEqual(os.listdir(self.folder), [])


def elf32(machine):
    """A whole program, which on i386 exits with 0."""
    base, headers_size = 0x8048000, 52 + 32
    code = b"\xb8\x01\x00\x00\x00\x31\xdb\xcd\x80"  # mov $1,%eax; xor %ebx,%ebx; int $0x80
    size = headers_size + len(code)
    header = struct.pack("<16sHHIIIIIHHHHHH", b"\x7fELF\x01\x01\x01", 2, machine, 1,
                         base + headers_size, 52, 0, 0, 52, 32, 1, 0, 0, 0)
    return header + struct.pack("<8I", 1, 0, base, base, size, size, 5, 0x1000) + code


class BadCommand(DrecTest):
    def program(self, content, mode=0o755):
        (self.folder / "program").write_bytes(content)
        (self.folder / "program").chmod(mode)
        return "./program"

    def assert_never_starts(self, command, status, pattern, **how):
        """Also, an existing log survives and no new one appears."""
        self.log.write_text("an older log")
        before = sorted(os.listdir(self.folder))
        self.assert_says(self.record([command], status=status, **how), pattern)
        self.drec("record", command, status=status, **how)
        self.assertEqual(self.log.read_text(), "an older log")
        self.assertEqual(sorted(os.listdir(self.folder)), before)

    def test_no_such_command(self):
        self.assert_never_starts("no-such-command", 127, "no-such-command.*PATH")
        self.assert_never_starts("./no-such-file", 127, "no-such-file")

    def test_not_executable(self):
        self.assert_never_starts(self.program(b"#!/bin/sh\n", mode=0o644), 126, "program.*chmod")
        self.assert_never_starts("/usr", 126, "/usr")

    def test_a_missing_interpreter(self):
        self.assert_never_starts(self.program(b"#!/no/such/shell\n"), 127, "interpreter")

    def test_a_32_bit_or_foreign_program(self):
        for machine in 3, 40:  # i386, Arm
            with self.subTest(machine):
                self.assert_never_starts(self.program(elf32(machine)), 126, "x86-64")

    def test_ptrace_forbidden(self):
        forbid = restricted("ptrace")
        self.assert_never_starts("true", 125, "allow ptrace.*drec doctor", wrapper=forbid)
        self.record(["true"])
        self.assert_says(self.drec("verify", LOG, wrapper=forbid, status=2), "ptrace")
        self.assert_says(self.drec("replay", LOG, wrapper=forbid, status=125), "ptrace")
