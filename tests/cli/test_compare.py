"""drec compare."""

import ctypes
import itertools
import json
import os
import shutil
import signal
from pathlib import Path

from harness import PROGRAMS, DrecTest, wait_until

CUBE = Path(__file__).resolve().parents[2] / "examples" / "cluster" / "cube.c"
CUBES = ["--old", "./narrow {x} {y}", "--new", "./wide {x} {y}"]
ECHOES = ["--old", "echo {x}", "--new", "echo 2"]


def cubes_differ(x, y):
    return (ctypes.c_int32(x**3).value > y * 10**6) != (x**3 > y * 10**6)


def points_in(box):
    return itertools.product(*(range(low, high + 1) for low, high in box.values()))


def gist(result):
    """Without the names of logs, and the pids in them."""
    examples = [(each["index"], each["input"], each["first_difference"]["kind"])
                for each in result["examples"]]
    return {**result, "examples": examples, "folder": None}


class CompareTest(DrecTest):
    def build_cubes(self):
        for name, *flags in ["narrow"], ["wide", "-DWIDE"]:
            self.finish(self.spawn(["cc", "-O1", "-g", "-o", name, CUBE, *flags]), 0)

    def compare(self, *words, status=1):
        return self.json("compare", *words, status=status)

    def write(self, name, contents):
        path = self.folder / os.fsdecode(name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents)
        return path

    def assert_verified(self, example):
        for side in "old", "new":
            self.assertEqual(self.json("verify", example[side]["log"])["verdict"], "faithful")


class Ranges(CompareTest):
    def test_an_overflow_is_counted_as_python_counts_it(self):
        self.build_cubes()
        space = {"x": (1284, 1303), "y": (-2147, -2143)}
        result = self.compare(*CUBES, "--range", "x=1284..1303", "y=-2147..-2143")
        expected = [point for point in points_in(space) if cubes_differ(*point)]
        self.assertEqual(sorted(point for box in result["ranges"] for point in points_in(box)),
                         expected)
        self.assertEqual([result[key] for key in ("total", "different", "exact")],
                         [100, len(expected), True])
        self.assertIsNone(result["confidence_interval"])
        self.assertEqual(len(result["examples"]), len(result["ranges"]))
        for example, box in zip(result["examples"], result["ranges"]):
            self.assertIn(tuple(example["input"].values()), points_in(box))
            self.assertEqual(example["first_difference"]["kind"], "output")
            self.assert_verified(example)

    def test_the_text_gives_readable_ranges_and_the_next_command(self):
        self.build_cubes()
        run = self.drec("compare", *CUBES, "--range=x=1289..1293", "--range=y=10..10", status=1)
        self.assertRegex(run.stdout.decode(),
                         r'(?s)old: status 0, stdout "not above\\n".*event \d+: write.*\n'
                         r"  x in \[1291, 1293\], y = 10\nexactly 3 of 5 inputs differ \(60%\)\n\Z")
        suggestion = run.stderr.splitlines()[-1].removeprefix(b"drec: next: ")
        suggested = self.finish(self.spawn(["sh", "-c", suggestion]), 1)
        self.assertIn(b"first difference", suggested.stdout)

    def test_samples_give_an_interval_and_the_very_borders(self):
        words = ["--old", "test {x} -gt 1234", "--new", "test {x} -gt 700000000",
                 "--range", "x=-1000000000..1000000000", "--samples", "40", "-o", "out"]
        result = self.compare(*words)
        self.assertEqual(result["ranges"], [{"x": [1235, 700000000]}])
        self.assertFalse(result["exact"])
        low, high = result["confidence_interval"]
        self.assertTrue(0 < low < 700000000 - 1234 < high < result["total"])
        self.assertEqual(result["examples"][0]["differs_in"], "status")
        text = self.drec("compare", *words, status=1).stdout
        self.assertIn(b"95% confidence interval", text)
        self.assertNotIn(b"exact", text)

    def test_the_logs_have_a_bound_that_is_stated(self):
        run = self.drec("compare", *ECHOES, "--range=x=0..4", "--examples=1", status=1)
        self.assert_says(run, "first 1 of 2")
        self.assertEqual(len(list(self.folder.glob("drec-compare.1/*.drec"))), 2)

    def test_commands_are_split_as_by_a_shell_and_nothing_is_expanded(self):
        line = r"""printf <%s> a\ {x} 'b "c' "d\"\e'" '' $HOME;* {y} {x}{x}"""
        result = self.compare("--old", line, "--new", "true", "--range", "x=-1..-1")
        self.assertEqual(self.drec("replay", result["examples"][0]["old"]["log"]).stdout,
                         rb"""<a -1><b "c><d"\e'><><$HOME;*><{y}><-1-1>""")


