"""Programs with many threads and processes record, replay with the same output, and verify."""

import lzma
import os
import random
import shutil
import sys
import unittest
from pathlib import Path

from harness import DrecTest, after

SOURCES = Path(__file__).resolve().parent / "real_programs"
PROCESSES = int(os.environ.get("DREC_TEST_PROCESSES", 1200))  # More than the descriptor limit.

GIT = """
git init -q -b main . && git add . && git commit -m first
echo more >>file0 && git commit -am second
git -c pack.threads=2 gc && git count-objects -v && git log --format='%H %s'
"""
GIT_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull,
    "GIT_AUTHOR_NAME": "A", "GIT_AUTHOR_EMAIL": "a@example.com",
    "GIT_COMMITTER_NAME": "A", "GIT_COMMITTER_EMAIL": "a@example.com",
}
CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.16)
project(sample C)
include(CheckIncludeFile)
check_include_file(unistd.h HAVE_UNISTD_H)
string(RANDOM token)
message(STATUS "token ${token}")
"""
MAKEFILE = """
test: program
\t./program
program: main.o a.o b.o c.o
\t$(CC) -o $@ $^
"""
MAIN = """
#include <stdio.h>
int a(void), b(void), c(void);
int main(void) { printf("sum %d at %p\\n", a() + b() + c(), (void *)main); }
"""


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return unittest.skipIf(
        missing, f"needs {' and '.join(missing)}: run scripts/install-dependencies --toolchains")


class WorkFolderTest(DrecTest):
    time_limit_s = 180

    def setUp(self):
        super().setUp()
        self.work = self.folder / "work"
        self.work.mkdir()
        # Those of a make or a git hook that runs the tests would lead out of the folder.
        inherited = [name for name in os.environ if name.startswith(("GIT_", "MAKE"))]
        self.in_work = ["env", *(f"--unset={name}" for name in inherited), "--chdir", self.work]

    def prepare(self, *command, **how):
        self.finish(self.spawn([*self.in_work, *command], **how), 0)

    def check(self, command, variables=None, feed=None):
        """The folder, with any program that was built there, is gone by the time of the replay."""
        settings = [f"{name}={value}" for name, value in (variables or {}).items()]
        recorded = self.drec("record", "-o", self.log, "--", *command, feed=feed,
                             wrapper=[*self.in_work, *settings])
        shutil.rmtree(self.work)
        self.assert_replays(recorded)
        return recorded.stdout


class Languages(WorkFolderTest):
    @needs("java", "javac")
    def test_java_parallel_stream(self):
        self.prepare("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".",
                     SOURCES / "ParallelStream.java")
        self.assertIn(b"488890 digits, {", self.check(["java", "-cp", ".", "ParallelStream"]))

    @needs("rustc")
    def test_rust_threads(self):
        self.prepare("rustc", "--edition=2021", "-o", "program", SOURCES / "threads.rs")
        self.assertRegex(self.check(["./program"]), rb"\n100 turns: [a-d]{100}\n")

    @needs("go")
    def test_goroutines(self):
        self.prepare("go", "build", "-o", "program", SOURCES / "goroutines.go")
        self.assertRegex(self.check(["./program"]), rb"\A([0-7] ){8}\d+ \d+ \d+\n")

    @needs("ruby")
    def test_ruby_threads(self):
        self.assertRegex(self.check(["ruby", SOURCES / "threads.rb"]), rb"\A80 turns: [a-d]{80} ")

    @needs("node")
    def test_node_timers(self):
        self.assertIn(b"tick 5: ", self.check(["node", SOURCES / "node_timers.js"]))

    def test_python_threads(self):
        output = self.check([sys.executable, SOURCES / "python_threads.py"])
        self.assertLessEqual({b"a0", b"b0", b"c0", b"d0"}, set(output.split()))

    def test_python_multiprocessing(self):
        output = self.check([sys.executable, SOURCES / "python_children.py"], feed=b"faded\n")
        self.assertTrue(output.endswith(b"]\nFADED\n"))


class Tools(WorkFolderTest):
    def test_shell_pipelines(self):
        output = self.check(["bash", SOURCES / "pipelines.sh"], feed=b"0123456789abcdef\n")
        self.assertIn(b"01234567 89ABCDEF\n", output)
        self.assertEqual(output.count(b" is process "), 4)

    def test_git_commit_and_gc(self):
        for number in range(30):
            (self.work / f"file{number}").write_text(f"{number}\n" + "a common line\n" * 100)
        output = self.check(["sh", "-ec", GIT], GIT_VARIABLES)
        self.assertRegex(output, rb"(?s)\npacks: 1\n.* second\n[0-9a-f]{40} first\n")

    def test_xz_with_two_threads(self):
        text = " ".join(map(str, random.Random(1).choices(range(1000), k=200_000))).encode()
        (self.work / "text").write_bytes(text)
        output = self.check(["xz", "-T2", "-1", "--block-size=64KiB", "-c", "text"])
        self.assertEqual(lzma.decompress(output), text)

    def test_cmake_configure(self):
        (self.work / "CMakeLists.txt").write_text(CMAKE_LISTS)
        self.assertIn(b"unistd.h - found", self.check(["cmake", "-S", ".", "-B", "build"]))

    def test_parallel_make(self):
        (self.work / "Makefile").write_text(MAKEFILE)
        (self.work / "main.c").write_text(MAIN)
        for value, name in enumerate("abc", 1):
            (self.work / f"{name}.c").write_text(f"int {name}(void) {{ return {value}; }}\n")
        self.assertIn(b"\nsum 6 at 0x", self.check(["make", "-j2"]))

    @needs("redis-server", "redis-cli")
    def test_redis_server_and_client(self):
        output = self.check(["bash", SOURCES / "redis_session.sh"])
        self.assertRegex(output, rb"(?s)\A200\n6\n.*\nsaved [1-9]\d+ bytes\n")


class ManyTasks(WorkFolderTest):
    time_limit_s = 180 + PROCESSES // 20

    def start(self, *words, wrapper=(), **how):
        """The hard limit too, so that drec cannot raise it."""
        return super().start(*words, wrapper=[*after("ulimit -n 1024"), *wrapper], **how)

    def check_many(self, kind, count):
        self.prepare("cc", "-O2", "-pthread", "-o", "program", SOURCES / "many_tasks.c")
        self.assertIn(b"%d ended" % count, self.check(["./program", kind, str(count)]))

    def test_a_thousand_threads(self):
        self.check_many("threads", 1000)

    def test_many_short_processes(self):
        self.check_many("processes", PROCESSES)
