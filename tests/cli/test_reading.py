"""What replay, verify, info and dump print."""

import json
import os
import re
import signal
import time

from harness import LOG, PROGRAMS, DrecTest, guest_part, needs_rdrand, python, read_until, shell

MANY_LINES = ["seq", "3000000"]  # Far more than a pipe holds.
MANY_EVENTS = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=20000"]


class Replay(DrecTest):
    def test_it_needs_no_file_and_makes_none(self):
        (self.folder / "input").write_text("text\n")
        recorded = self.record(shell("read line <input; echo $line $$; echo $line >output"))
        (self.folder / "input").unlink()
        (self.folder / "output").unlink()
        self.assert_replays(recorded)
        self.assertEqual(os.listdir(self.folder), [LOG])

    def test_a_closed_pipe_ends_it_quietly(self):
        for command, guest in ("replay", MANY_LINES), ("dump", MANY_EVENTS):
            with self.subTest(command):
                self.record(guest)
                reader, writer = os.pipe()
                process = self.start(command, LOG, stdout=writer)
                os.close(writer)
                read_until(reader, b"\n")
                os.close(reader)
                self.assertEqual(self.finish(process, 128 + signal.SIGPIPE).stderr, b"")

    def test_other_failures_to_write_are_reported(self):
        self.record(["echo", "text"])
        for command, status in ("replay", 125), ("verify", 2), ("info", 2), ("dump", 2):
            with self.subTest(command), open("/dev/full", "wb") as full:
                self.assert_says(self.drec(command, LOG, stdout=full, status=status),
                                 "cannot write to stdout: No space left")

    def test_a_non_blocking_stdout_loses_nothing(self):
        recorded = self.record(MANY_LINES)
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        os.set_blocking(writer, False)
        process = self.start("replay", LOG, stdout=writer)
        os.close(writer)
        self.assertTrue(read_until(reader, None) == recorded.stdout)
        self.finish(process, 0)

    def test_slow_work_shows_progress_but_never_within_a_guests_line(self):
        replays = {}
        for line in r"finished\n", "unfinished":
            self.record(shell(f"printf '{line}' >&2; exec seq 3000000"))
            for options in [], ["--quiet"]:
                process = self.start("replay", LOG, *options)
                read_until(process.stdout.fileno(), b"\n")
                replays[line, bool(options)] = process
            self.log.unlink()
        time.sleep(2.5)  # Meanwhile each replay waits for its pipe.
        for (line, quiet), process in replays.items():
            with self.subTest(line=line, quiet=quiet):
                stderr = self.finish(process, 0).stderr
                shown = re.search(rb"drec: replaying for \d+ s", stderr) is not None
                self.assertEqual(shown, line != "unfinished" and not quiet, stderr)
                self.assertNotIn(b"replaying", guest_part(stderr))
                self.assertNotIn(b"\r", stderr)


class Verify(DrecTest):
    def test_a_faithful_log(self):
        self.record(shell("echo hidden; exit 5"), status=5)
        events = self.json("info", LOG)["events"]
        self.assertEqual(self.json("verify", LOG), {
            "log": LOG, "verdict": "faithful", "events": events, "hashes": ["event", "memory"],
            "exit_status": 5, "truncation": None, "divergence": None})
        self.assertEqual(self.drec("verify", LOG).stdout.decode(),
                         f"faithful: {events} events; hashes checked: event, memory\n")

    @needs_rdrand
    def test_a_divergence_names_the_event_both_values_and_the_stack(self):
        self.record([PROGRAMS / "diverge"])
        answer = self.json("verify", LOG, status=1)
        self.assertEqual(answer["verdict"], "diverged")
        divergence = answer["divergence"]
        self.assertCountEqual(divergence, ["event", "pid", "tid", "kind", "recorded", "replayed",
                                           "likely_cause", "stack"])
        number = str(divergence["event"])
        event = self.json("dump", LOG, "--from", number, "--to", number)
        self.assertEqual((event["pid"], event["tid"]), (divergence["pid"], divergence["tid"]))

        [main] = [frame for frame in divergence["stack"] if frame["function"] == "main"]
        self.assertEqual(os.path.basename(main["file"]), "diverge.c")
        self.assertEqual(os.path.basename(main["module"]), "diverge")
        self.assertIsInstance(main["line"], int)
        self.assertIsInstance(main["offset"], int)

        for command, status in ("verify", 1), ("replay", 125):
            self.assert_says(
                self.drec(command, "--quiet", LOG, status=status),
                rf"\Adrec: replay diverged at event {number} \(pid {event['pid']}, thread \d+\)\n"
                r"drec:   recorded  .+\ndrec:   replayed  .+\ndrec:   at (.+\n)+"
                rf"drec:   from main\(\) .*diverge\.c:{main['line']}\n")


