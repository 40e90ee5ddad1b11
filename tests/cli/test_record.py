"""The options and statuses of record."""

import os
import signal
import stat

from harness import (LOG, PROGRAMS, DrecTest, after, guest_part, needs_rdrand, python, read_until,
                     shell, state_of, wait_until)


class Record(DrecTest):
    def test_the_status_and_both_outputs_are_the_guests(self):
        recorded = self.record(shell("read line; echo $line $$; echo bad >&2; exit 7"),
                               feed=b"input\n", status=7)
        self.assertRegex(recorded.stdout, rb"\Ainput \d+\n\Z")
        self.assertEqual(guest_part(recorded.stderr), b"bad\n")
        self.assert_replays(recorded)

    def test_death_by_a_signal_is_128_plus_its_number(self):
        recorded = self.record(shell("kill -TERM $$"), status=128 + signal.SIGTERM)
        self.assert_says(recorded, "killed by SIGTERM")
        self.assert_replays(recorded)

    def test_an_unfinished_line_on_stderr_replays_alike(self):
        recorded = self.record(shell("printf unfinished >&2"))
        self.assertTrue(recorded.stderr.startswith(b"unfinished"))
        self.assert_replays(recorded)
        self.assertEqual(self.drec("replay", "--quiet").stderr, b"unfinished")

    def test_the_default_log_takes_the_first_free_number(self):
        for _ in range(3):
            self.drec("record", "/bin/true")
        first, second, third = sorted(self.folder.iterdir())
        self.assertRegex(first.name, r"\Atrue\.\d\.drec\Z")
        second.unlink()
        self.assert_says(self.drec("record", "true"), rf"drec replay \S*{second.name}\n\Z")
        self.assertEqual(sorted(self.folder.iterdir()), [first, second, third])

    def test_only_the_owner_can_read_a_new_or_replaced_log(self):
        for _ in range(2):
            self.record(["true"], wrapper=after("umask 0"))
            self.assertEqual(stat.S_IMODE(self.log.stat().st_mode), 0o600)
            self.log.chmod(0o666)

    def test_a_time_out_leaves_a_whole_log(self):
        for name, code in ("asleep", "exec sleep 600"), ("busy", "while :; do :; done"):
            with self.subTest(name):
                recorded = self.record(shell(f"echo $$; {code}"), "--timeout", "1s", "--quiet",
                                       status=124)
                self.assert_says(recorded, "timed out")
                self.assert_replays(recorded)
                self.assertEqual(self.json("info", LOG)["exit_status"], 124)

    def test_keep_on_failure_removes_only_the_log_of_a_success(self):
        self.record(["true"], "--keep", "always")
        self.assertTrue(self.log.exists())
        self.assertNotIn(b"replay", self.record(["true"], "--keep", "on-failure").stderr)
        self.assertFalse(self.log.exists())
        self.assert_replays(self.record(["false"], "--keep", "on-failure", status=1))

    def test_keep_on_failure_removes_nothing_but_its_own_file(self):
        self.log.symlink_to(os.devnull)
        self.record(["true"], "--keep", "on-failure")
        self.assertTrue(self.log.is_symlink())

        self.log.unlink()
        (self.folder / "result").write_text("the guest's")
        self.record(["mv", "result", LOG], "--keep", "on-failure")
        self.assertEqual(self.log.read_text(), "the guest's")

    def test_verify_keeps_the_guests_status_and_prints_its_output_once(self):
        recorded = self.record(shell("echo once; exit 3"), "--verify", status=3)
        self.assertEqual(recorded.stdout, b"once\n")
        self.assert_says(recorded, "faithful")

    @needs_rdrand
    def test_a_log_that_diverges_fails_verify_and_is_kept(self):
        recorded = self.record([PROGRAMS / "diverge"], "--verify", "--keep", "on-failure",
                               status=125)
        self.assert_says(recorded, "diverged at event")
        self.assertTrue(self.log.exists())

    def test_any_path_replays_what_any_path_recorded(self):
        copy = ["dd", "if=/dev/urandom", "bs=1", "count=2000", "status=none"]
        for recording in [], ["--no-fast-path"]:
            with self.subTest(recording):
                recorded = self.record(copy, *recording)
                self.assertEqual(self.json("info", LOG)["fast_path_events"] > 0, not recording)
                self.assert_replays(recorded)
                self.assertEqual(self.drec("replay", "--no-fast-path").stdout, recorded.stdout)
                self.assertEqual(self.json("verify", "--no-fast-path")["verdict"], "faithful")

    def test_drop_env_removes_exactly_the_named_variables(self):
        wrapper = ["env", "-i", "KEY=1", "KEYS=2", "TOKEN=3", "OTHER=KEY=4"]
        recorded = self.record(["/usr/bin/env"], "--drop-env", "KEY", "--drop-env=TOKEN",
                               "--drop-env", "ABSENT", wrapper=wrapper)
        self.assertEqual(recorded.stdout, b"KEYS=2\nOTHER=KEY=4\n")

    def test_closed_descriptors_stay_closed_for_the_guest(self):
        for number in range(3):
            with self.subTest(number):
                self.record(["test", "-e", f"/proc/self/fd/{number}"])
                self.record(["test", "-e", f"/proc/self/fd/{number}"],
                            wrapper=after(f"exec {number}>&-"), status=1)
                self.drec("verify", LOG)

    def test_messages_that_cannot_be_written_do_not_change_the_status(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as closed_pipe:
            self.record(shell("exit 7"), stderr=closed_pipe, status=7)
        with open(self.folder / "messages", "ab") as past_the_limit:
            past_the_limit.truncate(1 << 30)
            self.record(shell("exit 7"), stderr=past_the_limit, wrapper=after("ulimit -f 65536"),
                        status=7)

    def test_a_warning_survives_quiet_and_stays_in_the_log(self):
        recorded = self.record(["perl", "-e", "syscall(999)"], "--quiet")
        self.assert_says(recorded, r"\Adrec: warning: .*999.*\n\Z")
        [warning] = self.json("info", LOG)["warnings"]
        self.assertIn(warning, recorded.stderr.decode())
        self.assertIn(warning, self.drec("info", LOG).stdout.decode())

    def test_a_splice_to_stdout_may_have_to_wait_for_its_bytes(self):
        guest = python("import os; print(os.getpid()); os.splice(0, 1, 100); print('done')")
        process = self.start("record", "-o", LOG, "--", *guest)
        first_line = read_until(process.stdout.fileno(), b"\n")
        wait_until(lambda: state_of(int(first_line)) == "S")
        self.assertEqual(self.finish(process, 0, feed=b"late\n").stdout, b"late\ndone\n")
        self.assertEqual(self.drec("replay", LOG).stdout, first_line + b"late\ndone\n")
