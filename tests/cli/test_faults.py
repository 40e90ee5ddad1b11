"""record --inject and explore give a guest the faults that it could meet, and no others."""

import json
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import LOG, TIME_LIMIT_S, DrecTest, shell, wait_until

SOURCES = Path(__file__).resolve().parent / "faulty"
BUILT = tempfile.TemporaryDirectory(prefix="drec-test-")
BUGS = {"EINTR": "read", "short-io": "write", "alloc": "malloc", "ENOSPC": "write"}
ABRT = 128 + signal.SIGABRT


def tearDownModule():
    BUILT.cleanup()


def build(source, *flags, compiler="gcc"):
    built = Path(BUILT.name, "".join([compiler, source, *flags]))
    if not built.exists():
        subprocess.run([compiler, "-g", "-pthread", *flags, "-o", built, SOURCES / source],
                       check=True, timeout=TIME_LIMIT_S)
    return built


def marked(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def own_lines(failure):
    return [choice["stack"][choice["own_frame"]]["line"] for choice in failure["choices"]]


class Inject(DrecTest):
    def injected(self):
        events = map(json.loads, self.drec("dump", "--json", LOG).stdout.splitlines())
        return [event for event in events if event.get("injected")]

    def test_a_guest_that_expects_faults_gets_them_and_its_log_replays(self):
        met = set()
        for seed in range(8):
            slowly = ["--no-fast-path"] * (seed % 2)
            self.record([build("promises.c")], "--inject", "eintr,short-io", "--seed", str(seed),
                        "--verify", *slowly)
            met |= {(event["name"], event["result"] > 0) for event in self.injected()}
        self.assertLessEqual({("readv", True), ("readv", False), ("writev", True),
                              ("writev", False), ("sendmsg", True)}, met)

    def test_the_seed_that_is_printed_gives_the_same_faults(self):
        (self.folder / "data").write_bytes(bytes(5000))
        command = ["dd", "if=data", "of=copy", "bs=50", "status=none"]
        said = self.record(command, "--inject", "short-io").stderr.decode()
        first = [(event["name"], event["result"]) for event in self.injected()]
        self.record(command, "--inject", "short-io", "--seed", said.split("--seed ")[1].split()[0])
        self.assertEqual([(event["name"], event["result"]) for event in self.injected()], first)
        self.assertGreater(len(first), 5)
        self.assertEqual((self.folder / "copy").read_bytes(), bytes(5000))

    def test_errors_and_failed_allocations_show_in_the_dump_and_replay(self):
        for kind, text in (("errors", r"= -1 E\w+ \(.*\) \(injected\)"),
                           ("alloc", r"alloc\(\d+ bytes\) = out of memory \(injected\)")):
            dumps = ""
            for seed in range(4):
                self.assert_replays(self.record([build("edit_notes.c", "-O2")], "--inject", kind,
                                                "--seed", str(seed), status=(0, 3)))
                dumps += self.drec("dump", LOG).stdout.decode()
            self.assertRegex(dumps, text)

    def test_bad_choices_are_refused(self):
        for kinds in "", "eintr,", "all":
            self.assert_says(self.record(["true"], "--inject", kinds, status=125), "--inject")
        self.assert_says(self.record(["true"], "--seed", "1", status=125), "add --chaos or")


class Explore(DrecTest):
    def setUp(self):
        super().setUp()
        (self.folder / "box").mkdir()

    def explore(self, command, *options, status=1):
        return json.loads(self.drec("explore", "--json", "--sandbox", "box", "--accept-exit", "2,3",
                                    *options, "--", *command, status=status).stdout)

    def lines_at_fault(self, mishap, *options):
        found = self.explore([build("mishaps.c"), mishap], *options)
        return [own_lines(failure) for failure in found["failures"]]

    def test_it_names_each_bug_once_with_a_log_of_it(self):
        for compiler, *flags in (["gcc", "-O2"], ["gcc", "-O2", "-static"], ["musl-gcc"],
                                 ["musl-gcc", "-static"]):
            with self.subTest(compiler=compiler, flags=flags):
                program = build("edit_notes.c", "-DCARELESS", *flags, compiler=compiler)
                failures = self.explore([program])["failures"]
                self.assertCountEqual(
                    [(each["choices"][0]["fault"], each["choices"][0]["call"], own_lines(each))
                     for each in failures],
                    [(bug, call, [marked("edit_notes.c", bug)]) for bug, call in BUGS.items()])
                for failure in failures:
                    self.assertTrue(failure["verified"])
                    self.drec("replay", failure["log"], status=failure["exit_status"])
                    event = str(failure["choices"][0]["event"])
                    self.assertIn(b"(injected)", self.drec("dump", failure["log"], "--from", event,
                                                           "--to", event).stdout)
        self.assertEqual(list((self.folder / "box").iterdir()), [])

    def test_correct_programs_raise_no_alarm_and_leave_nothing(self):
        for program in build("edit_notes.c", "-O2"), build("promises.c"):
            found = self.explore([program], status=0)
            self.assertGreater(found["runs"], 30)
            self.assertEqual((found["failures"], found["complete"]), ([], True))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["box"])

    def test_the_loader_and_a_sanitizer_are_left_alone(self):
        for flags in [], ["-static"], ["-fsanitize=address"]:
            self.assertEqual(self.explore([build("mishaps.c", *flags)], status=0)["runs"], 0)

    def test_every_allocator_fails_in_its_own_way(self):
        found = self.explore([build("allocate.cc", compiler="g++")], "--faults", "alloc")
        self.assertCountEqual([each["stderr"].strip() for each in found["failures"]],
                              "malloc calloc realloc aligned_alloc posix_memalign new".split())

    def test_one_cause_is_one_failure(self):
        for mishap in "recurse", "fopen", "child", "semaphore":
            with self.subTest(mishap):
                self.assertEqual(self.lines_at_fault(mishap), [[marked("mishaps.c", mishap)]])

    def test_a_greater_depth_finds_pairs_and_repeats_nothing(self):
        alone, *pair = (marked("mishaps.c", mark) for mark in ("alone", "first", "second"))
        self.assertEqual(self.lines_at_fault("fall-back"), [[alone]])
        self.assertEqual(self.lines_at_fault("fall-back", "--depth", "3"), [[alone], pair])

    def test_three_shards_merged_equal_one_whole_run(self):
        def gist(result):
            return result["runs"], result["complete"], [{**each, "log": None}
                                                        for each in result["failures"]]

        for name, command, options in (
                ("flat", [build("edit_notes.c", "-DCARELESS", "-O2")], []),
                ("deep", [build("mishaps.c"), "fall-back"], ["--depth", "2"])):
            folders = [f"{name}.{number}" for number in (1, 2, 3)]
            for number, folder in enumerate(folders, 1):
                self.explore(command, *options, "--shard", f"{number}/3", "-o", folder,
                             status=(0, 1))
            merged = self.json("merge", *reversed(folders), "-o", name, status=1)
            self.assertEqual(gist(merged), gist(self.explore(command, *options)))
            last = merged["failures"][-1]
            self.assertEqual(Path(last["log"]).parent.name, name)
            self.drec("replay", last["log"], status=last["exit_status"])

    def test_a_hang_is_a_failure(self):
        [failure] = self.explore([build("mishaps.c"), "hang"], "--timeout", "1s")["failures"]
        self.assertEqual((failure["timed_out"], own_lines(failure)),
                         (True, [marked("mishaps.c", "hang")]))

    def test_the_text_names_call_line_and_log(self):
        run = self.drec("explore", "-o", "out", build("mishaps.c"), "fopen", status=1)
        self.assertRegex(run.stdout.decode(),
                         rf"(?s)SIGSEGV\n  after malloc failed .*trust_fopen\(\) \S*mishaps.c:"
                         rf"{marked('mishaps.c', 'fopen')}\n.*also after: EMFILE at openat\n"
                         r"  log: out/failure.1.drec\n\n1 failure in 2 runs")
        self.assert_says(run, "next: .* report out/failure.1.drec")

    def test_a_command_that_always_fails_is_broken(self):
        run = self.drec("explore", *shell("echo no input >&2; exit 4"), status=2)
        self.assert_says(run, 'is broken: .* status 4, and said "no input"')
        self.assertEqual([path.name for path in self.folder.iterdir()], ["box"])

    def test_runs_that_spoil_later_ones_call_for_a_sandbox(self):
        self.assert_says(self.drec("explore", build("mishaps.c"), "lock", status=2),
                         "no longer passes.*give it a sandbox")

    def test_ctrl_c_keeps_what_was_found(self):
        hanging = self.folder / "hanging"
        process = self.start("explore", "--json", "--sandbox", "box", "-j", "1", "--timeout", "1h",
                             build("mishaps.c"), "crash-and-then-hang",
                             variables={"HANGING": str(hanging)})
        wait_until(hanging.exists)
        process.send_signal(signal.SIGINT)
        found = json.loads(self.finish(process, 1).stdout)
        self.assertFalse(found["complete"])
        [failure] = found["failures"]
        self.drec("replay", failure["log"], status=ABRT)

    def test_bad_options_are_refused(self):
        for words, cause in ((["--depth", "0"], "--depth"), (["--depth", "9"], "from 1 to 8"),
                             (["--accept-exit", "256"], "--accept-exit"),
                             (["--faults", "none"], "kind of fault"),
                             (["--sandbox", "missing"], "missing")):
            self.assert_says(self.drec("explore", *words, "true", status=2), cause)
