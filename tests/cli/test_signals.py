"""Signals that reach drec while it records, and guests on a terminal."""

import os
import pty
import signal
import time

from harness import (LOG, DrecTest, after, python, queue_signal, read_until, reporter, shell,
                     state_of, wait_until)

WAIT_FOR_A_LINE = "echo $$ waits; read line; echo got $line"


class GuestTest(DrecTest):
    @staticmethod
    def wait_for_sleep(descriptor):
        """Gives the guest's pid, and what was read on the way."""
        output = read_until(descriptor, b" waits")
        pid = int(output.split()[-2])
        wait_until(lambda: state_of(pid) == "S")
        return pid, output


class Signals(GuestTest):
    def start_waiting(self, traps=":", **how):
        recorder = self.start("record", "-o", LOG, *shell(f"{traps}; {WAIT_FOR_A_LINE}"), **how)
        self.wait_for_sleep(recorder.stdout.fileno())
        return recorder

    def test_drec_outlives_a_signal_from_the_guest_to_its_group(self):
        for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGSEGV, signal.SIGPIPE,
                       signal.SIGRTMIN + 1):
            with self.subTest(number):
                self.assert_replays(self.record(shell(f"kill -{int(number)} 0"),
                                                status=128 + number))

    def test_the_guests_own_signal_does_not_come_back(self):
        recorded = self.record(python(
            "import os, signal, time\n"
            "signal.signal(signal.SIGUSR1, lambda *_: print('handled'))\n"
            "os.kill(0, signal.SIGUSR1); os.kill(os.getppid(), signal.SIGUSR1); time.sleep(0.2)"))
        self.assertEqual(recorded.stdout, b"handled\n")

    def test_a_signal_from_another_process_goes_to_the_guest(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGSEGV:
            with self.subTest(number):
                recorder = self.start_waiting(f"trap 'exit 9' {int(number)}")
                recorder.send_signal(number)
                recorder.wait(timeout=60)
                self.finish(recorder, 9)
                self.drec("replay", LOG, status=9)

    def test_every_signal_that_can_be_caught_is_passed_on(self):
        numbers = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD,
                                                   signal.SIGTSTP})
        recorder = self.start("record", "-o", LOG, *reporter(*numbers))
        self.wait_for_sleep(recorder.stdout.fileno())
        for number in numbers:
            recorder.send_signal(number)
            self.assertEqual(read_until(recorder.stdout.fileno(), b">"), b"\n<%d>" % number)
        self.assertEqual(self.finish(recorder, 0).stdout, b"\n")
        self.drec("verify", LOG)

    def test_queued_signals_keep_their_order_values_and_sender(self):
        recorder = self.start("record", "-o", LOG, *reporter(signal.SIGRTMIN))
        self.wait_for_sleep(recorder.stdout.fileno())
        for value in range(100):
            queue_signal(recorder.pid, signal.SIGRTMIN, value)
        lines = [b"\n<%d: %d from %d>" % (signal.SIGRTMIN, n, os.getpid()) for n in range(100)]
        self.assertEqual(read_until(recorder.stdout.fileno(), lines[-1]), b"".join(lines))
        self.finish(recorder, 0)
        self.drec("verify", LOG)

    def test_sigterm_to_drec_or_its_group_leaves_a_whole_log(self):
        for send in os.kill, os.killpg:
            with self.subTest(send.__name__):
                recorder = self.start_waiting()
                send(recorder.pid, signal.SIGTERM)
                recorder.wait(timeout=60)
                self.finish(recorder, 128 + signal.SIGTERM)
                self.assertEqual(self.json("verify", LOG)["exit_status"], 128 + signal.SIGTERM)

    def test_an_ignored_signal_stays_ignored(self):
        recorder = self.start_waiting(wrapper=after("trap '' HUP"))
        os.killpg(recorder.pid, signal.SIGHUP)
        self.assertIn(b"got it\n", self.finish(recorder, 0, feed=b"it\n").stdout)

    def test_the_guest_inherits_handling_and_mask_unchanged(self):
        report = ["env", "--list-signal-handling", "true"]
        setting = ["env", "--default-signal", "--ignore-signal=PIPE,USR2", "--block-signal=TERM"]
        self.assertRegex(self.record(report, "--quiet", wrapper=setting).stderr,
                         rb"\AUSR2 .*IGNORE\nPIPE .*IGNORE\nTERM .*BLOCK\n\Z")
        self.assertEqual(self.record(report, "--quiet", wrapper=setting[:2]).stderr, b"")

    def test_what_the_kernel_aims_at_drec_itself_still_kills_it(self):
        self.record(["sleep", "600"], wrapper=["perl", "-e", "alarm 1; exec @ARGV"],
                    status=-signal.SIGALRM)

    def test_a_signal_before_the_guest_exists_ends_drec(self):
        os.mkfifo(self.log)  # Opening it waits for a reader.
        recorder = self.start("record", "-o", LOG, "touch", "ran")
        wait_until(lambda: state_of(recorder.pid) == "S")
        recorder.terminate()
        self.finish(recorder, -signal.SIGTERM)
        self.assertEqual(os.listdir(self.folder), [LOG])


