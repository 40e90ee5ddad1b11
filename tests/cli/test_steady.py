"""record --steady: runs are alike, and what drec could not fix is named."""

import fcntl
import os
import re
import shutil
import signal
import struct
import subprocess
import termios
import time
import unittest
from pathlib import Path

from harness import (LOG, PROGRAMS, DrecTest, python, read_until, restricted, shell, state_of,
                     wait_until)

LAYOUT = "addresses are random"
IDS = "the guest asked for process or thread ids"
FIRST_DATE = 1735689600
CAN_FIX_LAYOUT = subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
needs_random_layout = unittest.skipIf(
    Path("/proc/sys/kernel/randomize_va_space").read_text() == "0\n", "needs random addresses")


def unread_bytes(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]


def noise_in(run):
    return re.findall(r"(?m)^drec: .*not steady: (.*)", run.stderr.decode())


def fixable_noise_in(run):
    return [line for line in noise_in(run) if CAN_FIX_LAYOUT or LAYOUT not in line]


class SteadyTest(DrecTest):
    def steadily(self, command, *options, **how):
        return self.record(command, "--steady", "--verify", *options, **how)

    def start_steadily(self, command, **how):
        return self.start("record", "-o", LOG, "--steady", "--verify", "--", *command, **how)

    def assert_noise(self, run, *patterns):
        """It names these kinds and no others, but for ids, which Python itself may ask for."""
        lines = [line for line in fixable_noise_in(run) if IDS not in line]
        self.assertEqual(len(lines), len(patterns), lines)
        for line, pattern in zip(lines, patterns):
            self.assertRegex(line, pattern)


class Sources(SteadyTest):
    def values_in(self, runs):
        """All that each source gave."""
        values = {}
        for run in runs:
            for name, value in map(str.split, run.stdout.decode().splitlines()):
                values.setdefault(name, set()).add(int(value))
        return values

    def varying_in(self, runs):
        return {name for name, seen in self.values_in(runs).items() if len(seen) > 1}

    @needs_random_layout
    def test_each_source_varies_in_plain_recordings(self):
        runs = [self.record([PROGRAMS / "print_noise"]) for _ in range(5)]
        self.assertEqual(self.varying_in(runs) - {"slow_time", "slow_uptime", "slow_core"},
                         {name for name in self.values_in(runs) if not name.startswith("slow")})
        self.assertEqual(noise_in(runs[0]), [])

    def test_no_source_varies_in_steady_recordings(self):
        for options in ([], ["--no-fast-path"]):
            with self.subTest(options):
                runs = [self.steadily([PROGRAMS / "print_noise"], *options) for _ in range(5)]
                self.assertEqual([name for name in self.varying_in(runs)
                                  if CAN_FIX_LAYOUT or not name.startswith("address")], [])
                self.assertEqual(fixable_noise_in(runs[0]), [])
        values = self.values_in(runs)
        self.assertEqual(values["slow_time"], {FIRST_DATE})
        self.assertEqual(values["slow_uptime"], {1000})
        self.assertEqual(values["slow_core"], {min(os.sched_getaffinity(0))})
        self.assertNotEqual(values["first_child"], values["second_child"])
        self.assert_replays(runs[-1])

    @needs_random_layout
    def test_a_refused_layout_is_reported_and_the_rest_is_fixed(self):
        runs = [self.steadily([PROGRAMS / "print_noise"], wrapper=restricted("fixed-layout"))
                for _ in range(3)]
        self.assertEqual({name.partition("_")[0] for name in self.varying_in(runs)}, {"address"})
        self.assertRegex("\n".join(noise_in(runs[0])), f"^{LAYOUT}[^\n]*$")

    def test_siblings_get_temporary_names_of_their_own(self):
        names = self.steadily(shell("mktemp -u; mktemp -u; mktemp -u")).stdout.split()
        self.assertEqual(len(set(names)), 3)

    def test_the_core_is_one_that_the_guest_chose(self):
        core = max(os.sched_getaffinity(0))
        run = self.steadily(python(f"import ctypes, os; os.sched_setaffinity(0, [{core}])\n"
                                   "print(ctypes.CDLL(None).sched_getcpu())"))
        self.assertEqual(int(run.stdout), core)


