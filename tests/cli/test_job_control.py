"""Keys, fg and bg in a real shell. Each test also runs without drec, which shows what is right."""

import contextlib
import fcntl
import os
import pty
import re
import shlex
import signal
import struct
import termios
import time
from pathlib import Path

from harness import (DREC, LOG, DrecTest, after, python, queue_signal, read_until, reporter, shell,
                     state_of, wait_until)

CTRL_C, CTRL_D, CTRL_Z, CTRL_BACKSLASH = b"\x03", b"\x04", b"\x1a", b"\x1c"
BARRIER = signal.SIGRTMIN


def descendants(pid):
    children = [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children")
                for child in file.read_text().split()]
    return children + [each for child in children for each in descendants(child)]


class ShellTest(DrecTest):
    def setUp(self):
        super().setUp()
        self.keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, self.keyboard)
        self.shell = self.spawn(
            [*after(f"ulimit -c 0; exec <{os.ttyname(terminal)}; stty -echo noflsh"), "env",
             "PS1=[$?]$ ", "HISTFILE=", "LC_ALL=C", "bash", "--norc", "--noediting", "-i"],
            stdout=terminal, stderr=terminal)
        os.close(terminal)
        self.addCleanup(self.end_jobs)
        self.screen = b""
        self.expect_prompt(0)

    def end_jobs(self):
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            for pid in descendants(self.shell.pid):
                os.kill(pid, signal.SIGKILL)

    def type(self, keys):
        os.write(self.keyboard, keys)

    def expect(self, text):
        self.screen += (shown := read_until(self.keyboard, text))
        return shown

    def expect_prompt(self, status):
        """After a stop, the status is 128 plus the signal that caused it."""
        shown = self.expect(b"]$ ")
        self.assertTrue(shown.endswith(b"[%d]$ " % status), self.screen)
        return shown

    def enter(self, words, then=""):
        self.type(f"{shlex.join(map(str, words))}{then}\n".encode())


