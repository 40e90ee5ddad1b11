"""drec diff."""

import itertools

from harness import python, shell
from hashed_programs import COMPILERS, KINDS, HashedTest, line_marked

NOISY = """
import os, tempfile, time
kept = [bytearray(size) for size in range(0, 3000000, 100000)]
with tempfile.NamedTemporaryFile() as file, open(f"/proc/{os.getpid()}/comm"):
    print(os.getpid(), hex(id(kept)), time.time_ns(), time.time(), file.name)
print(time.strftime("%T"))
if (child := os.fork()) == 0:
    os._exit(0)
os.kill(child, 0)
os.wait()
"""


class DiffTest(HashedTest):
    def record_both(self, command, feeds=(b"0", b"1"), statuses=(0, 0)):
        for log, feed, status in zip("ab", feeds, statuses):
            self.drec("record", "-o", log, "--", *command, feed=feed, status=status)

    def difference(self):
        return self.json("diff", "a", "b", status=1)["first_difference"]


class Events(DiffTest):
    def test_addresses_pids_times_and_temporary_names_are_no_difference(self):
        for command in python(NOISY), shell("echo $$ | cat; ls / | wc -l"):
            with self.subTest(command=command):
                self.record_both(command, feeds=(b"", b""))
                self.assertIsNone(self.json("diff", "a", "b")["first_difference"])

    def test_what_was_forgiven_is_said_and_can_be_shown(self):
        self.record_both(shell("echo $$"))
        self.assertEqual(self.json("diff", "a", "b")["forgiven"], 1)
        self.assert_says(self.drec("diff", "a", "b"), "--strict")
        self.drec("diff", "--strict", "a", "b", status=1)

    def test_a_number_that_only_looks_like_an_address_is_a_difference_and_is_shown(self):
        for numbers in ("500000000001", "734567890123"), ("0x4a5b6c7d8e9f", "0x6fffaaaa0000"):
            self.record_both(["sort"], feeds=[f"a\ntotal {each}\n".encode() for each in numbers])
            difference = self.difference()
            for side, number in zip("ab", numbers):
                self.assertIn(f'with "total {number}', difference[side])

    def test_crashes_at_two_places_differ(self):
        program = self.build("two_crashes.c", kind=None)
        self.record_both([program], statuses=(139, 139))
        difference = self.difference()
        self.assertEqual(difference["kind"], "crash")
        self.assertEqual([difference[key][0]["line"] for key in ("stack", "stack_b")],
                         [line_marked("two_crashes.c", mark) for mark in ("zero", "one")])

    def test_another_program_is_a_cause(self):
        for log, level in ("a", "-O0"), ("b", "-O2"):
            self.drec("record", "-o", log, self.build("letters.c", level), "ab")
        self.assertEqual(self.difference()["inputs"][0]["kind"], "file")

    def test_other_bytes_in_a_file_are_one_and_come_with_their_cause(self):
        self.record_both(["dd", "status=none", "of=/dev/null"])
        difference = self.difference()
        self.assertEqual(difference["kind"], "output")
        for log in "ab":
            event = str(difference[f"event_{log}"])
            dumped = self.json("dump", log, "--from", event, "--to", event)
            self.assertEqual(dumped["name"], "write")
        self.assertIn("libc", difference["stack"][0]["module"])
        self.assertEqual(difference["stack"], difference["stack_b"])
        self.assertEqual(difference["inputs"][0]["kind"], "data")

    def test_the_process_that_began_it_is_named(self):
        self.record_both(shell("tr 0 x | cat && grep -q y /dev/null"), statuses=(1, 1))
        pid = self.difference()["pid_a"]
        commands = {each["pid"]: each["command"] for each in self.json("info", "a")["process_tree"]}
        self.assertEqual(commands[pid][0], "tr")

    def test_other_calls_and_arguments_are_told_apart(self):
        for script, kind in ("[ $x = 0 ] && cd /; :", "event"), ("[ -e $x ]; :", "arguments"):
            self.record_both(shell(f"read x; {script}"))
            self.assertEqual(self.difference()["kind"], kind)

    def test_the_environment_is_a_cause_and_users_text_stays_text(self):
        self.drec("record", "-o", "a", *shell("echo $X"), variables={"X": "\x1b[2J"})
        self.drec("record", "-o", "b", *shell("echo $X"), variables={"X": "b"})
        text = self.drec("diff", "a", "b", status=1).stdout
        self.assertRegex(text, rb"the environment\n +a: X=.*\n +b: X=b")
        self.assertNotIn(b"\x1b", text)

    def test_a_cut_off_log_is_compared_as_far_as_it_goes(self):
        self.record_both(shell("echo one; sleep 0.5; echo two"))
        whole = (self.folder / "b").read_bytes()
        (self.folder / "b").write_bytes(whole[:-4000])
        self.assertIn("b: ", self.json("diff", "a", "b")["truncation"])

    def test_bad_input_is_named(self):
        self.record_both(["true"])
        (self.folder / "junk").write_text("junk")
        for words, complaint in [(["a"], "two logs"), (["a", "absent"], "absent"),
                                 (["junk", "a"], "junk")]:
            self.assert_says(self.drec("diff", *words, status=2), complaint)


class Blocks(DiffTest):
    def assert_parts_at_the_branch(self, kind="path"):
        difference = self.difference()
        self.assertEqual(difference["kind"], kind)
        lines = [difference[key][0]["line"] for key in ("branch", "stack", "stack_b")]
        marks = "branch", "zero", "one"
        self.assertEqual(lines, [line_marked("decide.c", mark) for mark in marks])
        self.assertEqual(difference["inputs"][0]["kind"], "data")
        return difference

    def test_the_first_block_that_differs_is_found_among_millions(self):
        variants = [["-O2"], ["-O0", "-fPIC"], ["-O2", "-static"], ["-O1"]]
        for (compiler, kind), flags in zip(itertools.product(COMPILERS, KINDS), variants):
            with self.subTest(compiler=compiler, kind=kind):
                program = self.build("decide.c", *flags, compiler=compiler, kind=kind)
                self.record_both([program, "byte", "main", "3000000"])
                program.unlink()
                self.assert_parts_at_the_branch(kind)

    def test_it_is_found_in_a_child(self):
        self.record_both([self.build("decide.c"), "byte", "child"])
        difference = self.assert_parts_at_the_branch()
        self.assertEqual(difference["pid_a"], self.json("info", "a")["process_tree"][1]["pid"])

    def test_it_is_found_in_a_thread_that_is_preempted_on_its_way(self):
        self.record_both([self.build("decide.c"), "byte", "thread", "20000000"])
        self.assertGreater(self.json("info", "a")["positions"], 1)
        difference = self.assert_parts_at_the_branch()
        self.assertNotEqual(difference["tid_a"], difference["pid_a"])

    def test_a_crash_on_the_common_path_is_shown_where_it_is(self):
        self.record_both([self.build("decide.c"), "byte", "crash"], statuses=(0, 139))
        stack = self.difference()["stack_b"]
        self.assertEqual(stack[0]["line"], line_marked("decide.c", "crash"))

    def test_the_same_path_on_other_input_is_no_difference(self):
        self.record_both([self.build("decide.c"), "byte", "thread"], feeds=(b"0", b"2"))
        self.assertEqual(self.drec("diff", "a", "b").stdout, b"no difference that matters\n")