class Waits(SteadyTest):
    def test_one_wait_reaches_a_deadline_and_really_waits(self):
        process = self.start_steadily([PROGRAMS / "await_deadlines"])
        for _ in range(12):
            start = time.monotonic()
            os.write(process.stdin.fileno(), b".")
            line = read_until(process.stdout.fileno(), b"\n")
            self.assertRegex(line, rb" 1\n")
            self.assertGreater(time.monotonic() - start, 0.045, line)
        self.finish(process, 0)

    def test_a_busy_wait_ends(self):
        code = ("import time\n"
                "for clock in time.monotonic, time.process_time:\n"
                "    end, looks = clock() + 0.02, 0\n"
                "    while clock() < end: looks += 1\n"
                "    print(looks)")
        self.assertEqual(self.steadily(python(code)).stdout.split(), [b"999", b"999"])

    def test_a_sleep_ends_though_handlers_keep_interrupting_it(self):
        code = ("import os, signal, time\n"
                "signal.signal(signal.SIGUSR1, lambda *_: None)\n"
                "parent, child = os.getpid(), os.fork()\n"
                "while child == 0: time.sleep(0.01); os.kill(parent, signal.SIGUSR1)\n"
                "time.sleep(0.3); time.time(); os.kill(child, signal.SIGKILL); os._exit(0)")
        self.assert_noise(self.steadily(python(code)), "signals .*: SIGUSR1$", "real time")

    def test_a_deadline_is_reached_though_every_wait_ends_early(self):
        code = ("import os, select, time\n"
                "end = time.monotonic() + 0.3\n"
                "while select.select([0], [], [], 1000) and os.read(0, 1):\n"
                "    print(end='.' if time.monotonic() < end else '!')")
        process = self.start_steadily(python(code))
        for _ in range(100):
            time.sleep(0.2)
            os.write(process.stdin.fileno(), b".")
            if os.read(process.stdout.fileno(), 1) == b"!":
                break
        else:
            self.fail("the clock stands still")
        self.assert_noise(self.finish(process, 0), "polled", "real time")

    def test_job_control_does_not_make_a_wait_fail(self):
        code = ("import ctypes, os, select\n"
                "poller = select.epoll(); poller.register(0, select.EPOLLIN)\n"
                "wait, events = ctypes.CDLL(None).epoll_wait, ctypes.create_string_buffer(12)\n"
                "print(os.getpid()); print(wait(poller.fileno(), events, 1, -1))")
        for options, result in ([], b"-1\n"), (["--steady"], b"1\n"):
            with self.subTest(options):
                process = self.start("record", "-o", LOG, "--verify", *options, *python(code))
                guest = int(read_until(process.stdout.fileno(), b"\n"))
                wait_until(lambda: state_of(guest) == "S")
                os.kill(guest, signal.SIGSTOP)
                wait_until(lambda: state_of(process.pid) == "T")
                os.killpg(process.pid, signal.SIGCONT)
                self.assertEqual(self.finish(process, 0, b".").stdout, result)


