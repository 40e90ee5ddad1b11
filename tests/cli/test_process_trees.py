"""Recordings of several processes: their tree, their events, and what ends them."""

import json
import os
import re
import signal
import time

from harness import DREC, LOG, DrecTest, python, read_until, shell, state_of, wait_until

WAITING = b"waiting for the other processes (see --linger)\n"
# Prints the pid of a process that has left the session, and outlives the first.
DAEMON = python("import os\n"
                "ready, tell = os.pipe()\n"
                "if (daemon := os.fork()) == 0:\n"
                "    os.setsid()\n"
                "    os.execv('/bin/sleep', ['sleep', '600'])\n"
                "os.close(tell)\n"
                "os.read(ready, 1)\n"
                "print(daemon)\n"
                "os._exit(3)")


def is_gone(pid):
    """An orphan stays a zombie in a container whose first process reaps none."""
    return state_of(pid) in (None, "Z")


class Tree(DrecTest):
    def rows(self):
        text = self.drec("info", LOG).stdout.decode()
        return text.partition("threads  command\n")[2].splitlines()

    def events(self, *options):
        return [json.loads(line)
                for line in self.drec("dump", "--json", LOG, *options).stdout.splitlines()]

    def test_info_has_each_process_with_its_command_and_status(self):
        inner = "/bin/false; kill -KILL $$"
        command = shell(f"echo $$; (exit 7); /bin/sh -c '{inner}'; exec /bin/echo last")
        pid = int(self.record(command).stdout.split()[0])
        info = self.json("info", LOG)
        tree = info["process_tree"]
        self.assertEqual(
            [(each["parent_index"], each["command"], each["exit_status"], each["signal"])
             for each in tree],
            [(None, ["/bin/echo", "last"], 0, None), (0, command, 7, None),
             (0, shell(inner), 137, 9), (2, ["/bin/false"], 1, None)])
        self.assertEqual([each["parent_pid"] for each in tree], [None, pid, pid, tree[2]["pid"]])
        self.assertEqual((info["processes"], info["threads"]), (4, 4))

        patterns = ["0 +1  /bin/echo last", "7 +1    /bin/sh -c 'echo .*",
                    "SIGKILL +1    /bin/sh -c '/bin/false.*", "1 +1      /bin/false"]
        for row, process, pattern in zip(self.rows(), tree, patterns, strict=True):
            self.assertRegex(row, rf"\A *{process['pid']}  {pattern}\Z")

    def test_an_exec_from_a_second_thread_adds_no_process_and_no_thread(self):
        pid = int(self.record(python(
            "import os, threading, time\n"
            "threading.Thread(target=os.execv, args=('/bin/sh', ['sh', '-c', 'echo $$'])).start()\n"
            "time.sleep(600)")).stdout)
        [process] = self.json("info", LOG)["process_tree"]
        self.assertEqual((process["pid"], process["command"][0], process["threads"]),
                         (pid, "sh", 2))
        write = [event for event in self.events() if event["name"] == "write"][-1]
        self.assertEqual((write["pid"], write["tid"]), (pid, pid))

    def test_a_deep_tree_has_short_lines(self):
        self.record(python("import os\n"
                           "for _ in range(40):\n"
                           "    if os.fork(): os.wait(); break\n"
                           f"os._exit(0)  # {'é' * 3000}"))
        tree, rows = self.json("info", LOG)["process_tree"], self.rows()
        self.assertEqual([each["parent_index"] for each in tree], [None, *range(40)])
        self.assertEqual(len(rows), 41)
        self.assertLess(max(map(len, rows)), 300)
        self.assertIn(f"(child of {tree[-2]['pid']})", rows[-1])

    def test_children_that_are_alike_are_folded(self):
        self.record(shell("for i in $(seq 30); do /bin/true; done; /bin/false; exit 0"))
        self.assertEqual(self.json("info", LOG)["processes"], 33)
        self.assertRegex("\n".join(self.rows()[2:]),
                         r"\A.* /bin/true\n +\(and 29 more like it\)\n.* /bin/false\Z")

    def test_a_childs_odd_bytes_stay_harmless_text(self):
        self.record(shell(r'/bin/true "$(printf "\033[2J\n\377x")"; exit 0'))
        self.assertRegex(self.drec("info", LOG).stdout, rb"\A[ -~\n]*\Z")
        self.assertTrue(self.rows()[-1].endswith(r"/bin/true $'\x1b[2J\x0a\xffx'"), self.rows())

    def test_dump_picks_one_process(self):
        self.record(shell("/bin/echo a | /bin/cat; (exit 5); exit 0"))
        events, tree = self.events(), self.json("info", LOG)["process_tree"]
        self.assertEqual({event["pid"] for event in events}, {each["pid"] for each in tree})
        for process in tree:
            own = self.events("--pid", str(process["pid"]))
            self.assertEqual(own, [event for event in events if event["pid"] == process["pid"]])
            self.assertEqual((own[-1]["kind"], own[-1]["result"]), ("exit", process["exit_status"]))

    def test_dump_names_threads_and_switches(self):
        pid, tid = map(int, self.record(python(
            "import os, threading\n"
            "tell = lambda: os.write(1, b'%d %d' % (os.getpid(), threading.get_native_id()))\n"
            "threading.Thread(target=tell).start()")).stdout.split())
        events = self.events("--pid", str(pid))
        self.assertEqual({event["tid"] for event in events if event["kind"] == "switch"},
                         {pid, tid})
        self.assertEqual([event["tid"] for event in events if event["name"] == "write"], [tid])
        text = self.drec("dump", LOG).stdout.decode()
        self.assertIn(f" [{pid}/{tid}] write(1, ", text)
        self.assertTrue(text.endswith(f" [{pid}] +++ exited with 0 +++\n"), text[-200:])


