"""How drec debug starts, is reached and ends: IDEs, the terminal, and bad input."""

import fcntl
import os
import pty
import re
import signal
import socket
import subprocess
import termios
from pathlib import Path

from gdb_harness import FAST, NO_SERVERS, GdbTest, at, place, value
from harness import DREC, LOG, read_until, state_of, wait_until

SEGFAULT = 139
PROMPT = b"(gdb) "


def packet(payload):
    return b"$%s#%02x" % (payload, sum(payload) % 256)


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [each for child in children for each in descendants(child)]


class Serving(GdbTest):
    def setUp(self):
        super().setUp()
        self.record_guest("single", SEGFAULT)

    def test_an_unprepared_gdb_on_a_port(self):
        server = self.start("debug", LOG, "--port", "0")
        announcement = read_until(server.stderr.fileno(), b"\n").decode()
        [port] = re.findall(r"127\.0\.0\.1:(\d+)", announcement)
        listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()
                     if f":{int(port):04X} 00000000:0000 0A" in line]
        self.assertEqual(listening, [f"0100007F:{int(port):04X}"])
        self.assert_says(self.drec("debug", LOG, "--port", port, status=125), "--port 0 picks")
        socket.create_connection(("127.0.0.1", int(port))).close()
        self.run_plain_gdb(
            "set remote library-info-svr4-packet off",  # As without XML.
            f"target remote 127.0.0.1:{port}",
            "break square",
            ("continue", at("In square")),
            ("info sharedlibrary", r"Yes.* target:\S*/libc\.so"),
            ('print measure("four") + bump()', value(5)),
            ("print counter", value(0)),
            ("print bump_and_tell()", '"now at number 1"'),
            ("print counter", value(0)),
            ("print read_pointer(0)", "SIGSEGV"),
            ("continue", r"square \(value=4\)"),
            ("set var counter = 1", "Cannot access memory"),
            "monitor goto end",
            ("stepi", at("The crash")),
            ("reverse-stepi", at("The crash")),
            ("detach", "detached"))
        self.assert_says(self.finish(server, 0), "a replay cannot be changed")

    def test_the_machine_interface_as_an_ide_uses_it(self):
        gdb = self.spawn(["gdb", "-nx", *FAST, "--interpreter=mi"], variables=NO_SERVERS, bufsize=0)

        def ask(command, record="^done"):
            gdb.stdin.write(f"{command}\n".encode())
            line = ""
            while not line.startswith((record, "^error")):
                line = read_until(gdb.stdout.fileno(), b"\n").decode(errors="replace")
            self.assertTrue(line.startswith(record), line)
            return line

        ask("-gdb-set mi-async on")
        ask(f'-interpreter-exec console "target extended-remote | {DREC} debug --stdio {LOG}"')
        ask(f"-break-insert -f {place('single', 'After the squares')}")
        self.assertIn('reason="breakpoint-hit"', ask("-exec-continue", "*stopped"))
        self.assertIn('value="26"', ask("-data-evaluate-expression bump()"))
        self.assertIn('func="square"', ask("-exec-step --reverse 2", "*stopped"))
        self.assertIn('func="main"', ask("-exec-finish --reverse", "*stopped"))
        self.assertIn('value="9"', ask("-var-create - * counter"))
        self.assertIn('name="pair"', ask("-stack-list-variables --simple-values"))
        self.assertIn('state="stopped"', ask("-thread-info"))
        self.assertIn("ld-linux", ask("-exec-continue --reverse", "*stopped"))
        ask("-gdb-exit", "^exit")
        self.finish(gdb, 0)

    def test_bad_packets_get_an_error_and_do_no_harm(self):
        server = self.start("debug", LOG, "--stdio", bufsize=0)

        def ask(sent):
            server.stdin.write(sent)
            reply = read_until(server.stdout.fileno(), b"#")
            read_until(server.stdout.fileno(), b"%02x" % (sum(reply.split(b"$")[1][:-1]) % 256))
            return reply.replace(b"\n", b"")[:-1]

        stop = ask(packet(b"?"))
        self.assertRegex(stop, rb"\A\+\$T05")
        self.assertEqual(ask(b"noise$g#00" + packet(b"?")), b"-" + stop)
        self.assertEqual(ask(b"-"), stop[1:])
        for bad in [b"m", b"mzz,1", b"m0,1", b"m1,ffffffffffffffff", b"m" + b"f" * 17 + b",1",
                    b"M1000,2:ab", b"X1000,1:}", b"G00", b"pffff", b"Pffff=00", b"P0=00", b"Hx1",
                    b"Hg7fffffff", b"Z0,", b"Z2,1000,0", b"Z0,1000,1;X5,27", b"vCont;",
                    b"vCont;s:7fffffff", b"c1000", b"qRcmd,7", b"qXfer:features:read:../x:0,1",
                    b"qXfer:siginfo:write::0:a", b"qGetTLSAddr:7fffffff,0,0", b"g" * (3 << 20)]:
            with self.subTest(bad[:40]):
                self.assertRegex(ask(packet(bad)), rb"\A\+\$E")
        # A gdb that has not claimed XML takes no more registers than these.
        self.assertEqual(len(ask(packet(b"g"))), len(b"+$") + 2 * 560)
        self.assertEqual(ask(packet(b"qUnheardOf")), b"+$")
        for name in bytes(self.log), b"/usr/lib/debug/../../.." + bytes(self.log):
            self.assertEqual(ask(packet(b"vFile:open:%s,0,0" % name.hex().encode())), b"+$F-1,2")
        self.assertEqual(ask(packet(b"QStartNoAckMode")), b"+$OK")
        self.assertEqual(ask(b"$g#00"), b"$E16")
        self.assertEqual(ask(packet(b"?")), stop[1:])
        self.finish(server, 0)

    def test_bad_usage_is_refused_before_gdb_starts(self):
        (self.folder / "text.drec").write_text("no log")
        for words, pattern in [([LOG, "--at", "middle"], "start, end, or the number"),
                               ([LOG, "--at", "999999"], "no event 999999"),
                               ([LOG, "--pid", "2147483647"], "no process 2147483647"),
                               ([LOG, "--port", "65536"], "port from 0 to 65535"),
                               ([LOG, "--port", "0", "--stdio"], "either"),
                               ([LOG, "--stdio", "--", "-batch"], "start no gdb"),
                               (["text.drec"], "text.drec")]:
            with self.subTest(words):
                self.assert_says(self.drec("debug", *words, status=125), pattern)

    def test_a_missing_gdb_is_named(self):
        run = self.drec("debug", LOG, status=127, variables={"PATH": str(self.folder)})
        self.assert_says(run, "install the package gdb")

    def test_the_name_of_the_log_is_only_text(self):
        name = "a 'b\" $(c);\n.drec"
        self.log.rename(self.folder / name)
        self.debug(("monitor when", "before event 1 "), log=name)