class Transfers(SteadyTest):
    PRINT_READS = python("import os\nwhile piece := os.read(0, 4): print(piece.decode())")

    def test_a_slow_pipe_is_read_in_full_pieces(self):
        for options, pieces in ([], "a b c d e f"), (["--steady"], "abcd ef"):
            with self.subTest(options):
                process = self.start("record", "-o", LOG, "--verify", *options, *self.PRINT_READS)
                for letter in b"abcdef":
                    os.write(process.stdin.fileno(), bytes([letter]))
                    wait_until(lambda: unread_bytes(process.stdin) == 0)
                run = self.finish(process, 0)
                self.assertEqual(run.stdout.decode().split(), pieces.split())
                self.assert_noise(run)

    def test_a_read_that_is_being_completed_outlasts_job_control_but_not_a_handler(self):
        code = ("import os, signal; signal.signal(signal.SIGUSR1, lambda *_: None)\n"
                "print(os.getpid()); print(os.read(0, 4))")
        process = self.start_steadily(python(code))
        guest = int(read_until(process.stdout.fileno(), b"\n"))

        def feed(letter):
            os.write(process.stdin.fileno(), letter)
            wait_until(lambda: unread_bytes(process.stdin) == 0)

        feed(b"a")
        os.kill(guest, signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T")
        os.killpg(process.pid, signal.SIGCONT)
        feed(b"b")
        os.kill(guest, signal.SIGUSR1)
        self.assertEqual(read_until(process.stdout.fileno(), b"\n"), b"b'ab'\n")
        self.assertIn("SIGUSR1", fixable_noise_in(self.finish(process, 0))[0])

    def test_a_pipeline_is_read_in_full_pieces(self):
        run = self.steadily(shell("for n in 1 2 3 4 5; do printf $n; sleep 0.02; done |"
                                  " dd bs=4 count=1 status=none; exit 0"))
        self.assertEqual(run.stdout, b"1234")

    def test_a_stream_is_completed_among_threads_but_messages_are_not(self):
        code = ("import socket, threading, time\n"
                "def send(end):\n"
                "    for _ in range(3): end.send(b'x'); time.sleep(0.02)\n"
                "for kind in socket.SOCK_STREAM, socket.SOCK_SEQPACKET:\n"
                "    near, far = socket.socketpair(type=kind)\n"
                "    sender = threading.Thread(target=send, args=[far]); sender.start()\n"
                "    print(len(near.recv(3))); sender.join()")
        self.assertEqual(self.steadily(python(code)).stdout, b"3\n1\n")

    def test_a_reset_that_ends_a_read_reaches_the_guest(self):
        code = ("import socket\n"
                "near, far = socket.socketpair()\n"
                "near.send(b'unread'); far.send(b'x'); far.close(); print(near.recv(9))\n"
                "try: near.recv(9)\n"
                "except ConnectionResetError: print('reset')")
        self.assertEqual(self.steadily(python(code)).stdout, b"b'x'\nreset\n")

    def test_a_nonblocking_write_is_completed(self):
        code = ("import os\n"
                "source, sink = os.pipe()\n"
                "if os.fork() == 0:\n"
                "    os.close(sink)\n"
                "    while os.read(source, 4096): pass\n"
                "else: os.set_blocking(sink, False); print(os.write(sink, bytes(300000)))")
        self.assertEqual(self.steadily(python(code)).stdout, b"300000\n")

    def test_a_write_that_nobody_reads_is_given_up(self):
        code = ("import os\n"
                "source, sink = os.pipe2(os.O_NONBLOCK)\n"
                "print(os.write(sink, bytes(1 << 21)) < 1 << 21); os.write(sink, b'x')")
        run = self.steadily(python(code), status=1)
        self.assertEqual(run.stdout, b"True\n")
        self.assert_noise(run, "gave up", "EAGAIN")

    def test_a_dialogue_waits_only_once(self):
        # At two seconds a round, the guest would not be done within its time limit.
        process = self.start("record", "-o", LOG, "--steady", "--verify", "--timeout", "50", "cat")
        for _ in range(100):
            os.write(process.stdin.fileno(), b"request\n")
            self.assertEqual(read_until(process.stdout.fileno(), b"\n"), b"request\n")
        self.assert_noise(self.finish(process, 0), "gave up")

    def test_a_terminal_is_not_waited_for(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"a\nb\n")
        run = self.steadily(python("import os; print(os.read(0, 4))"), stdin=terminal)
        self.assertEqual(run.stdout, b"b'a\\n'\n")
        self.assert_noise(run, "stayed short")


class Reports(SteadyTest):
    def test_asking_for_an_id_is_reported(self):
        self.assertEqual(fixable_noise_in(self.steadily(shell("echo $$"))), [IDS])

    def test_each_kind_of_noise_is_named(self):
        for code, *patterns in [
            ["import signal; signal.signal(10, print); signal.raise_signal(10)"],
            ["for name in 'uptime self/stat self/maps sys/kernel/random/uuid'.split():\n"
             "    open('/proc/' + name).read()",
             ": /proc/N/stat, /proc/sys/kernel/random/uuid, /proc/uptime$"],
            ["import mmap, os; shared = mmap.mmap(-1, 1); os.fork() and os.wait()",
             "shared memory"],
            ["import os; os.fork() and os.fork() and os.wait()", "which child"],
        ]:
            with self.subTest(code):
                self.assert_noise(self.steadily(python(code)), *patterns)


class RealPrograms(SteadyTest):
    def test_python_gives_the_same_in_each_run(self):
        code = ("import random, subprocess, time\n"
                "time.sleep(0.01); print(hash('a'), random.random(), time.time())\n"
                "subprocess.run(['date', '+%s.%N'])")
        command = python(code)
        self.assertEqual(len({self.record(command).stdout for _ in range(2)}), 2)
        self.assertEqual(len({self.steadily(command).stdout for _ in range(2)}), 1)

    def test_python_threads_time_out(self):
        code = ("import threading, time\n"
                "start = time.monotonic()\n"
                "waiter = threading.Thread(target=threading.Event().wait, args=[0.1])\n"
                "waiter.start(); waiter.join(); print(time.monotonic() - start >= 0.1)")
        run = self.steadily(python(code))
        self.assertEqual(run.stdout, b"True\n")
        self.assertRegex(fixable_noise_in(run)[0], "^threads")

    @unittest.skipUnless(shutil.which("node"), "needs node")
    def test_node_timers_fire(self):
        code = "const t = Date.now(); setTimeout(() => console.log(Date.now() - t >= 99), 100)"
        self.assertEqual(self.steadily(["node", "-e", code]).stdout, b"true\n")

    @unittest.skipUnless(shutil.which("go"), "needs go")
    def test_go_timers_fire(self):
        (self.folder / "main.go").write_text(
            'package main\nimport "time"\nfunc main() {\n'
            "start := time.Now(); time.Sleep(50 * time.Millisecond)\n"
            "<-time.After(50 * time.Millisecond)\n"
            "println(time.Since(start) >= 100 * time.Millisecond)\n}\n")
        self.finish(self.spawn(["go", "build", "-o", "timers", "main.go"]), 0)
        self.assertRegex(self.steadily(["./timers"]).stderr, rb"^true\n")