class Info(DrecTest):
    def test_every_key(self):
        command = shell("trap : USR1; kill -USR1 $$; exit 4")
        self.record(command, status=4)
        info = self.json("info", LOG)
        sizes, events = info.pop("bytes"), info.pop("events")
        self.assertCountEqual(sizes, ["events", "files"])
        self.assertGreater(min(sizes.values()), 0)
        self.assertLessEqual(sum(sizes.values()), self.log.stat().st_size)
        self.assertLess(info.pop("fast_path_events"), events)
        self.assertGreater(info.pop("format_version"), 0)
        self.assertCountEqual(info.pop("cpu"), ["model", "level", "features"])
        [process] = info.pop("process_tree")
        self.assertGreater(process.pop("pid"), 0)
        self.assertEqual(process, {"parent_pid": None, "parent_index": None, "command": command,
                                   "exit_status": 4, "signal": None, "threads": 1})
        self.assertEqual(info, {
            "log": LOG, "command": command, "directory": str(self.folder), "exit_status": 4,
            "truncation": None, "processes": 1, "threads": 1, "signals": 1, "positions": 0,
            "warnings": []})

        text = self.drec("info", LOG).stdout.decode()
        self.assertIn(f"/bin/sh -c '{command[2]}'\n", text)
        self.assertIn("exited with status 4\n", text)
        self.assertRegex(text, rf"\nevents +{events} ")
        self.assertRegex(text, r"\nsignals +1\npositions +0\n")

    def test_odd_bytes_stay_harmless_text(self):
        odd = b"\x1b[2J\n\"\\\xff\xc2\x9b\x7f"
        self.record(["test", "-e", odd], status=1)
        self.assertEqual(self.json("info", LOG)["command"][2], odd.decode(errors="replace"))
        for command in "info", "dump":
            for options in [], ["--json"]:
                with self.subTest(command=command, options=options):
                    printed = self.drec(command, LOG, *options).stdout
                    self.assertRegex(printed, rb"\A[ -~\n]*\Z")
                    if options:
                        self.assertTrue(all(json.loads(line) for line in printed.splitlines()))


class Dump(DrecTest):
    def events(self, *options):
        return [json.loads(line) for line in self.drec("dump", "--json", *options).stdout.split(
            b"\n")[:-1]]

    def test_each_event_is_one_numbered_line(self):
        recorded = self.record(shell("trap : USR1; kill -USR1 $$; echo $$; exit 4"), status=4)
        pid, events = int(recorded.stdout), self.events()
        self.assertEqual([event["event"] for event in events],
                         list(range(1, self.json("info")["events"] + 1)))
        self.assertEqual({(event["pid"], event["tid"]) for event in events}, {(pid, pid)})
        self.assertEqual({event["kind"] for event in events},
                         {"syscall", "instruction", "signal", "exit"})
        seen = [(event["name"], event["result"]) for event in events]
        self.assertIn(("write", len(recorded.stdout)), seen)
        self.assertIn(("SIGUSR1", None), seen)
        self.assertEqual(seen[-1], ("exit", 4))
        self.assertEqual({event["position"] for event in events}, {None})
        self.assertEqual([line.lstrip() for line in self.drec("dump").stdout.decode().splitlines()],
                         [f"{event['event']} [{pid}] {event['text']}" for event in events])

    def test_an_event_that_interrupted_the_guests_code_has_a_position(self):
        # The timer runs on the guest's own time, so it cannot expire before the loop has begun.
        self.record(python("import os, signal\n"
                           "signal.signal(signal.SIGVTALRM, lambda *_: os._exit(0))\n"
                           "signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)\n"
                           "while True: pass"))
        [event] = [event for event in self.events() if event["position"]]
        self.assertEqual((event["kind"], event["name"]), ("signal", "SIGVTALRM"))
        self.assertRegex(event["position"], r"\A0x[0-9a-f]+\Z")
        self.assertTrue(event["text"].endswith(f" at position {event['position']}"), event)
        self.assertIn(f"{event['text']}\n", self.drec("dump").stdout.decode())
        self.assertEqual(self.json("info")["positions"], 1)
        self.assertRegex(self.drec("info").stdout.decode(), r"\nsignals +1\npositions +1\n")

    def test_filters_choose_among_the_same_events(self):
        self.record(MANY_EVENTS)
        events = self.events()
        pid = events[0]["pid"]
        self.assertGreater(len(events), 40_000)
        self.assertEqual(self.events("--from", "30000", "--to=30002"), events[29_999:30_002])
        self.assertEqual(self.events("--from", str(len(events))), events[-1:])
        self.assertEqual(self.events("--from", str(len(events) + 1)), [])
        self.assertEqual(self.events("--pid", str(pid), "--to", "5"), events[:5])
        self.assertEqual(self.events("--pid", str(pid), "--from", str(len(events) + 1)), [])
        self.assert_says(self.drec("dump", "--pid", str(pid + 1), LOG, status=2),
                         f"no process {pid + 1}")
