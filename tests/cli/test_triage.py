"""drec triage: grouping by cause, minimizing, its reports, and going on where it left off."""

import html.parser
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import TIME_LIMIT_S, DrecTest, shell, wait_until
from triaged_inputs import (FATAL_IN_ANY_BUILD, FATAL_UNDER_ASAN, FATAL_UNDER_UBSAN, SOURCE,
                            line_of, write_inputs)

BUILDS = {
    "plain": ["g++", "-O0"],
    "optimized": ["g++", "-O2"],
    "address": ["g++", "-O1", "-fsanitize=address,signed-integer-overflow"],
    "libfuzzer": ["clang++", "-O1", "-fsanitize=address,fuzzer", "-DWITH_LIBFUZZER"],
}
ALL_BUGS = {**FATAL_IN_ANY_BUILD, **FATAL_UNDER_ASAN, **FATAL_UNDER_UBSAN}
built = tempfile.TemporaryDirectory(prefix="drec-test-")
PLAIN, OPTIMIZED, ADDRESS, LIBFUZZER = (Path(built.name) / name for name in BUILDS)


def setUpModule():
    def build(name):
        subprocess.run([*BUILDS[name], "-g", SOURCE, "-o", Path(built.name) / name], check=True,
                       timeout=5 * TIME_LIMIT_S)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, BUILDS))


def tearDownModule():
    built.cleanup()


def only(*bugs):
    return {bug: ALL_BUGS[bug] for bug in bugs}


def without_files(result):
    return {**result, "folder": None,
            "buckets": [{**bucket, "log": None, "minimized": None} for bucket in result["buckets"]]}


