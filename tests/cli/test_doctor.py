"""drec doctor, on this machine and on ones that lack something."""

import os

from harness import DrecTest, after, restricted

REQUIRED = {"proc", "yama", "ptrace", "guest-memory", "seccomp", "rdtsc-trap", "record", "replay"}
WITHOUT_GDB = {"PATH": "/nonexistent"}  # It takes longer to start than all else does.


class Doctor(DrecTest):
    def checks(self, status=0, variables=None, **how):
        checkup = self.json("doctor", status=status, variables={**WITHOUT_GDB, **(variables or {})},
                            **how)
        self.assertEqual(checkup["works"], status == 0)
        for check in checkup["checks"]:
            self.assertTrue(check["finding"] and check["effect"], check)
        return {check["name"]: check for check in checkup["checks"]}

    def assert_lacks(self, check, pattern):
        self.assertFalse(check["ok"])
        self.assertRegex(f"{check['finding']}; {check['remedy']}", pattern)

    def test_a_machine_that_runs_these_tests_works(self):
        checks = self.checks(variables={"PATH": os.environ["PATH"]})
        self.assertEqual({name for name, check in checks.items() if check["required"]}, REQUIRED)
        self.assertRegex(checks["gdb"]["finding"], r"GNU gdb .*\d")
        self.assertRegex(checks["replay"]["finding"], r"\d+ events")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_filter_that_forbids_ptrace_is_named(self):
        checks = self.checks(wrapper=restricted("ptrace"), status=1)
        self.assert_lacks(checks["ptrace"], "not permitted; .*seccomp filter")
        self.assert_lacks(checks["write-tracking"], "not tried, for want of ptrace")
        self.assertEqual([checks[name]["tried"] for name in ("ptrace", "record")], [True, False])
        self.assertTrue(checks["yama"]["ok"])
        text = self.drec("doctor", wrapper=restricted("ptrace"), variables=WITHOUT_GDB, status=1)
        self.assertRegex(text.stdout, rb"(?s)\nFAILED +ptrace .*\ndrec cannot work here\n\Z")

    def test_each_other_need_is_really_tried(self):
        for name, wrapper, pattern in (("seccomp", restricted("seccomp"), "not permitted"),
                                       ("guest-memory", restricted("memfd_create"), "memfd_create"),
                                       ("guest-memory", after("ulimit -f 100"), "ulimit -f")):
            with self.subTest(wrapper):
                checks = self.checks(wrapper=wrapper, status=1)
                self.assertTrue(checks["ptrace"]["ok"])
                self.assert_lacks(checks[name], pattern)
                self.assertFalse(checks["replay"]["ok"])

    def test_a_misspelt_setting_is_not_blamed_on_the_machine(self):
        run = self.drec("doctor", variables={"DREC_DISABLE": "bogus"}, status=2)
        self.assert_says(run, 'DREC_DISABLE names "bogus"')

    def test_what_is_optional_has_a_remedy_and_does_not_fail(self):
        checks = self.checks(wrapper=restricted("userfaultfd", "process_vm_readv", "close_range"),
                             variables={"DREC_DISABLE": "debug-registers", "TMPDIR": "/absent"})
        self.assert_lacks(checks["write-tracking"], "allow userfaultfd")
        self.assert_lacks(checks["debug-registers"], "remove debug-registers from DREC_DISABLE")
        self.assert_lacks(checks["temporary-folder"], "TMPDIR")
        self.assert_lacks(checks["gdb"], "install")