class Noise(CompareTest):
    def compare_twins(self, what, *options, **how):
        for name in "old", "the_new_program":
            shutil.copy(PROGRAMS / "show_self", self.folder / name)
        return self.compare("--old", f"./old {what} {{x}}", "--new",
                            f"./the_new_program {what} {{x}}", "--range", "x=1..3", *options, **how)

    def test_clocks_and_random_bytes_are_held_equal(self):
        result = self.compare_twins("steady", "--strict", status=0)
        self.assertEqual([result["different"], result["exact"], result["folder"]], [0, True, None])
        self.assertEqual(list(self.folder.glob("drec-*")), [])

    def test_pids_addresses_and_own_names_are_forgiven_unless_strict(self):
        for what in "pid", "address", "path", "message":
            with self.subTest(what):
                result = self.compare_twins(what, status=0)
                self.assertEqual([result["forgiven"], result["exact"]], [3, True])
        self.assertEqual(self.compare_twins("path", "--strict")["different"], 3)
        self.compare_twins("message", "--strict", "--ignore-stderr", status=0)

    def test_a_result_that_looks_like_the_name_of_its_program_counts(self):
        self.assertEqual(self.compare_twins("word")["different"], 3)

    def test_the_first_difference_of_two_scripts_is_not_their_names(self):
        self.write("old.sh", b"echo same; echo $1")
        self.write("new.sh", b"echo same; echo -$1")
        result = self.compare("--old=sh old.sh {x}", "--new=sh new.sh {x}", "--range=x=7..7")
        self.assertRegex(result["examples"][0]["first_difference"]["b"], r'write.*"-7\\n"')

    def test_a_result_that_happens_to_be_the_pid_counts(self):
        self.write("script", b"[ -e $1 ] || echo $$ >$1; read first <$1; echo $first")
        result = self.compare("--old=sh script a{x}", "--new=sh script b{x}", "--range=x=1..1")
        self.assertEqual([result["different"], result["exact"]], [1, True])

    def test_a_program_that_varies_by_itself_is_no_difference(self):
        result = self.compare_twins("runs", status=2)
        self.assertEqual([result["different"], result["exact"]], [0, False])
        self.assertEqual([result["unstable"], result["first_unstable"]], [3, {"x": 1}])

    def test_differences_that_were_taken_on_trust_are_checked_once_one_input_varies(self):
        program = f"{PROGRAMS / 'show_self'}"
        for number in range(40):
            self.write(f"in/{number:02}", b"runs" if number > 16 else b"steady")
        result = self.compare("--old", f"xargs {program}", "--new", "true", "--inputs", "in",
                              "--examples", "0", "-j1")
        self.assertEqual([result["different"], result["unstable"]], [17, 23])

    def test_one_time_out_is_a_difference_and_two_decide_nothing(self):
        result = self.compare("--old", "sleep {x}00", "--new", "sleep 100", "--range", "x=0..1",
                              "--timeout", "700ms")
        self.assertEqual([result["ranges"], result["first_timed_out"], result["exact"]],
                         [[{"x": [0, 0]}], {"x": 1}, False])
        self.assertTrue(result["examples"][0]["new"]["timed_out"])


class Files(CompareTest):
    def test_a_file_is_stdin_or_a_path_and_any_name_stays_text(self):
        names = [b"in/-a b", b"in/it's \"$(x)\" @@", b"in/sub/new\nline\x1b[2J", b"in/z\xff"]
        for name in names:
            self.write(name, b"<script>\x1b\xff")
        self.write("in/alike", b"123")
        words = ["--old", "cat @@", "--new", "tr a-z A-Z", "--inputs", "in", "-o", "in/out"]
        result = self.compare(*words)
        self.assertEqual([(self.folder / path).resolve() for path in result["inputs"]],
                         [(self.folder / os.fsdecode(name)).resolve() for name in names])
        self.assertEqual([result["total"], result["ranges"]], [5, []])
        self.assertEqual(result["examples"][0]["new"]["excerpt"], "<SCRIPT>\x1b\ufffd")
        self.assert_verified(result["examples"][3])
        text = self.drec("compare", *words, status=1).stdout.decode("ascii")
        self.assertRegex(text, r"\A[ -~\n]*\Z")
        self.assertIn(r"$'in/z\xff'", text)

    def test_a_command_that_changes_its_input_is_stopped_at_the_first(self):
        files = [self.write(f"in/{name}", b"text") for name in "ab"]
        run = self.drec("compare", "--old=rm @@", "--new=rm @@", "--inputs=in", "-j1", status=2)
        self.assert_says(run, "in/a has changed while the old command ran")
        self.assertTrue(files[1].exists())

    def test_files_that_cannot_serve_are_named_and_skipped(self):
        self.write("in/good", b"")
        os.truncate(self.write("in/huge", b""), 1 << 40)
        os.mkfifo(self.folder / "in/pipe")
        (self.folder / "in/lost").symlink_to("nowhere")
        run = self.drec("compare", "--old=cat", "--new=cat", "--inputs=in", "--json")
        self.assert_says(run, "(?s)in/huge is too large.*in/lost: No such.*in/pipe is no regular")
        result = json.loads(run.stdout)
        self.assertEqual([result["total"], result["skipped_files"]], [1, 3])