class Page(html.parser.HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.text += text


class TriageTest(DrecTest):
    time_limit_s = 5 * TIME_LIMIT_S

    def setUp(self):
        super().setUp()
        self.inputs = self.folder / "in"
        self.inputs.mkdir()

    def triage(self, command, *options, status=1, to="out", runs=1):
        counted = ["--runs", str(runs)] if runs else []
        self.last_run = self.drec("triage", "in", "-o", to, "--json", *counted, *options, "--",
                                  *command, status=status)
        return json.loads(self.last_run.stdout.decode("ascii"))

    def write(self, **contents):
        for name, content in contents.items():
            (self.inputs / name).write_text(content)

    def assert_sorts(self, command, bugs, *options):
        """Each bug is one bucket. Returns them by bug."""
        names = write_inputs(self.inputs, {**bugs, "harmless": ["#"]})
        result = self.triage(command, *options)
        found = [sorted(names[Path(path).name] for path in paths) for paths in
                 [result["not_reproduced"], *(bucket["inputs"] for bucket in result["buckets"])]]
        self.assertEqual(found[0], ["harmless"])
        self.assertCountEqual(found[1:], [[bug] * len(ways) for bug, ways in bugs.items()])
        self.assertNotIn(b"warning", self.last_run.stderr)
        return {labels[0]: bucket for labels, bucket in zip(found[1:], result["buckets"])}


class Grouping(TriageTest):
    def assert_blames(self, buckets, site, bugs):
        for bug in bugs:
            place = buckets[bug][site] if site else buckets[bug]
            self.assertEqual(place["location"]["line"], line_of(bug), bug)

    def test_a_plain_build_is_sorted_by_where_the_bad_value_was_stored(self):
        buckets = self.assert_sorts([PLAIN, "@@"], FATAL_IN_ANY_BUILD)
        self.assert_blames(buckets, "origin", ["unknown_font", "doubled_font", "reset_font",
                                               "font_index", "wild_handler", "zero_scale"])
        self.assert_blames(buckets, None, ["new_version", "too_wide", "odd", "thrown"])
        self.assertEqual([buckets[bug]["kind"] for bug in ("reset_font", "note_twice", "circle")],
                         ["null-pointer", "double-free", "stack-overflow"])
        self.assertEqual(self.json("verify", buckets["font_index"]["log"])["verdict"], "faithful")

    def test_an_optimized_and_stripped_build_that_reads_stdin_is_sorted_alike(self):
        subprocess.run(["strip", OPTIMIZED, "-o", self.folder / "stripped"], check=True)
        buckets = self.assert_sorts(["./stripped"], only("unknown_font", "doubled_font", "circle",
                                                         "font_index", "never_zero"))
        self.assertIsNone(buckets["font_index"]["origin"]["location"]["function"])

    def test_a_sanitized_build_is_sorted_by_allocation_and_free_too(self):
        buckets = self.assert_sorts([ADDRESS, "@@"], {**FATAL_UNDER_ASAN, **FATAL_UNDER_UBSAN})
        self.assert_blames(buckets, "deallocation", ["closed", "expired", "lost_brush"])
        self.assert_blames(buckets, None, ["counter_index", "leak", "huge", "square"])

    def test_a_libfuzzer_build_is_given_its_input_and_seen_past_its_handlers(self):
        bugs = {"wild_handler": ALL_BUGS["wild_handler"], "reset_font": ["r;d"], "odd": ["y3"]}
        buckets = self.assert_sorts([LIBFUZZER], bugs)
        self.assert_blames(buckets, "origin", ["wild_handler", "reset_font"])
        self.assertEqual(buckets["odd"]["kind"], "assertion-failure")

    def test_bugs_are_told_apart_where_all_is_inlined(self):
        for command in (["clang", "-g", "-O1", "-fsanitize=address", SOURCE.parent / "drawing.c"],
                        [sys.executable, SOURCE.parent / "make_drawings.py", "in", "2"]):
            self.finish(self.spawn(command), 0)
        buckets = {Path(bucket["example"]).name[:-2]: bucket
                   for bucket in self.triage(["./a.out", "@@"])["buckets"]}
        self.assertEqual([bucket["inputs"] for bucket in buckets.values()],
                         [[f"in/{bug}-0", f"in/{bug}-1"] for bug in buckets])
        self.assertEqual(len(buckets), 6)
        self.assertEqual([buckets[bug]["origin"]["location"]["function"]
                          for bug in ("unknown_pen", "pen_offset")],
                         ["read_stock_stroke", "read_custom_stroke"])

    def test_a_crash_is_found_behind_a_shell_that_hides_stderr(self):
        self.assert_sorts(shell(f"{PLAIN} @@ 2>/dev/null; exit $?"), only("unknown_font"))

    def test_a_minimized_input_does_not_slip_into_a_bug_that_looks_the_same(self):
        # Without its second line, this crashes in the same place for another reason.
        self.write(one="#padding\nr\nf7\n#padding\nd\nk3\n")
        bucket, = self.triage([PLAIN, "@@"], "--minimize")["buckets"]
        self.assertEqual((self.folder / bucket["minimized"]).read_text(), "f\nd")

    def test_inputs_that_are_flaky_or_hang_are_listed_apart(self):
        self.write(flaky="test -e mark && rm mark || { : >mark; kill -SEGV $$; }",
                   hangs="sleep 100", fails="exit 139", crashes="kill -SEGV $$", mistyped="nowhere")
        result = self.triage(["/bin/sh", "@@"], "--timeout", "2s", runs=None)
        self.assertEqual([result[key] for key in ("flaky", "hangs", "not_reproduced")],
                         [["in/flaky"], ["in/hangs"], ["in/fails", "in/mistyped"]])
        self.assertEqual([bucket["inputs"] for bucket in result["buckets"]], [["in/crashes"]])

    def test_of_an_afl_folder_only_the_findings_count(self):
        files = {"main/crashes/id:000000,sig:11": "r\nd", "other/crashes.2026/id:000000": "r\nd\n",
                 "main/hangs/id:000000": "#", "main/queue/id:000000": "y3", "main/fuzzer_stats": "",
                 "main/crashes/README.txt": "Command line used to find this crash:",
                 "other/crashes/README.txt": "Command line used to find this crash:",
                 "other/queue/id:000000": "y3"}
        for name, content in files.items():
            (self.inputs / name).parent.mkdir(parents=True, exist_ok=True)
            (self.inputs / name).write_text(content)
        result = self.triage([PLAIN])
        self.assertEqual([bucket["inputs"] for bucket in result["buckets"]],
                         [[f"in/{name}" for name in list(files)[:2]]])
        self.assertEqual(result["not_reproduced"], ["in/main/hangs/id:000000"])


class GoingOn(TriageTest):
    def runs_made(self):
        return (self.folder / "runs").read_text().split()

    def test_a_second_run_does_only_the_new_inputs(self):
        command = shell(f"tail -n 1 @@ >>runs; exec {PLAIN} @@")
        self.write(first="r\nd\n#first\n", harmless="#harmless\n")
        log = self.triage(command)["buckets"][0]["log"]
        (self.folder / "runs").unlink()
        self.write(second="r\nd\n#the_second\n", copy="r\nd\n#first\n")
        result = self.triage(command)
        self.assertEqual(set(self.runs_made()), {"#the_second"})
        self.assertEqual([(bucket["inputs"], bucket["log"]) for bucket in result["buckets"]],
                         [(["in/copy", "in/first", "in/second"], log)])

    def test_results_of_another_build_are_not_used(self):
        self.write(one="r\nd\n")
        for command in ["./target", "@@"], shell("./target @@"):
            shutil.copy(PLAIN, self.folder / "target")
            self.triage(command)
            shutil.copy("/bin/true", self.folder / "target")
            self.assertEqual(self.triage(command, status=0)["not_reproduced"], ["in/one"])
            self.assert_says(self.last_run, "another build.*starts afresh")

    def test_a_program_that_the_command_makes_is_no_other_build(self):
        self.write(one="")
        command = shell("echo $$ >made; chmod +x made")
        self.triage(command, status=0)
        self.assertEqual(self.triage(command, status=0)["reused"], 1)

    def test_an_interruption_loses_no_finished_work(self):
        self.write(a="echo a >>runs; kill -ABRT $$",
                   b="test -e waited || { : >waited; sleep 100; }")
        words = ["triage", "in", "-o", "out", "-j", "1", "--timeout", "200s", "--json", "/bin/sh"]
        process = self.start(*words)
        wait_until((self.folder / "waited").exists)
        process.send_signal(signal.SIGINT)
        result = json.loads(self.finish(process, 1).stdout)
        self.assertEqual((result["interrupted"], result["pending"]), (True, 1))

        (self.folder / "runs").unlink()
        result = json.loads(self.drec(*words, status=1).stdout)
        self.assertEqual((result["reused"], result["not_reproduced"]), (1, ["in/b"]))
        self.assertEqual(self.runs_made(), ["a"])  # For its log.

    def test_three_shards_merged_equal_one_whole_run(self):
        write_inputs(self.inputs, {**only("unknown_font", "odd"), "harmless": ["#"]}, 2, padding=1)
        whole = self.triage([PLAIN, "@@"], "--minimize")
        for number in "123":
            self.triage([PLAIN, "@@"], "--minimize", "--shard", f"{number}/3", to=number,
                        status=(0, 1))
        merged = self.json("merge", "3", "1", "2", "-o", "merged", status=1)
        self.assertEqual(without_files(merged), without_files(whole))
        for ours, theirs in zip(merged["buckets"], whole["buckets"]):
            self.assertEqual(self.json("verify", ours["log"])["verdict"], "faithful")
            self.assertEqual((self.folder / ours["minimized"]).read_bytes(),
                             (self.folder / theirs["minimized"]).read_bytes())

        self.write(late="#")
        self.triage([PLAIN, "@@"], "--shard", "2/3", to="2", status=(0, 1))
        ledger = (self.folder / "merged/drec.ledger").read_bytes()
        for output in [], ["-o", "merged"]:
            self.assert_says(self.drec("merge", "1", "2", "3", *output, status=2), "2 is a foreign")
        self.assertEqual((self.folder / "merged/drec.ledger").read_bytes(), ledger)
        self.assertEqual(list(self.folder.glob("drec-triage.*")), [])


class Reports(TriageTest):
    def test_odd_names_and_output_stay_text(self):
        names = [b"a b", b"'\"", b"new\nline", b"\xff\xfe", b"<script>.<img>", b"-x", b"\x1b[31m"]
        for name in names:
            (self.inputs / os.fsdecode(name)).write_bytes(b"v4\n#" + name.hex().encode())
        bucket, = self.triage([PLAIN, "@@"])["buckets"]
        self.assertCountEqual([(self.folder / path).read_text()[4:] for path in bucket["inputs"]],
                              [name.hex() for name in names])
        text = self.drec("triage", "in", "-o", "out", "--runs", "1", PLAIN, "@@", status=1).stdout
        self.assertNotIn("\x1b", text.decode())

        page = Page(self.folder / "out" / "triage.html")
        self.assertFalse(page.tags & {"script", "img", "link"})
        self.assertTrue(all(value[0] == "#" for name, value in page.attributes if name == "href"))
        for expected in "machine: <script>alert", "in/<script>.<img>", "// BUG new_version":
            self.assertIn(expected, page.text)

    def test_sarif_has_a_result_for_each_bucket(self):
        self.write(**{"one two": "r\nd\n"})
        bucket, = self.triage([PLAIN, "@@"])["buckets"]
        result, = json.loads((self.folder / "out/triage.sarif").read_text())["runs"][0]["results"]
        self.assertEqual(result["message"]["text"], bucket["title"])
        self.assertEqual(result["relatedLocations"][0]["physicalLocation"],
                         {"artifactLocation": {"uri": SOURCE.as_uri()},
                          "region": {"startLine": line_of("reset_font")}})
        self.assertEqual(result["attachments"][0]["artifactLocation"]["uri"], "in/one%20two")


class BadInput(TriageTest):
    def assert_refuses(self, pattern, *words):
        self.assert_says(self.drec("triage", *words, status=2), pattern)
        self.assertEqual(list(self.folder.glob("drec-triage.*")), [])

    def test_inputs_that_are_missing_are_refused(self):
        self.assert_refuses("in holds no inputs", "in", "true")
        self.assert_refuses("read the inputs in nowhere: No such", "nowhere", "true")
        self.assert_refuses("name the folder of inputs", "--", "true")
        self.assert_refuses("name a command", "in")
        self.assert_refuses("both inputs and results", "in", "-o", "in", "true")

    def test_files_that_cannot_be_used_are_named_and_passed_over(self):
        os.mkfifo(self.inputs / "fifo")
        (self.inputs / "gone").symlink_to("nowhere")
        with (self.inputs / "huge").open("w") as huge:
            huge.truncate(1 << 40)
        self.assert_refuses("no input in in can be used.*not a regular file", "in", "true")
        self.write(fine="")
        skipped = self.triage(["true"], status=0)["skipped"]
        self.assertRegex(" ".join(each["reason"] for each in skipped),
                         "regular file.*No such file.*larger than 64 MiB")

    def test_a_target_that_never_starts_is_an_error(self):
        self.write(**{f"input{number}": str(number) for number in range(9)})
        script = self.folder / "script"
        script.write_text("#!/nowhere\n")
        script.chmod(0o755)
        self.assert_refuses("nowhere", "in", "./nowhere")
        self.assert_refuses("interpreter or loader is missing", "in", "./script")
        self.assert_refuses("does not start.*not found", "in", *shell("./nowhere @@"))
        self.assert_refuses("time limit on every input", "in", "--timeout", "50ms", "sleep", "100")
        self.triage(shell("echo usage >&2; exit 2"), status=0)
        self.assert_says(self.last_run, 'every input .* status 2, saying "usage"')