class Linger(DrecTest):
    def start_waiting(self):
        process = self.start("record", "-o", LOG, "--linger", "forever", "--", *DAEMON)
        daemon = int(read_until(process.stdout.fileno(), b"\n"))
        read_until(process.stderr.fileno(), WAITING)
        self.assertFalse(is_gone(daemon))
        return process, daemon

    def assert_ended(self, run, daemon):
        self.assert_says(run, rf"warning: .*\b{daemon}\b")
        self.assertTrue(is_gone(daemon))
        info = self.json("info", LOG)
        self.assertRegex("\n".join(info["warnings"]), rf"\b{daemon}\b")
        self.assertEqual([each["exit_status"] for each in info["process_tree"]], [3, 137])
        self.assertEqual(self.json("verify", LOG)["verdict"], "faithful")

    def test_a_process_that_ends_in_time_is_recorded_to_its_end(self):
        recorded = self.record(shell("(sleep 0.3; echo late $$) & exit 3"), "--linger", "50",
                               status=3)
        self.assertRegex(recorded.stdout, rb"\Alate \d+\n\Z")
        self.assertNotIn(b"warning", recorded.stderr)
        self.assert_replays(recorded)

    def test_by_default_a_daemon_gets_five_seconds(self):
        start = time.monotonic()
        recorded = self.record(DAEMON, status=3)
        self.assertGreaterEqual(time.monotonic() - start, 5)
        self.assertEqual(recorded.stderr.count(WAITING), 1)
        self.assert_ended(recorded, int(recorded.stdout))
        self.assert_replays(recorded)

    def test_a_short_wait_passes_in_silence(self):
        for patience in "0", "100ms":
            with self.subTest(patience):
                recorded = self.record(DAEMON, "--linger", patience, status=3)
                self.assertNotIn(WAITING, recorded.stderr)
                self.assert_ended(recorded, int(recorded.stdout))

    def test_a_signal_ends_an_endless_wait(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
            with self.subTest(number):
                process, daemon = self.start_waiting()
                process.send_signal(number)
                self.assert_ended(self.finish(process, 3), daemon)

    def test_other_signals_do_not_end_the_wait(self):
        process, daemon = self.start_waiting()
        process.send_signal(signal.SIGUSR1)
        time.sleep(0.3)
        self.assertIsNone(process.poll())
        self.assertFalse(is_gone(daemon))
        process.terminate()
        self.assert_ended(self.finish(process, 3), daemon)

    def test_the_wait_can_be_suspended(self):
        # Without a parent in its session, the kernel would discard drec's SIGTSTP.
        job = self.spawn(["bash", "-c", 'set -m; "$@" & echo $!; set +m; read; wait $!', "bash",
                          DREC, "record", "-o", LOG, "--linger", "forever", "--", *DAEMON])
        drec = int(read_until(job.stdout.fileno(), b"\n"))
        self.addCleanup(lambda: job.poll() is None and os.kill(drec, signal.SIGKILL))
        read_until(job.stderr.fileno(), WAITING)
        os.kill(drec, signal.SIGTSTP)
        wait_until(lambda: state_of(drec) == "T")
        os.kill(drec, signal.SIGCONT)
        os.kill(drec, signal.SIGTERM)
        wait_until(lambda: is_gone(drec))
        self.finish(job, 3, b"\n")


class Ending(DrecTest):
    SLEEPERS = shell("sleep 600 & echo $!; setsid sleep 600 & echo $!; "
                     "while :; do :; done & echo $! $$ all; wait")

    def test_a_timeout_ends_every_process(self):
        recorded = self.record(self.SLEEPERS, "--timeout", "2s", status=124)
        pids = [int(word) for word in re.findall(rb"\d+", recorded.stdout)]
        self.assertEqual([is_gone(pid) for pid in pids], [True] * 4)
        tree = self.json("info", LOG)["process_tree"]
        self.assertCountEqual([each["pid"] for each in tree], pids)
        self.assert_replays(recorded)

    def test_a_timeout_also_ends_an_endless_wait(self):
        recorded = self.record(DAEMON, "--linger", "forever", "--timeout", "3s", status=124)
        self.assertTrue(is_gone(int(recorded.stdout)))
        self.assert_replays(recorded)

    def test_no_process_outlives_a_killed_recorder(self):
        process = self.start("record", "-o", LOG, "--", *self.SLEEPERS)
        printed = read_until(process.stdout.fileno(), b"all\n")
        pids = [int(word) for word in re.findall(rb"\d+", printed)]
        self.assertEqual([is_gone(pid) for pid in pids], [False] * 4)
        process.kill()
        wait_until(lambda: all(map(is_gone, pids)))
        self.finish(process, -signal.SIGKILL)

    def test_a_childs_signal_to_drec_is_not_passed_on(self):
        recorded = self.record(shell("drec=$PPID; (kill -TERM $drec; sleep 0.3); echo alive"))
        self.assertEqual(recorded.stdout, b"alive\n")