class Ending(GdbTest):
    def setUp(self):
        super().setUp()
        self.record_guest("spinning", 0)
        self.temporary = self.folder / "temporary"
        self.temporary.mkdir()

    def start_spinning(self):
        """On a terminal, with gdb waiting for minutes: no filter can judge this condition."""
        self.terminal, other_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        gdb = subprocess.Popen(
            [DREC, "debug", LOG, "--", "-nx", *FAST, "-ex",
             f"break {place('spinning', 'In the loop')} if $pc == 0"],
            cwd=self.folder, stdin=other_end, stdout=other_end, stderr=other_end,
            env={**os.environ, **NO_SERVERS, "TERM": "dumb", "TMPDIR": str(self.temporary)},
            start_new_session=True, preexec_fn=self.take_terminal)
        self.addCleanup(self.end, gdb)
        os.close(other_end)
        read_until(self.terminal, PROMPT)
        self.processes = descendants(gdb.pid)
        os.write(self.terminal, b"continue\n")
        read_until(self.terminal, b"\nspinning\r\n")
        return gdb

    @staticmethod
    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    def type(self, keys):
        os.write(self.terminal, keys)
        return read_until(self.terminal, PROMPT).decode()

    def assert_nothing_is_left(self):
        self.assertGreaterEqual(len(self.processes), 2)
        wait_until(lambda: all(state_of(pid) in (None, "Z") for pid in self.processes))
        self.assertEqual(os.listdir(self.temporary), [])

    def test_ctrl_c_stops_the_replay_and_nothing_else(self):
        gdb = self.start_spinning()
        self.assertIn("signal SIGINT", self.type(b"\3"))
        self.assertIn("Quit", self.type(b"\3"))
        self.type(b"delete 1\n")
        self.assertIn("exits here with status 0", self.type(b"continue\n"))
        self.processes += descendants(gdb.pid)
        os.write(self.terminal, b"quit\ny\n")
        self.assertEqual(gdb.wait(self.time_limit_s), 0)
        self.assert_nothing_is_left()

    def test_gdb_is_killed(self):
        self.start_spinning().kill()
        self.assert_nothing_is_left()

    def test_the_server_is_killed(self):
        self.start_spinning()
        os.kill(self.processes[0], signal.SIGKILL)
        self.assert_nothing_is_left()