class BadInput(CompareTest):
    def test_each_mistake_is_named_and_leaves_nothing_behind(self):
        (self.folder / "empty").mkdir()
        self.write("script", b"#!/no/such/interpreter\n").chmod(0o755)
        one = ["--range", "x=1..1"]
        for words, message in [
            ([*ECHOES, "--range", "x=5..1"], r"reversed; write x=1\.\.5"),
            ([*ECHOES, "--range", "x=0..9223372036854775808"], "overflows"),
            ([*ECHOES, "--range", f"x={-2**63}..{2**63 - 1}"], "overflows"),
            ([*CUBES, "--range", f"x=0..{2**32}", f"y=0..{2**32}"], "overflows.*range of y"),
            *(([*ECHOES, "--range", text], "is not a range")
              for text in ["x", "x=1", "x=1..", "x=1...3", "x=a..b", "1..2", "x=1..2.5"]),
            ([*ECHOES, "--range", "x y=1..2"], "cannot name a range"),
            ([*ECHOES, *one, *one], "two ranges for x"),
            ([*ECHOES, *one, "y=1..2"], "neither command uses y"),
            ([*ECHOES, *one, "--inputs", "empty"], "either --range or --inputs"),
            ([*ECHOES, *one, "--samples", "0"], "--samples"),
            ([*ECHOES, *one, "--shard", "3/2"], "--shard"),
            ([*ECHOES, "--inputs", "empty"], "no inputs in empty"),
            ([*ECHOES, "--inputs", "absent"], "absent: No such"),
            (["--old", "echo {x}", *one], "--new"),
            (["--old", "echo '{x}", "--new", "true", *one], "quote is not closed"),
            (["--old", "echo {x}", "--new", " ", *one], "not a command"),
            (["--old", "echo {x}", "--new", "./absent", *one], "absent: command not found"),
            (["--old", "echo {x}", "--new", "./script", *one], "new command.*interpreter"),
        ]:
            with self.subTest(words):
                self.assert_says(self.drec("compare", *words, status=2), message)
        self.assertEqual(sorted(os.listdir(self.folder)), ["empty", "script"])

    def test_a_placeholder_without_a_range_is_named(self):
        run = self.drec("compare", "--old=true {x} --y={y}", "--new=true", "--range=x=1..1")
        self.assert_says(run, "no input gives {y} a value")

    def test_a_program_that_lacks_a_library_is_no_difference(self):
        for words in (["-shared", "-o", "libgone.so", "-xc", "/dev/null"],
                      ["-o", "program", CUBE, "-L.", "-Wl,--no-as-needed", "-lgone"]):
            self.finish(self.spawn(["cc", *words]), 0)
        run = self.drec("compare", "--old=./program {x}", "--new=true", "--range=x=1..9", status=2)
        self.assert_says(run, "old command does not start.*libgone")


