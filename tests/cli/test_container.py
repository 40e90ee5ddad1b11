"""Every command in a default container, and logs that cross its wall."""

import json
import os
import shutil

from gdb_harness import FAST, NO_SERVERS
from harness import DREC, GUESTS, LOG, PROGRAMS, DrecTest, restricted, shell

DEFAULT = ("container",)
WITHOUT_CPUID_FAULTING = ("container", "cpuid-faulting")


class Container(DrecTest):
    def setUp(self):
        """Its user may have no way into the build folder."""
        super().setUp()
        self.folder.chmod(0o777)
        for program in (DREC, PROGRAMS / "debugged_single", GUESTS / "generated_cpuid",
                        GUESTS / "condvar_queue", *GUESTS.glob("bare_*")):
            shutil.copy(program, self.folder)

    def inside(self, *words, rules=WITHOUT_CPUID_FAULTING, status=0):
        process = self.spawn([*restricted(*rules), "./drec", *words],
                             variables={**NO_SERVERS, "TMPDIR": str(self.folder)})
        return self.finish(process, status)

    def json_inside(self, command, *words, **how):
        return json.loads(self.inside(command, "--json", *words, **how).stdout)

    def test_a_log_replays_on_the_other_side(self):
        # glibc's threads try clone3, whose refusal no tracer sees.
        guest = shell("./condvar_queue | tail -1; ./bare_signals; ./bare_fork; ./generated_cpuid")
        outside = self.record(guest)
        self.log.chmod(0o644)
        for rules in DEFAULT, WITHOUT_CPUID_FAULTING:
            with self.subTest(rules):
                self.assertEqual(self.inside("replay", LOG, rules=rules).stdout, outside.stdout)
                recorded = self.inside("record", "-o", "inside.drec", *guest, rules=rules)
                self.assertEqual(self.drec("replay", "inside.drec").stdout, recorded.stdout)

    def test_the_commands_that_read_a_log(self):
        self.inside("record", "-o", LOG, "--verify", "--chaos", "./bare_crash", status=139)
        self.assertEqual(self.json_inside("verify", LOG)["verdict"], "faithful")
        self.assertEqual(self.json_inside("info", LOG)["signals"], 2)
        self.assertIn(b"mprotect(", self.inside("dump", LOG).stdout)
        self.assertEqual(self.json_inside("report", LOG)["location"]["function"], "store_to")
        self.assertIsNone(self.json_inside("diff", LOG, LOG)["first_difference"])

    def test_debug_goes_backwards(self):
        self.inside("record", "-o", LOG, "./debugged_single", status=range(256))
        run = self.inside("debug", LOG, "--at", "end", "--", *FAST, "-nx", "-batch",
                          "-ex", "handle all nostop", "-ex", "break main",
                          "-ex", "reverse-continue")
        self.assertRegex(run.stdout, rb"Breakpoint 1, main ")

    def test_debug_passes_a_cpuid_in_generated_code_that_it_cannot_trap(self):
        self.record(["./generated_cpuid"])
        self.log.chmod(0o644)
        run = self.inside("debug", LOG, "--", *FAST, "-nx", "-batch", "-ex", "continue")
        self.assertEqual((run.stdout + run.stderr).count(b"core "), 4, run)
        self.assertNotIn(b"diverged", run.stdout + run.stderr)

    def test_generated_code_gets_its_core_whatever_the_affinity_of_the_replay(self):
        cores = sorted(os.sched_getaffinity(0))
        self.record(["./generated_cpuid"], wrapper=["taskset", "-c", str(cores[-1])],
                    variables={"DREC_DISABLE": "cpuid-faulting"})
        self.drec("verify", LOG, wrapper=["taskset", "-c", str(cores[0])])

    def test_cc_and_hash(self):
        (self.folder / "main.c").write_text("int main(int count, char** words) { return count; }\n")
        self.inside("cc", "cc", "main.c", "-o", "main")
        self.assertIn("path", self.json_inside("hash", "--runs=2", "--steady", "./main")["covers"])

    def test_campaigns(self):
        (self.folder / "in").mkdir()
        (self.folder / "in/one").write_text("1")
        second_run_fails = shell("echo >>runs; test $(wc -l <runs) != 2")
        self.inside("hunt", "--runs=4", "-j1", "-o", "hunted", "--", *second_run_fails, status=1)
        self.assertEqual(self.json_inside("merge", "hunted", status=1)["failed_runs"], 1)
        explored = self.json_inside("explore", "--faults=errors", "--sandbox=in", "--",
                                    *shell("echo >file || kill -SEGV $$"), status=1)
        triaged = self.json_inside("triage", "in", "--", "./bare_crash", status=1)
        compared = self.json_inside("compare", "--old=echo {x}", "--new=echo 1", "--range=x=1..2",
                                    status=1)
        self.assertEqual(compared["different"], 1)
        for found in explored["failures"][0], triaged["buckets"][0]:
            self.drec("verify", found["log"])

    def test_the_doctor_finds_what_it_lacks(self):
        checkup = self.json_inside("doctor")
        absent = {check["name"] for check in checkup["checks"] if not check["ok"]}
        self.assertLessEqual({"cpuid-faulting", "write-tracking", "cache"}, absent)
        self.assertTrue(checkup["works"])
