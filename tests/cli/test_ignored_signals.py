"""Ignored signals that wake a guest while another process keeps its call waiting.

Each exchange runs natively too, which proves what it expects.
"""

import os
import pty
import random
import signal
import socket
import subprocess
import termios
import tty

from harness import LOG, DrecTest, python, read_until, state_of, wait_until

DATA = random.Random(1).randbytes(600_000)

# The guest's end is its stdin. The calls on the pair of its own make their sites hot.
PRELUDE = """
import ctypes, os, random, signal, socket, struct
from socket import MSG_PEEK, MSG_WAITALL
data = random.Random(1).randbytes(600_000)
parts = [data[at:at + 600] for at in range(0, len(data), 600)]
a, b = socket.socketpair()
for _ in range(6):
    os.write(a.fileno(), b"x"), os.writev(a.fileno(), [b"x"]), a.send(b"x"), a.sendmsg([b"x"])
    os.read(b.fileno(), 1), b.recv(1), b.recvmsg(2)
def peer():
    return socket.socket(fileno=os.dup(0))
def messages(count):
    global buffers, iovecs
    buffers = ctypes.create_string_buffer(data[:count * 1000])
    iovecs = (ctypes.c_long * (2 * count))(
        *(word for i in range(count) for word in (ctypes.addressof(buffers) + i * 1000, 1000)))
    return ctypes.create_string_buffer(b"".join(
        struct.pack("16xQQ32x", ctypes.addressof(iovecs) + i * 16, 1) for i in range(count)))
libc = ctypes.CDLL(None)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
print(os.getpid())
"""


def pipe():
    return os.pipe()


def stream():
    return [end.detach() for end in socket.socketpair()]


def datagrams():
    return [end.detach() for end in socket.socketpair(type=socket.SOCK_DGRAM)]


def connection():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return socket.create_connection(server.getsockname()).detach(), server.accept()[0].detach()


def terminal():
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    settings = termios.tcgetattr(theirs)
    settings[6][termios.VMIN] = 6
    termios.tcsetattr(theirs, termios.TCSANOW, settings)
    return ours, theirs


class IgnoredSignals(DrecTest):
    def start_guest(self, code, descriptor, options):
        command = python(f"{PRELUDE}\nprint({code})")
        if options is not None:
            return self.start("record", "-o", LOG, *options, "--", *command, stdin=descriptor)
        process = subprocess.Popen(command, stdin=descriptor, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, start_new_session=True)
        self.addCleanup(self.end, process)
        return process

    def exchange(self, make_ends, code, partner, expected):
        """`partner` gets our end, and a function that sends signals once the guest is blocked."""
        for options in None, [], ["--no-fast-path"]:
            with self.subTest(code, ends=make_ends.__name__, options=options):
                ours, theirs = make_ends()
                process = self.start_guest(code, theirs, options)
                os.close(theirs)
                first_line = read_until(process.stdout.fileno(), b"\n")
                with open(ours, "rb", buffering=0) as end:
                    partner(end, lambda: self.disturb(int(first_line)))
                    finished = self.finish(process, 0)
                self.assertEqual(finished.stdout.decode().strip(), expected)
                if options is not None:
                    self.assertEqual(self.drec("replay", LOG).stdout, first_line + finished.stdout)

    def disturb(self, pid):
        def is_asleep():
            state = state_of(pid)
            self.assertNotIn(state, (None, "Z"), "the call has ended early")
            return state == "S"

        for number in signal.SIGWINCH, signal.SIGCONT:
            wait_until(is_asleep)
            os.kill(pid, number)
        wait_until(is_asleep)

    def drain(self, end, disturb):
        taken = b""
        for goal in 0, 100_000, len(DATA):
            while len(taken) < goal:
                piece = end.read(10_000)
                self.assertTrue(piece)
                taken += piece
            if goal < len(DATA):
                disturb()
        self.assertTrue(taken == DATA)

    @staticmethod
    def trickle(end, disturb):
        for piece in b"ab", b"cd", b"ef":
            disturb()
            os.write(end.fileno(), piece)

    def test_a_write_goes_on_to_its_end(self):
        for make_ends in pipe, stream, terminal:
            for code in "os.write(0, data)", "os.writev(0, parts)":
                self.exchange(make_ends, code, self.drain, "600000")

    def test_a_send_goes_on_to_its_end(self):
        for code in ("peer().send(data)", "peer().sendmsg(parts)",
                     "os.write(f := os.memfd_create(''), data) and os.sendfile(0, f, 0, 10**6)"):
            self.exchange(stream, code, self.drain, "600000")
        self.exchange(datagrams, "libc.sendmmsg(0, messages(600), 600, 0)", self.drain, "600")

    def test_a_send_whose_reader_leaves_raises_no_sigpipe(self):
        def leave(end, disturb):
            disturb()
            end.close()
        self.exchange(stream, "0 < os.write(0, data) < len(data)", leave, "True")

    def test_the_log_of_a_killed_write_has_all_that_was_written(self):
        for options in [], ["--no-fast-path"]:
            with self.subTest(options):
                recorder = self.start_guest("os.write(1, data)", subprocess.DEVNULL, options)
                written = read_until(recorder.stdout.fileno(), b"\n")
                pid = int(written)
                for _ in range(3):
                    self.disturb(pid)
                    written += os.read(recorder.stdout.fileno(), 50_000)
                wait_until(lambda: state_of(pid) == "S")
                os.kill(pid, signal.SIGKILL)
                written += self.finish(recorder, 128 + signal.SIGKILL).stdout
                self.assertGreater(len(written), 150_000)
                self.assertTrue(
                    self.drec("replay", LOG, status=128 + signal.SIGKILL).stdout == written)

    def test_a_receive_waits_for_all_that_it_would(self):
        for make_ends, code in (
                (stream, "peer().recv(6, MSG_WAITALL)"),
                (stream, "peer().recvmsg(6, 0, MSG_WAITALL)[0]"),
                (connection, "peer().recv(6, MSG_WAITALL | MSG_PEEK)"),
                (stream, "peer().setsockopt(1, socket.SO_RCVLOWAT, 6) or os.read(0, 99)"),
                (terminal, "os.read(0, 99)")):
            self.exchange(make_ends, code, self.trickle, "b'abcdef'")
        self.exchange(datagrams, "libc.recvmmsg(0, messages(3), 3, 0, None), buffers[2000:2002]",
                      self.trickle, "3 b'ef'")

    def test_a_receive_ends_with_a_descriptor_that_comes_late(self):
        def pass_descriptor(end, disturb):
            with socket.socket(fileno=os.dup(end.fileno())) as ours:
                ours.send(b"ab")
                disturb()
                socket.send_fds(ours, [b"cd"], [1])
        self.exchange(stream, "(got := peer().recvmsg(6, 99, MSG_WAITALL))[0], len(got[1])",
                      pass_descriptor, "b'abcd' 1")
