"""drec hunt provokes planted bugs, explains them, and leaves correct programs alone."""

import json
import os
import signal
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from flaky_programs import BUILT, SOURCES, fact, flaky
from harness import DrecTest, shell, state_of, wait_until

FOUND, CANNOT_JUDGE = 1, 2


def tearDownModule():
    BUILT.cleanup()


def by_count(cases):
    """A guest that runs the branch of a shell's `case` for its number, counted from 1."""
    return shell(f"echo >>count; case $(wc -l <count) in {cases} esac")


def kinds(failure):
    return [each["kind"] for each in failure["perturbations"]]


class HuntTest(DrecTest):
    time_limit_s = 180

    def hunt(self, command, *options, status=FOUND):
        run = self.drec("hunt", "--json", *options, "--", *command, status=status)
        return json.loads(run.stdout)

    def find(self, name, *flags):
        hangs = fact(name, "fails-by") == "hang"
        result = self.hunt([flaky(name, *flags)], "--budget=150s",
                           "--timeout=1s" if hangs else "--timeout=20s")
        failure = result["failures"][0]
        self.assertEqual(failure["timed_out"], hangs, failure)
        self.assertTrue(failure["verified"])
        self.drec("replay", failure["log"], status=failure["exit_status"])
        return failure

    def pauses(self, failure):
        return " ".join(each["text"] for each in failure["perturbations"]
                        if each["kind"] == "pause")


class PlantedBugs(HuntTest):
    def test_a_race_between_two_locked_sections_is_named_by_its_line(self):
        for flags in [], ["-static"]:
            failure = self.find("lost_update.c", *flags)
            self.assertEqual(failure["exit_status"], 1)
            self.assertIn("expected 9 words", failure["output"])
            self.assertRegex(self.pauses(failure), r"thread [23] .* at lost_update.c:\d+")

    def test_one_instruction_is_torn_into_its_load_and_its_store(self):
        self.assertIn("between the load and the store",
                      self.pauses(self.find("torn_increment.c")))

    def test_a_switch_lands_before_an_atomic_instruction(self):
        self.assertEqual(self.find("last_ticket.c")["exit_status"], 128 + signal.SIGABRT)

    def test_a_deadlock_is_a_failure(self):
        self.assertEqual(self.find("abba_transfer.cc")["cause"], "deadlock")

    def test_a_signal_lands_in_a_window_without_calls(self):
        for name in "handler_clobbers_errno.c", "profiler_sees_half.c", "signal_before_pause.c":
            with self.subTest(name):
                self.assertIn(f"at {name}:", self.pauses(self.find(name)))

    def test_a_delayed_peer_shows_an_interruption_a_short_read_and_an_empty_file(self):
        for name in "eintr_heartbeat.c", "short_read_socket.c", "port_file_race.sh":
            with self.subTest(name):
                self.assertEqual(self.find(name)["exit_status"], 1)

    def test_midnight_comes_between_two_readings(self):
        self.assertIn("midnight", kinds(self.find("date_changes.c")))

    def test_a_buffer_spans_a_multiple_of_4_gib(self):
        self.assertEqual(self.find("truncated_pointer.c")["exit_status"], 1)


class CorrectPrograms(HuntTest):
    def test_none_raises_an_alarm_or_leaves_a_file(self):
        for source in sorted(SOURCES.glob("correct_*")):
            with self.subTest(source.name):
                result = self.hunt([flaky(source.name)], "--runs=40", "-j4", "--timeout=30s",
                                   status=0)
                self.assertEqual((result["runs"], result["failures"]), (40, []))
                self.assertEqual(result["tried"]["plain"], 3)
        self.assertEqual(list(self.folder.iterdir()), [])


