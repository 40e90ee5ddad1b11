"""drec hash, and its audit of several runs."""

import os

from harness import python, shell
from hashed_programs import COMPILERS, HashedTest, line_marked

# Each reader gets a pipe of its own. Every other one gets the second half after its first read.
SLOW_EVERY_OTHER_TIME = """
import contextlib, fcntl, itertools, os, termios, time
for pieces in itertools.cycle([[b"12345678"], [b"1234", b"5678"]]):
    with open("pipe", "wb", buffering=0) as pipe, contextlib.suppress(BrokenPipeError):
        os.mkfifo("next")
        os.rename("next", "pipe")
        for piece in pieces:
            while any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))):
                time.sleep(0.001)
            pipe.write(piece)
"""


class Audit(HashedTest):
    def assert_blames(self, audit, source):
        difference = audit["first_difference"]
        self.assertEqual(difference["kind"], "path")
        self.assertEqual(difference["branch"][0]["line"], line_marked("decide.c", "branch"))
        self.assertEqual(difference["inputs"][0]["kind"], source)

    def test_one_bit_of_noise_gives_two_hashes_and_one_when_steady(self):
        for compiler, source in zip(COMPILERS * 2, ["random", "random", "clock", "address"]):
            with self.subTest(compiler=compiler, source=source):
                command = [self.build("decide.c", "-O0", compiler=compiler), source]
                steady = self.audit(command, "--runs", "40", "--steady", status=[0, 1])
                if source == "address" and (steady["unsteady"] or not has_random_layout()):
                    continue
                self.assertEqual([each["count"] for each in steady["distinct"]], [40])
                audit = self.audit(command, "--runs", "40", status=1)
                self.assertEqual(len(audit["distinct"]), 2)
                self.assertEqual(sum(each["count"] for each in audit["distinct"]), audit["runs"])
                self.assert_blames(audit, source)

    def test_a_slow_pipe_does_the_like(self):
        self.build("decide.c", "-O0")
        os.mkfifo(self.folder / "pipe")
        self.spawn(python(SLOW_EVERY_OTHER_TIME))
        command = shell("exec ./program size <pipe")
        audit = self.audit(command, "--runs", "40", status=1)
        self.assertEqual([each["count"] for each in audit["distinct"]], [20, 20])
        self.assert_blames(audit, "short read")
        self.assertEqual(self.audit(command, "--runs", "40", "--steady")["hash"], audit["hash"])

    def test_the_text_names_the_place_and_the_input(self):
        program = self.build("decide.c", "-O0")
        text = self.drec("hash", "--runs=40", "-o", "kept", program, "random", status=1).stdout
        self.assertRegex(text.decode(), f"(?s)2 hashes in 40 runs.*decide.c:"
                                        f"{line_marked('decide.c', 'branch')}\\n.*random bytes")
        logs = sorted((self.folder / "kept").iterdir())
        self.assertEqual(len(logs), 2)
        self.drec("diff", *logs, status=1)


def has_random_layout():
    with open("/proc/sys/kernel/randomize_va_space") as setting:
        return setting.read() != "0\n"


class Trees(HashedTest):
    def test_a_plain_program_is_hashed_by_events_and_output_and_that_is_said(self):
        run = self.drec("hash", "--", "echo", "one")
        self.assertRegex(run.stdout, rb"\A[0-9a-f]{16}\n\Z")
        self.assert_says(run, "not built with drec cc.*events and the output")
        self.assertEqual(self.hash_of("echo", "one"), run.stdout.decode().strip())
        self.assertNotEqual(self.hash_of("echo", "two"), self.hash_of("echo", "one"))
        self.assertNotEqual(self.hash_of(*shell("cd /")), self.hash_of(*shell("true")))
        self.assertNotEqual(self.hash_of(*shell("exit 1")), self.hash_of(*shell("exit 2")))

    def test_the_way_of_ending_counts(self):
        program = self.build("two_crashes.c", "-O0")
        crashes = {self.audit([program], feed=byte)["hash"] for byte in (b"0", b"1")}
        self.assertEqual(len(crashes), 2)
        hangs = [self.audit([program, *words], "--timeout", "1s") for words in ("a", "ab")]
        self.assertEqual(hangs[0]["covers"], ["path"])
        self.assertNotEqual(hangs[0]["hash"], hangs[1]["hash"])

    def test_output_that_differs_is_located(self):
        audit = self.audit(["date", "+%N"], "--runs", "3", status=1)
        self.assertEqual(audit["first_difference"]["kind"], "output")
        self.assertEqual(audit["first_difference"]["inputs"][0]["kind"], "clock")
        self.audit(["date", "+%N"], "--runs", "3", "--steady")

    def test_one_hash_covers_all_processes(self):
        self.build("letters.c")
        script = "./program ab >/dev/null & ./program {} >/dev/null; wait; echo {} | cat"
        audit = self.audit(shell(script.format("a", "x")), "--runs", "10")
        self.assertEqual(audit["covers"], ["path", "events", "output"])
        for words in ("b", "x"), ("a", "y"):
            self.assertNotEqual(self.hash_of(*shell(script.format(*words))), audit["hash"])

    def test_each_run_reads_the_same_input(self):
        data = os.urandom(300_000)
        self.audit(["cat"], "--runs", "3", "--steady", "--stdout", "copies", feed=data)
        self.assertEqual((self.folder / "copies").read_bytes(), data * 3)
        with open(self.folder / "copies", "rb") as file:
            self.audit(["cksum"], "--runs", "2", stdin=file)

    def test_failures_of_the_guest_and_of_drec_are_told_apart(self):
        self.assert_says(self.drec("hash", *shell("echo oops >&2; exit 3")), "status 3.*oops")
        timed_out = self.audit(["sleep", "50"], "--timeout", "200ms")
        self.assertEqual(timed_out["distinct"][0]["exit_status"], 124)
        self.assertIn("error", self.audit(["./absent"], status=2))
        self.assert_says(self.drec("hash", "--runs", "0", "true", status=2), "above 0")
        self.assert_says(self.drec("hash", "--stdout", "/dev/full", "echo", status=2), "/dev/full")