class Stops(GuestTest):
    """No shell takes part here."""

    def start_stopped(self, *options, **how):
        recorder = self.start("record", "-o", LOG, *options, *reporter(signal.SIGCONT), **how)
        guest, _ = self.wait_for_sleep(recorder.stdout.fileno())
        os.kill(guest, signal.SIGSTOP)
        wait_until(lambda: state_of(recorder.pid) == "T")
        return recorder, guest

    def test_sigcont_to_either_or_both_continues_both(self):
        for target in "drec", "guest", "group":
            with self.subTest(target):
                recorder, guest = self.start_stopped()
                os.kill({"drec": recorder.pid, "guest": guest, "group": -recorder.pid}[target],
                        signal.SIGCONT)
                self.assertEqual(self.finish(recorder, 0).stdout, b"\n<%d>\n" % signal.SIGCONT)
                self.drec("verify", LOG)

    def test_sigcont_is_passed_on_though_drec_inherited_it_blocked(self):
        recorder, _ = self.start_stopped(wrapper=["env", "--block-signal=CONT"])
        recorder.send_signal(signal.SIGCONT)
        self.finish(recorder, 0)

    def test_drec_stays_stopped_no_longer_than_its_guest_lives(self):
        recorder, guest = self.start_stopped()
        os.kill(guest, signal.SIGKILL)
        self.finish(recorder, 128 + signal.SIGKILL)
        self.drec("verify", LOG)

    def test_a_stopped_guest_times_out(self):
        self.record(shell("kill -STOP $$"), "--timeout", "500ms", status=124)
        self.drec("verify", LOG)

    def test_killing_a_stopped_drec_leaves_no_process(self):
        recorder, _ = self.start_stopped()
        recorder.kill()
        self.finish(recorder, -signal.SIGKILL)  # It reads until nobody has the pipes open.

    def test_no_timing_of_sigcont_leaves_drec_stopped(self):
        recorder = self.start("record", "-o", LOG, *reporter())
        guest, _ = self.wait_for_sleep(recorder.stdout.fileno())
        for microseconds in range(0, 1500, 5):
            os.kill(guest, signal.SIGSTOP)
            time.sleep(microseconds / 1e6)
            os.kill(guest if microseconds % 2 else -recorder.pid, signal.SIGCONT)
            os.write(recorder.stdin.fileno(), b"on\n")
            read_until(recorder.stdout.fileno(), b"got on\n")
        self.finish(recorder, 0)
        self.drec("verify", LOG)


class Terminal(GuestTest):
    def start_on_terminal(self, *words, **variables):
        """drec leads a session whose controlling terminal this is. Gives the other end too."""
        keyboard, terminal = pty.openpty()
        screen = open(keyboard, "r+b", buffering=0)
        self.addCleanup(screen.close)
        # The first terminal that a session's leader opens becomes its controlling one.
        process = self.start(*words, wrapper=after(f"exec <{os.ttyname(terminal)}"),
                             variables={"TERM": "xterm", "NO_COLOR": "", **variables},
                             stdout=terminal, stderr=terminal)
        os.close(terminal)
        return process, screen

    def test_an_interactive_guest_keeps_its_terminal(self):
        recorder, screen = self.start_on_terminal("record", "-o", LOG, *shell(
            f"test -t 0 -a -t 1 -a -t 2 && : </dev/tty && {WAIT_FOR_A_LINE}"))
        pid, _ = self.wait_for_sleep(screen.fileno())
        screen.write(b"typed\n")
        self.assertIn(b"got typed\r\n", read_until(screen.fileno(), None))
        self.finish(recorder, 0)
        self.assertEqual(self.drec("replay", LOG).stdout, b"%d waits\ngot typed\n" % pid)

    def test_ctrl_c_ends_the_guest_and_leaves_a_whole_log(self):
        recorder, screen = self.start_on_terminal("record", "-o", LOG, *shell(WAIT_FOR_A_LINE))
        self.wait_for_sleep(screen.fileno())
        screen.write(b"\x03")
        self.assertIn(b"killed by SIGINT", read_until(screen.fileno(), None))
        self.finish(recorder, 128 + signal.SIGINT)
        self.drec("replay", LOG, status=128 + signal.SIGINT)
        self.drec("verify", LOG)

    def test_ctrl_c_reaches_a_handler_once(self):
        recorder, screen = self.start_on_terminal("record", "-o", LOG, *python(
            "import os, signal, time\n"
            "signal.signal(signal.SIGINT, lambda *_: print('handled'))\n"
            "print(os.getpid(), 'waits'); signal.pause(); time.sleep(0.2)"))
        self.wait_for_sleep(screen.fileno())
        screen.write(b"\x03")
        self.assertEqual(read_until(screen.fileno(), None).count(b"handled"), 1)
        self.finish(recorder, 0)
        self.drec("verify", LOG)

    def test_a_hang_up_reaches_the_guest_of_a_session_leader(self):
        recorder, screen = self.start_on_terminal("record", "-o", LOG, *python(
            "import os, time; print(os.getpid(), 'waits'); time.sleep(600)"))
        self.wait_for_sleep(screen.fileno())
        screen.close()
        self.finish(recorder, 128 + signal.SIGHUP)
        self.drec("verify", LOG)

    def test_a_hang_up_ends_a_stopped_guest_too(self):
        recorder, screen = self.start_on_terminal("record", "-o", LOG, *shell("kill -STOP $$"))
        wait_until(lambda: state_of(recorder.pid) == "T")
        screen.close()
        self.finish(recorder, 128 + signal.SIGHUP)

    def test_colour_needs_a_terminal_that_wants_it(self):
        for variables in {}, {"NO_COLOR": "1"}, {"TERM": "dumb"}:
            with self.subTest(variables):
                process, screen = self.start_on_terminal("info", "absent", **variables)
                printed = read_until(screen.fileno(), None)
                self.finish(process, 2)
                self.assertTrue(printed.startswith(b"drec: "))
                self.assertEqual(b"\x1b[" in printed, not variables)
        self.assertNotIn(b"\x1b", self.drec("info", "absent", status=2).stderr)