class Outcomes(HuntTest):
    def test_a_command_that_always_fails_is_broken(self):
        run = self.drec("hunt", "--", *shell("echo no such table >&2; exit 3"),
                        status=CANNOT_JUDGE)
        self.assert_says(run, "broken, not flaky")
        self.assertIn(b"no such table", run.stdout)

    def test_a_first_run_that_fails_does_not_make_it_broken(self):
        result = self.hunt(by_count("1) exit 4;;"), "-j1")
        self.assertEqual((result["runs"], result["failed_runs"]), (2, 1))
        self.assertFalse(result["failures"][0]["minimal"])

    def test_a_perturbed_run_that_is_busy_at_its_limit_may_finish(self):
        busy = by_count("2) timeout 1.1 sh -c 'while :; do :; done'; true;;")
        self.hunt(busy, "--runs=2", "--seed=1", "--timeout=1s", status=0)

    def test_equal_failures_share_one_log(self):
        result = self.hunt(by_count('2|4|6) echo "lost $$ jobs" >&2; exit 1;; 3) kill -SEGV $$;; '
                                    "7) echo no reply >&2; exit 1;;"),
                           "--all", "--runs=8", "-j1", "-o", "found")
        self.assertEqual((result["runs"], result["failed_runs"]), (8, 5))
        self.assertEqual(sorted((each["count"], each["exit_status"])
                                for each in result["failures"]), [(1, 1), (1, 139), (3, 1)])
        self.assertEqual({self.folder / each["log"] for each in result["failures"]},
                         set((self.folder / "found").glob("*.drec")))

    def test_each_run_has_its_own_copy_of_the_sandbox(self):
        (self.folder / "box").mkdir()
        (self.folder / "box" / "token").touch()
        self.hunt(shell("rm token"), "--sandbox=box", "--runs=6", status=0)
        self.assertTrue((self.folder / "box" / "token").exists())

    def test_an_interruption_keeps_what_was_found_and_leaves_no_guest(self):
        process = self.start("hunt", "--json", "--all", "-j1", "--timeout=100s", "--",
                             *by_count("2) exit 5;; 3) sleep 100 & echo $! >pid; wait;;"))
        pid_file = self.folder / "pid"
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        os.killpg(process.pid, signal.SIGINT)
        result = json.loads(self.finish(process, FOUND).stdout)
        self.assertEqual((result["runs"], result["interrupted"]), (2, True))
        self.drec("replay", result["failures"][0]["log"], status=5)
        wait_until(lambda: state_of(int(pid_file.read_text())) in (None, "Z"))

    def test_junit_keeps_markup_and_bad_bytes_as_text(self):
        command = by_count(r"""2) printf '<a> & "\033\377\357\277\277]]>\n' >&2; exit 1;;""")
        self.hunt(command, "-j1", "--junit=result.xml")
        suite = ElementTree.parse(self.folder / "result.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("1", "1"))
        self.assertIn(r'<a> & "\x1b\xff', suite.find("testcase/failure").text)

        self.hunt(["true"], "--runs=2", "--junit=result.xml", status=0)
        suite = ElementTree.parse(self.folder / "result.xml").find("testsuite")
        self.assertEqual(suite.get("failures"), "0")
        self.assertIn("no failure in 2 runs", suite.find("testcase/system-out").text)

    def test_bad_input_is_refused_before_any_run(self):
        for words, cause in ((["--runs=0", "true"], "--runs"),
                             (["--sandbox=absent", "true"], "absent"),
                             (["--junit=absent/x.xml", "true"], "absent/x.xml"),
                             (["--junit=x.xml", "no-such-program"], "no-such-program")):
            self.assert_says(self.drec("hunt", *words, status=CANNOT_JUDGE), cause)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_three_shards_merged_equal_one_whole_hunt(self):
        def essence(result):
            return (result["runs"], result["failed_runs"], result["tried"],
                    [(each["exit_status"], each["count"]) for each in result["failures"]])

        # It fails exactly where the layout is drec's own, which follows from the seed.
        command = shell('read flags </proc/self/personality; [ "$flags" = 00000000 ]')
        options = ["--all", "--runs=24", "--seed=7", "--timeout=60s"]
        whole = self.hunt(command, *options, status=(0, FOUND))
        for shard in "123":
            self.hunt(command, *options, f"--shard={shard}/3", "-o", shard, status=(0, 1, 2))
        merged = self.json("merge", "1", "2", "3", "-o", "all", status=(0, FOUND))
        self.assertEqual(essence(merged), essence(whole))
        for failure in merged["failures"]:
            self.assertEqual(Path(failure["log"]).parent.name, "all")
            self.drec("replay", failure["log"], status=1)
