"""drec report names the line at which real programs crash, hang or give up."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import LOG, PROGRAMS, TIME_LIMIT_S, DrecTest, needs_rdrand, shell

SOURCES = Path(__file__).resolve().parent / "failing"
BUILT = tempfile.TemporaryDirectory(prefix="drec-test-")
TIMED_OUT = 124
SEGV, ABRT = 128 + signal.SIGSEGV, 128 + signal.SIGABRT


def tearDownModule():
    BUILT.cleanup()


def marked(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    return source, next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def place(frame):
    return Path(frame["file"] or "").name, frame["line"]


def own_place(thread):
    return place(thread["stack"][thread["own_frame"]])


def run(*command):
    return subprocess.run(command, check=True, timeout=TIME_LIMIT_S, capture_output=True).stdout


class ReportTest(DrecTest):
    def build(self, source, *flags, compiler="gcc"):
        """Gives a copy, which the next recording deletes."""
        built = Path(BUILT.name, "".join([compiler, source, *flags]))
        if not built.exists():
            run(compiler, "-g", "-pthread", *flags, "-o", built, SOURCES / source)
        return shutil.copy(built, self.folder / "program")

    def report_on(self, command, status, *options):
        self.record(command, *options, status=status)
        (self.folder / "program").unlink(missing_ok=True)
        report = self.json("report", LOG)
        self.assertEqual(report["exit_status"], status)
        return report

    def hang(self, command, is_stuck):
        """A busy machine may need longer to get there."""
        program = (self.folder / "program").read_bytes()
        for seconds in 0.2, 1, 5, 20:
            report = self.report_on(command, TIMED_OUT, f"--timeout={seconds}")
            if is_stuck(report):
                return report
            (self.folder / "program").write_bytes(program)
            (self.folder / "program").chmod(0o700)
        return self.fail(self.text())

    def text(self, *options, **how):
        return self.drec("report", LOG, *options, **how).stdout.decode()

    def assert_found(self, report, cause, source, mark):
        self.assertEqual((report["cause"], place(report["location"])),
                         (cause, marked(source, mark)))


class Crashes(ReportTest):
    def crash(self, *words, status=SEGV, flags=(), compiler="gcc"):
        return self.report_on([self.build("crashes.c", *flags, compiler=compiler), *words], status)

    def test_a_null_dereference_has_its_line_and_inlined_frames(self):
        for compiler, *flags in (["gcc"], ["gcc", "-O2", "-static"], ["clang", "-O2"],
                                 ["musl-gcc", "-static"]):
            with self.subTest(compiler=compiler, flags=flags):
                report = self.crash("null", flags=flags, compiler=compiler)
                self.assert_found(report, "crash", "crashes.c", "null")
                self.assertEqual((report["signal"], report["fault_address"]), (11, "0x8"))
                self.assertEqual([place(frame) for frame in report["threads"][0]["stack"][1:3]],
                                 [marked("crashes.c", mark) for mark in ("inlined call", "call")])
                self.assertEqual(report["last_events"][-1]["name"], "SIGSEGV")
        self.assertRegex(self.text(), r"\Anull pointer dereference at 0x8 \(SIGSEGV\), in "
                                      rf"value_of\(\) /.*/crashes.c:{report['location']['line']}\n")

    def test_the_headline_passes_over_the_c_library(self):
        for flags in (), ("-O2", "-static"):
            for how, status, cause, summary in [
                    ("abort", ABRT, "abort", "SIGABRT"),
                    ("assert", ABRT, "abort", 'assertion failed: strcmp(how, "assert") != 0'),
                    ("strlen", SEGV, "crash", "null pointer"),
                    ("jump", SEGV, "crash", "jump through a null pointer"),
                    ("divide", 128 + signal.SIGFPE, "crash", "division by zero"),
                    ("exit", 1, "exit", "status 1")]:
                with self.subTest(how=how, flags=flags):
                    report = self.crash(how, status=status, flags=flags)
                    self.assert_found(report, cause, "crashes.c", how)
                    self.assertIn(summary, report["summary"])

    def test_output_is_shown_and_made_harmless(self):
        self.assertEqual(self.crash("exit", status=1)["output"], "giving up \033[2J\n")
        self.assertIn("  | giving up \\x1b[2J\n", self.text())

    def test_an_uncaught_exception_is_named_and_names_are_demangled(self):
        report = self.report_on([self.build("library_users.cc", compiler="g++")], ABRT)
        self.assert_found(report, "abort", "library_users.cc", "throw")
        self.assertEqual(report["location"]["function"], "shop::Shelf::price(unsigned long) const")
        self.assertRegex(report["summary"], "uncaught exception std::out_of_range: vector")

    def test_a_stack_overflow_is_folded_and_keeps_its_outer_frames(self):
        for handler, status in ([], SEGV), (["exit"], 70):
            with self.subTest(handler):
                program = self.build("crashes.c")
                self.record(shell(f"ulimit -s 2048; exec {program} overflow {''.join(handler)}"),
                            status=status)
                report = self.json("report", LOG)
                thread = report["threads"][0]
                self.assertEqual(report["cause"], "stack overflow")
                self.assertIn(report["location"]["function"], ["step", "descend"])
                self.assertGreater(thread["omitted_frames"], 10000)
                self.assertEqual(place(thread["stack"][thread["omitted_at"]]),
                                 marked("crashes.c", "overflow"))
        self.assertRegex(self.text(), r"repeat these 2 frames\n.*left out\n  #\d{5,} main\(\)")
        self.assertLess(len(self.text().splitlines()), 40)

    def test_a_handler_does_not_hide_the_crash(self):
        for reaction, status in ("exit", 70), ("raise", SEGV), ("return", SEGV), ("abort", ABRT):
            with self.subTest(reaction):
                report = self.crash("null", reaction, status=status)
                self.assertEqual(place(report["threads"][0]["stack"][0]),
                                 marked("crashes.c", "null"))
                self.assertEqual((report["cause"], report["signal"], report["fault_address"]),
                                 ("crash", 11, "0x8"))
                self.assertIn("goodbye\n", report["output"])
        self.assert_found(self.crash("abort", "exit", status=70), "abort", "crashes.c", "abort")

    def test_a_fault_that_was_got_over_is_no_crash(self):
        self.assert_found(self.crash("null", "recover", status=1), "exit", "crashes.c", "exit")

    def test_blocked_and_preempted_threads_have_stacks(self):
        crashed, main, spinner = self.crash("threads")["threads"]
        self.assertEqual([own_place(thread) for thread in (crashed, main, spinner)],
                         [marked("crashes.c", mark) for mark in ("null", "join", "spin")])
        self.assertEqual((main["wait"]["kind"], main["wait"]["on"]), ("join", [crashed["tid"]]))
        self.assertEqual(spinner["wait"]["kind"], "computing")


class DebugFiles(ReportTest):
    def setUp(self):
        super().setUp()
        self.debug_file = self.folder / "kept"
        program = self.build("crashes.c")
        self.id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).decode())[1]
        run("objcopy", "--only-keep-debug", program, self.debug_file)
        run("strip", program)
        self.stripped = self.report_on([program, "null"], SEGV)

    def test_a_stripped_program_has_offsets_for_addr2line(self):
        location = self.stripped["location"]
        self.assertEqual((location["function"], location["line"]), (None, None))
        self.assertIn("%s:%d" % marked("crashes.c", "null"),
                      run("addr2line", "-e", self.debug_file, hex(location["offset"])).decode())

    def test_they_are_found_by_build_id(self):
        for name, options in ((f"symbols/.build-id/{self.id[:2]}/{self.id[2:]}.debug",
                               ["--debug-dir", "symbols"]), ("program.debug", [])):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.debug_file = self.debug_file.rename(self.folder / name)
            self.assert_found(self.json("report", LOG, *options), "crash", "crashes.c", "null")

    def test_that_of_another_build_is_ignored(self):
        os.rename(self.build("crashes.c", "-O2", "-static"), self.folder / "program.debug")
        os.mkfifo(self.folder / "program")
        self.assertEqual(self.json("report", LOG)["location"], self.stripped["location"])


class Sanitizers(ReportTest):
    def check(self, compiler, sanitizer, how, status, title, *flags):
        with self.subTest(compiler=compiler, how=how, flags=flags):
            program = self.build("sanitized.c", f"-fsanitize={sanitizer}", *flags,
                                 compiler=compiler)
            report = self.report_on([program, how], status)
            self.assert_found(report, "sanitizer", "sanitized.c", how)
            self.assertRegex(report["summary"], title)
            self.assertRegex(report["output"], r"\A.*(Sanitizer|runtime error): ")

    def test_address(self):
        for compiler in "gcc", "clang":
            for how in "address", "memset":
                self.check(compiler, "address", how, 1, "^AddressSanitizer: heap-buffer-overflow$")
            self.check(compiler, "address", "null", 1, "^AddressSanitizer: SEGV$")
        self.check("gcc", "address", "leak", 1, "^LeakSanitizer")

    def test_undefined_whether_or_not_the_program_goes_on(self):
        for compiler in "gcc", "clang":
            self.check(compiler, "undefined", "undefined", 0, "signed integer overflow")
        self.check("gcc", "undefined", "undefined", 1, "overflow", "-fno-sanitize-recover")

    def test_thread(self):
        for compiler in "gcc", "clang":
            program = self.build("sanitized.c", "-fsanitize=thread", compiler=compiler)
            # Older runtimes cannot start where the kernel randomizes more address bits.
            if all(subprocess.run([program], capture_output=True,
                                  timeout=TIME_LIMIT_S).returncode == 0 for _ in range(10)):
                self.check(compiler, "thread", "thread", 66, "^ThreadSanitizer: data race$")

    def test_one_that_passes_a_report_on_is_not_blamed(self):
        self.build("sanitized.c", "-fsanitize=address")
        report = self.report_on(shell("./program address 2>&1 | tail -n +2; true; exit 1"), 1)
        self.assert_found(report, "sanitizer", "sanitized.c", "address")
        self.assertEqual(report["other_crashes"], [])

    def test_a_warning_gives_way_to_a_crash(self):
        self.build("sanitized.c", "-fsanitize=undefined")
        report = self.report_on(shell("./program undefined; sh -c 'kill -BUS $$'; exit 1"), 1)
        self.assertEqual((report["cause"], report["signal"]), ("crash", signal.SIGBUS))


def is_deadlocked(report):
    return report["cause"] == "deadlock" and all(
        wait["kind"] != "computing" for wait in waits_of(report))


def waits_of(report):
    return [thread["wait"] for thread in report["threads"]]


class Hangs(ReportTest):
    def test_a_deadlock_names_its_threads_locks_and_lines(self):
        for how, flags in [("deadlock", []), ("deadlock", ["-O2", "-static"]), ("robust", []),
                           ("inherit", [])]:
            with self.subTest(how=how, flags=flags):
                report = self.hang([self.build("hangs.c", *flags), how], is_deadlocked)
                first, main, second = report["threads"]
                self.assertEqual(report["deadlocks"], [[first["tid"], second["tid"]]])
                for thread, other, lock in (first, second, 1), (second, first, 0):
                    self.assertEqual(own_place(thread), marked("hangs.c", "deadlock"))
                    self.assertEqual((thread["wait"]["on"], thread["wait"]["variable"]),
                                     ([other["tid"]], f"accounts[{lock}].lock"))
                self.assertEqual(main["wait"]["on"], [second["tid"]])
        self.assertIn(f"deadlock:\n  thread {first['tid']} waits for the mutex accounts[1].lock, "
                      f"which thread {second['tid']} holds\n", self.text())

    def test_a_deadlock_is_found_without_any_symbol(self):
        run("strip", self.build("hangs.c", "-O2", "-static"))
        report = self.hang(["./program", "deadlock"], is_deadlocked)
        self.assertEqual([wait["kind"] for wait in waits_of(report)], ["mutex", "join", "mutex"])

    def test_a_thread_may_wait_for_itself(self):
        report = self.hang([self.build("library_users.cc", compiler="g++"), "x"], is_deadlocked)
        self.assert_found(report, "deadlock", "library_users.cc", "relock")
        self.assertIn("shop::shelf.locks[2], which it holds itself", report["summary"])

    def test_each_kind_of_wait_is_told_and_like_threads_are_folded(self):
        kinds = ["sleep", "mutex", "rwlock", "rwlock", "condition", "semaphore"] + ["mutex"] * 50
        report = self.hang([self.build("hangs.c"), "waits", "50"], lambda report: sorted(
            wait["kind"] for wait in waits_of(report)) == sorted(kinds))
        owner = (report["pid"],)
        self.assertEqual({(wait["variable"], tuple(wait["on"])) for wait in waits_of(report)},
                         {(None, ()), ("guard", owner), ("table", owner), ("ready", ()),
                          ("tickets", ())})
        self.assertEqual((report["cause"], report["deadlocks"]), ("hang", []))
        self.assertIn("the same in 50 more threads", self.text())

    def test_processes_may_deadlock_over_a_pipe(self):
        report = self.hang([self.build("hangs.c"), "pipe"], is_deadlocked)
        self.assert_found(report, "deadlock", "hangs.c", "full pipe")
        self.assertEqual([wait["kind"] for wait in waits_of(report)], ["pipe", "child"])

    def test_the_process_that_the_others_wait_for_is_found(self):
        self.build("hangs.c")
        report = self.hang(shell("sleep 100 & ./program loop | cat; true"), lambda report: sorted(
            wait["kind"] for wait in waits_of(report)) == ["child", "computing", "pipe", "sleep"])
        self.assert_found(report, "hang", "hangs.c", "loop")
        reader = next(wait for wait in waits_of(report) if wait["kind"] == "pipe")
        self.assertEqual(reader["on"], [report["pid"]])


class Trees(ReportTest):
    def blamed(self, script, status):
        self.build("crashes.c")
        return " ".join(self.report_on(shell(script), status)["lineage"][-1]["command"])

    def test_the_process_that_caused_the_failure_is_blamed(self):
        noise = "grep -q x /dev/null; yes | head -n 1; ls /nowhere"
        (self.folder / "Makefile").write_text(f"all:\n\t-{noise}\n\t./program exit && true\n")
        for script, status, culprit in [
                (f"{noise}; ./program null; exit $?", SEGV, "./program null"),
                (f"{noise}; ./program exit; s=$?; grep x /dev/null; exit $s", 1, "./program exit"),
                ("./program abort; ./program null; exit 1", 1, "./program abort"),
                ("./program null | grep x", 1, "./program null"),
                ("./program exit | grep x", 1, "./program exit"),
                ("sleep 100 & ./program exit; s=$?; kill $!; wait; exit $s", 1, "./program exit"),
                ("./program null; true", 0, "./program null"),
                ("./program grep-exit", 1, "./program grep-exit"),
                ("./program grep-null", SEGV, "./program grep-null"),
                ("make", 2, "./program exit"),
                ("sh -c 'kill $$'; exit $?", 128 + signal.SIGTERM, "sh -c kill $$"),
                (f"{noise}; grep -q x /dev/null; exit 3", 3, None)]:
            with self.subTest(script):
                self.assertEqual(self.blamed(script, status), culprit or f"/bin/sh -c {script}")

    def test_a_child_comes_before_the_parent_that_minds_its_crash(self):
        report = self.report_on([self.build("crashes.c"), "child"], ABRT)
        self.assert_found(report, "crash", "crashes.c", "null")
        parent = report["lineage"][0]["pid"]
        self.assertEqual([process["pid"] for process in report["other_crashes"]], [parent])
        chosen = self.json("report", LOG, "--pid", str(parent))
        self.assertEqual((chosen["cause"], chosen["location"]["function"]),
                         ("abort", "outlive_child"))


class BadInput(ReportTest):
    def test_unknown_processes_folders_and_files_are_refused(self):
        self.record(["true"])
        self.assert_says(self.drec("report", "--pid", "1", LOG, status=2), "no process 1; ")
        self.assert_says(self.drec("report", "--debug-dir", "none", LOG, status=2), "no folder")
        self.log.write_text("nonsense")
        self.assertIn("error", self.json("report", LOG, status=2))

    def test_a_cut_off_log_is_reported_as_far_as_it_goes(self):
        self.record(["dd", "if=/dev/urandom", "of=/dev/null", "bs=64k"], "--max-size=8M",
                    status=125)
        whole = self.log.read_bytes()
        for size in len(whole), len(whole) * 3 // 4:
            self.log.write_bytes(whole[:size])
            report = self.json("report", LOG)
            self.assertTrue(report["truncation"])
            self.assertGreater(len(report["threads"][0]["stack"]), 2)
            self.assertEqual(report["last_events"][-1]["event"], self.json("info", LOG)["events"])
        self.assertEqual((report["cause"], report["exit_status"]), ("unknown", None))

    @needs_rdrand
    def test_a_divergence_leaves_what_the_log_tells(self):
        self.record([PROGRAMS / "diverge"])
        done = self.drec("report", LOG, status=2)
        self.assert_says(done, "replay diverged at event")
        self.assertRegex(done.stdout.decode(), r"(?s)no stacks.*exited with 0")
        self.assertEqual(self.json("report", LOG, status=2)["threads"], [])
