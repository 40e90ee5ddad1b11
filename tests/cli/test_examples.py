"""The scripts in examples/ do what they say."""

import shutil
import unittest
from pathlib import Path

from harness import DrecTest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Examples(DrecTest):
    def test_racing_threads_differ_between_recordings_but_not_between_replays(self):
        output = self.finish(self.spawn([EXAMPLES / "threads" / "run", "3", "4"]), 0).stdout
        self.assertEqual(output.count(b"the same in 3 of 3 replays\n"), 2 * 4)
        self.assertEqual(output.count(b" different results in 4 recordings\n"), 2)

    def test_a_worker_that_skips_work_is_caught_although_its_results_are_right(self):
        output = self.finish(self.spawn([EXAMPLES / "verified-run" / "run"]), 0).stdout.decode()
        honest, lazy = output.split("# a worker that skips")
        self.assertEqual(honest.count("same result, same hash\n"), 4)
        self.assertEqual(lazy.count("same result, ANOTHER HASH\n"), 4)

    @unittest.skipUnless(shutil.which("qemu-system-x86_64"), "needs qemu")
    def test_a_whole_machine_replays_with_its_image_deleted(self):
        output = self.finish(self.spawn([EXAMPLES / "whole-system" / "run", "1000000"]), 0).stdout
        self.assertEqual(output.count(b"  timer interrupt 1 at 0x"), 2)
        self.assertEqual(output.count(b" 78498 primes below 1000000 "), 2)

    @unittest.skipUnless(shutil.which("parallel"), "needs GNU parallel")
    def test_shards_under_gnu_parallel_equal_one_whole_run(self):
        output = self.finish(self.spawn([EXAMPLES / "cluster" / "run", "parallel"]), 0).stdout
        self.assertIn(b" of 50 inputs differ", output)