class Job:
    """The tests. `prefix` is what the command starts with."""

    prefix = []

    def launch(self, command):
        self.enter([*self.prefix, *command])
        self.guest = int(re.search(rb"(\d+) waits", self.expect(b" waits\r\n"))[1])
        self.job = descendants(self.shell.pid)[0]

    def resume(self):
        self.enter(["fg"])
        wait_until(lambda: os.tcgetpgrp(self.keyboard) == self.job and state_of(self.job) != "T")

    def suspend(self):
        self.type(CTRL_Z)
        return self.expect_prompt(128 + signal.SIGTSTP)

    def assert_reads(self):
        self.type(b"a line\n")
        self.expect(b"got a line\r\n")

    def assert_ends(self, status, keys=CTRL_D):
        self.type(keys)
        self.expect_prompt(status)
        if self.prefix:
            self.assertEqual(self.json("verify", LOG)["exit_status"], status)

    def assert_handled(self, *numbers):
        """Whatever drec has passed on comes before a signal that is queued to it now."""
        queue_signal(self.job, BARRIER, 0)
        self.expect(b"<%d: " % BARRIER)
        self.assertEqual([int(each) for each in re.findall(rb"<(\d+)>", self.screen)], [*numbers])

    def test_keys_and_a_new_window_size_reach_a_handler_once(self):
        numbers = signal.SIGINT, signal.SIGQUIT, signal.SIGWINCH
        self.launch(self.reporter(*numbers, BARRIER))
        self.type(CTRL_C)
        self.expect(b">")
        self.type(CTRL_BACKSLASH)
        self.expect(b">")
        fcntl.ioctl(self.keyboard, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
        self.expect(b">")
        self.assert_handled(*numbers)
        self.assert_ends(0)

    def test_ctrl_backslash_kills(self):
        self.launch(self.reporter())
        self.assert_ends(128 + signal.SIGQUIT, CTRL_BACKSLASH)

    def test_ctrl_z_stops_and_fg_continues_once(self):
        self.launch(self.reporter(signal.SIGCONT, BARRIER))
        for _ in range(20):
            self.suspend()
            self.resume()
            self.expect(b">")
        self.assert_handled(*[signal.SIGCONT] * 20)
        self.assert_ends(0)

    def test_an_editor_runs_its_handler_before_the_job_stops(self):
        self.launch(self.reporter(signal.SIGTSTP, signal.SIGCONT, BARRIER))
        for _ in range(3):
            self.assertIn(b"terminal restored", self.suspend())
            self.resume()
            self.expect(b">")
            self.assert_reads()
        self.assert_handled(*[signal.SIGTSTP, signal.SIGCONT] * 3)
        self.assert_ends(0)

    def test_ctrl_z_leaves_a_guest_that_ignores_or_blocks_it_running(self):
        for setting in "--ignore-signal=TSTP", "--block-signal=TSTP":
            with self.subTest(setting):
                self.launch(["env", setting, *self.reporter(BARRIER)])
                self.type(CTRL_Z)
                self.assert_handled()
                self.assert_reads()
                self.assert_ends(0)

    def test_a_stopped_job_is_killed_by_one_signal(self):
        self.launch(self.reporter(signal.SIGTERM, BARRIER))
        self.suspend()
        self.enter(["kill", "%1"])
        self.expect(b"<%d>" % signal.SIGTERM)
        self.assert_handled(signal.SIGTERM)


class WaitingJob(Job):
    reporter = staticmethod(reporter)

    def test_a_guest_that_stops_itself_stops_the_job(self):
        self.launch(shell("echo $$ waits; kill -STOP $$; exit 7"))
        self.expect_prompt(128 + signal.SIGSTOP)
        self.assert_ends(7, b"fg\n")

    def test_bg_runs_it_until_it_reads_the_terminal(self):
        self.launch(shell("echo $$ waits; kill -TSTP $$; echo runs; read line; echo got $line"))
        self.expect_prompt(128 + signal.SIGTSTP)
        self.enter(["bg"], "; wait %1")
        self.assertIn(b"runs", self.expect_prompt(128 + signal.SIGTTIN))
        self.resume()
        self.assert_reads()
        self.assert_ends(0, b"")

    def test_a_write_from_the_background_stops_it_under_tostop(self):
        self.type(b"stty tostop; ")
        self.enter([*self.prefix, "echo", "written"], " & wait %1")
        self.expect_prompt(128 + signal.SIGTTOU)
        self.assert_ends(0, b"fg\n")

    def test_keys_reach_a_guest_that_asks_for_a_group_of_its_own(self):
        self.launch(python("import os, signal, time\n"
                           "signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
                           "os.setpgid(0, 0); print(os.getpid(), 'waits'); time.sleep(600)"))
        self.suspend()
        self.resume()
        self.assert_ends(128 + signal.SIGINT, CTRL_C)


class Native(WaitingJob, ShellTest):
    pass


class Recorded(WaitingJob, ShellTest):
    prefix = [DREC, "--quiet", "record", "-o", LOG]

    def test_drecs_own_message_stops_it_under_tostop(self):
        self.type(b"stty tostop; ")
        self.enter([DREC, "record", "-o", LOG, "true"], " & wait %1")
        self.expect_prompt(128 + signal.SIGTTOU)
        self.assert_ends(0, b"fg\n")


class RecordedWhileComputing(Job, ShellTest):
    prefix = Recorded.prefix

    @staticmethod
    def reporter(*numbers):
        return reporter(*numbers, busy=True)


class Replayed(ShellTest):
    def start_replay(self):
        """The replay lasts until the test has read its output. Gives its processes too."""
        recorded = self.record(["seq", "3000000"])
        os.mkfifo(self.folder / "output")
        self.enter([DREC, "--quiet", "replay", LOG], " >output")
        output = os.open(self.folder / "output", os.O_RDONLY)
        self.addCleanup(os.close, output)
        rest = recorded.stdout.removeprefix(read_until(output, b"\n"))
        processes = descendants(self.shell.pid)
        self.assertGreater(len(processes), 1)
        return output, rest, processes

    def assert_gone(self, processes):
        wait_until(lambda: all(state_of(pid) in (None, "Z") for pid in processes))

    def test_ctrl_c_leaves_no_process(self):
        _, _, processes = self.start_replay()
        self.type(CTRL_C)
        self.expect_prompt(128 + signal.SIGINT)
        self.assert_gone(processes)

    def test_killing_the_stopped_job_leaves_no_process(self):
        _, _, processes = self.start_replay()
        self.type(CTRL_Z)
        self.expect_prompt(128 + signal.SIGTSTP)
        self.enter(["kill", "%1"])
        self.assert_gone(processes)

    def test_it_goes_on_after_ctrl_z_and_fg(self):
        output, rest, processes = self.start_replay()
        seen = b""
        for _ in range(10):
            self.type(CTRL_Z)
            self.expect_prompt(128 + signal.SIGTSTP)
            time.sleep(0.02)
            self.enter(["fg"])
            wait_until(lambda: state_of(processes[0]) != "T")
            seen += os.read(output, 1 << 16)
        self.assertTrue(seen + read_until(output, None) == rest)
        self.expect_prompt(0)
        self.assert_gone(processes)
