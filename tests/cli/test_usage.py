"""Help, usage errors, and how the words of a command line are read."""

import json
import os
import subprocess

from harness import LOG, DrecTest

USAGE_STATUS = {"record": 125, "replay": 125, "verify": 2, "info": 2, "dump": 2, "diff": 2,
                "hash": 2, "explore": 2, "cc": 125, "report": 2, "debug": 125,
                "triage": 2, "compare": 2, "merge": 2, "doctor": 2}


class Usage(DrecTest):
    def test_version(self):
        self.assertRegex(self.drec("--version").stdout, rb"\Adrec \d+\.\d+\.\d+\n\Z")

    def test_every_help_ends_with_an_example(self):
        overview = self.drec("--help").stdout.decode()
        self.assertRegex(overview, r"Example:\n  drec .*\n\Z")
        for command in USAGE_STATUS:
            with self.subTest(command):
                self.assertIn(f"\n  {command} ", overview)
                self.assertRegex(self.drec(command, "--help").stdout.decode(),
                                 rf"Example:\n  drec {command} .*\n\Z")

    def test_help_is_also_a_word(self):
        for words in [], ["record"]:
            self.assertEqual(self.drec("help", *words).stdout, self.drec(*words, "--help").stdout)

    def test_a_missing_or_unknown_command_points_to_the_help(self):
        for words in [], ["rewind"], ["--quiet"], ["--loud", "info"]:
            with self.subTest(words):
                self.assert_says(self.drec(*words, status=2), "see drec --help")

    def test_an_unknown_option_has_the_status_of_its_command(self):
        for command, status in USAGE_STATUS.items():
            with self.subTest(command):
                run = self.drec(command, "--loud", "true", status=status)
                self.assert_says(run, f"--loud.*see drec {command} --help")
                self.assertEqual(run.stdout, b"")

    def test_record_needs_a_command_and_values_for_its_options(self):
        for words in [], ["--"], ["--verify"], ["-o"], ["--timeout=", "5", "true"]:
            with self.subTest(words):
                self.assert_says(self.drec("record", *words, status=125), "--help")

    def test_only_one_log_is_read(self):
        self.assert_says(self.drec("info", "a.drec", "b.drec", status=2), "b.drec")

    def test_bad_values_are_refused_by_name(self):
        bad = {
            "--timeout": ["", "0", "-1", "+1", "1x", "s", ".", "1.2.3", "1e3", "nan", "1 s", "1S",
                          "876001h", "18446744073709551616"],
            "--max-size": ["", "0", "-1", "M", "1Q", "1MiBs", "0x10", "8388608T", "16777217T"],
            "--linger": ["", "-1", "s", "never", "Forever", "876001h"],
            "--keep": ["never"],
            "--drop-env": ["", "A=B"],
            "-o": [""],
        }
        for option, values in bad.items():
            for value in values:
                with self.subTest(option=option, value=value):
                    run = self.drec("record", option, value, "true", status=125)
                    self.assert_says(run, f"{option}: .* is not ")
        self.assertEqual(os.listdir(self.folder), [])
        for words in (["--pid", "0"], ["--pid", "4294967297"], ["--from", "0"], ["--to", "-1"],
                      ["--from", "2", "--to", "1"]):
            with self.subTest(words):
                self.assert_says(self.drec("dump", *words, LOG, status=2), words[0])

    def test_good_values_are_taken_in_both_spellings(self):
        for duration, size in [("30", "100000000"), ("30s", "64M"), ("2m", "2GiB"),
                               ("30000ms", "100MB"), ("1.5h", "0.5g")]:
            with self.subTest(duration=duration, size=size):
                self.record(["true"], "--timeout", duration, f"--max-size={size}")
                self.record(["true"], f"--timeout={duration}", "--max-size", size)

    def test_linger_may_be_zero_or_forever(self):
        for patience in "0", "0s", "500ms", "forever":
            with self.subTest(patience):
                self.record(["true"], "--linger", patience)

    def test_all_after_the_first_plain_word_belongs_to_the_guest(self):
        words = ["--help", "-o", "x", "--", "--quiet", "[a,b]", "++", "", "replay"]
        for separator in [], ["--"]:
            with self.subTest(separator):
                run = self.drec("record", "-o", LOG, *separator, "printf", "<%s>", *words)
                self.assertEqual(run.stdout.decode(), "".join(f"<{word}>" for word in words))

    def test_quiet_works_before_and_after_the_command(self):
        for command, *rest in ["record", "true"], ["replay"], ["verify"], ["info"], ["dump"]:
            with self.subTest(command):
                self.assertNotEqual(self.drec(command, *rest).stderr, b"")
                self.assertEqual(self.drec("--quiet", command, *rest).stderr, b"")
                self.assertEqual(self.drec(command, "--quiet", *rest).stderr, b"")

    def test_quiet_keeps_errors(self):
        self.assert_says(self.drec("--quiet", "info", "absent.drec", status=2), "absent.drec")

    def test_with_json_an_error_is_one_object(self):
        for command in "verify", "info", "dump":
            for words in ["absent.drec"], ["--loud"], []:
                with self.subTest(command=command, words=words):
                    run = self.drec(command, *words, "--json", status=2)
                    answer = json.loads(run.stdout)
                    self.assertEqual(list(answer), ["error", "kind"])
                    if words == ["--loud"]:
                        self.assertEqual(answer["kind"], "invalid-argument")
                    self.assertEqual(run.stderr.decode(), f"drec: {answer['error']}\n")

    def test_the_default_log_is_the_newest_one_here(self):
        self.assert_says(self.drec("replay", status=125), r"no \*\.drec")
        for age, name in enumerate(["m.drec", "a.drec", "z.drec"]):
            self.drec("record", "-o", name, "echo", name)
            os.utime(self.folder / name, (1000 - age, 1000 - age))
        (self.folder / "folder.drec").mkdir()
        (self.folder / "other.txt").touch()
        self.assertEqual(self.drec("replay").stdout, b"m.drec\n")
        self.assertEqual(self.json("verify")["log"], "m.drec")
        self.assertEqual(self.json("info")["log"], "m.drec")
        self.assert_says(self.drec("dump"), "m.drec")

    def test_the_suggested_command_works_in_a_shell_whatever_the_name(self):
        for name in (b"plain.drec", b"-dash", b"it's $(a) b", "café".encode(),
                     b"a\nb\x1b[2J\\'\xff1", b"\xc2\x9b\xe2\x80\xae\xc0\xaf"):
            with self.subTest(name):
                run = self.drec("record", "-o", name, "echo", "again")
                self.assert_says(run, "\\A[ -~é\n]*\\Z")
                suggestion = run.stderr.splitlines()[-1].removeprefix(b"drec: next: ")
                again = subprocess.run(["bash", "-c", suggestion], cwd=self.folder, timeout=60,
                                       capture_output=True, check=True)
                self.assertEqual(again.stdout, b"again\n")