class GoingOn(CompareTest):
    def test_ctrl_c_loses_no_finished_work(self):
        self.write("script", b"echo $1 >>seen; [ $1 != 3 -o -e go ] || exec sleep 60; exit $1")
        words = ["compare", "--old", "sh script {x}", "--new", "true", "--range", "x=0..5", "-j1",
                 "--timeout=60", "--examples=0", "--json"]
        seen = self.folder / "seen"
        process = self.start(*words)
        wait_until(lambda: seen.exists() and "3" in seen.read_text())
        os.killpg(process.pid, signal.SIGINT)
        run = self.finish(process, 1)
        self.assert_says(run, "interrupted.* -o drec-compare.1")
        self.assertEqual([json.loads(run.stdout)[key] for key in ("tried", "exact", "interrupted")],
                         [3, False, True])

        seen.rename(self.folder / "go")
        result = json.loads(self.drec(*words, "-o", "drec-compare.1", status=1).stdout)
        self.assertEqual([result["ranges"], result["exact"]], [[{"x": [1, 5]}], True])
        self.assertEqual(set(seen.read_text().split()), {"3", "4", "5"})

    def test_results_from_before_a_change_are_neither_used_nor_lost(self):
        words = ["compare", "--old", "sh script {x}", "--new", "true", "--range=x=1..2",
                 "-o", "out"]
        self.write("script", b"exit 0")
        self.drec(*words)
        self.write("script", b"exit 1")
        self.assert_says(self.drec(*words, status=2), "out holds results for other")
        self.write("script", b"exit 0")
        self.assert_says(self.drec(*words), "results of 2 inputs")

    def test_a_change_of_a_program_behind_a_shell_is_noticed(self):
        words = ["compare", "--old", "sh -c 'exec ./old {x}'", "--new=true", "--range=x=1..1",
                 "-o", "out"]
        shutil.copy("/bin/true", self.folder / "old")
        self.drec(*words)
        shutil.copy("/bin/false", self.folder / "old")
        self.assert_says(self.drec(*words, status=2), "out holds results for other")

    def test_a_log_that_was_removed_is_recorded_again(self):
        words = [*ECHOES, "--range=x=1..1", "-o", "out"]
        (self.folder / self.compare(*words)["examples"][0]["new"]["log"]).unlink()
        self.assert_verified(self.compare(*words)["examples"][0])


class Merging(CompareTest):
    def run_shards(self, words, name, count=3):
        folders = [f"{name}.{number}" for number in range(1, count + 1)]
        for number, folder in enumerate(folders, 1):
            self.compare(*words, "--shard", f"{number}/{count}", "-o", folder, status=[0, 1])
        return folders

    def test_three_shards_merged_equal_one_whole_run(self):
        self.build_cubes()
        for number in range(7):
            self.write(f"in/{number}", b"a" * (number % 3))
        for name, words in {
            "ranges": [*CUBES, "--range", "x=1288..1295", "y=-2146..-2142"],
            "few": [*ECHOES, "--range", "x=1..2"],
            "samples": ["--old", "test {x} -gt 500", "--new", "true", "--range", "x=0..999",
                        "--samples", "20"],
            "files": ["--old", "cat", "--new", "true", "--inputs", "in", "--examples", "2"],
        }.items():
            with self.subTest(name):
                folders = self.run_shards(words, name)
                merged = self.json("merge", *reversed(folders), "-o", name, status=1)
                self.assertEqual(gist(merged), gist(self.compare(*words)))
                for folder in folders:
                    shutil.rmtree(self.folder / folder)
                self.assert_verified(merged["examples"][-1])

    def test_a_missing_repeated_unfinished_or_foreign_shard_is_named(self):
        words = ["--old", "echo {x}", "--new", "echo {x}", "--range"]
        a, b, c = self.run_shards([*words, "x=1..3"], "own")
        self.run_shards([*words, "x=1..3"], "half", count=2)
        self.run_shards([*words, "x=2..4"], "other")
        shutil.copytree(self.folder / b, self.folder / "cut")
        ledger = self.folder / "cut" / "drec.ledger"
        os.truncate(ledger, ledger.stat().st_size - 1)
        self.write("junk/drec.ledger", b"junk")
        for folders, message in [
            ([], "name the folders"),
            ([a, c], "shard 2/3 is missing"),
            ([b], "shards 1/3, 3/3 are missing"),
            ([a, b, c, "cut"], "shard 2/3 is repeated, in own.2 and in cut"),
            ([a, "cut", c], "shard 2/3 in cut is unfinished"),
            (["other.1", b, c], "other.1 is a foreign shard: it ran with another"),
            ([a, "half.2", c], "half.2 is a foreign shard: it is shard 2/2"),
            ([a, b, "."], r"\. is not a shard"),
            ([a, b, "absent"], "absent: No such"),
            ([a, b, "junk"], "junk/drec.ledger is damaged"),
        ]:
            with self.subTest(folders):
                self.assert_says(self.drec("merge", *folders, "-o", "merged", status=2), message)
        self.assertFalse((self.folder / "merged").exists())
        self.assert_says(self.drec("merge", a, b, c, "-o", b, status=2), "own.2 holds a shard")
        self.assertTrue(self.json("merge", a, b, c, "-o", "merged")["exact"])
