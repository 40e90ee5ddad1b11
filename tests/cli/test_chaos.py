"""Whatever record --chaos does is in the log, and is something that Linux may do."""

from concurrent.futures import ThreadPoolExecutor

from flaky_programs import BUILT, flaky
from harness import DrecTest, python, shell


def tearDownModule():
    BUILT.cleanup()


class Chaos(DrecTest):
    def record_seeds(self, command, seeds, *options, status=0):
        """--verify turns a divergence into 125."""
        def record(seed):
            return self.drec("record", "--chaos", f"--seed={seed}", "--verify", *options, "-o",
                             f"{seed}.drec", "--", *command, status=status)

        with ThreadPoolExecutor(4) as pool:  # Most of the time goes into pauses.
            return list(pool.map(record, seeds))

    def test_every_seed_replays(self):
        for name in "correct_bounded_queue.c", "correct_fork_wait.c", "correct_spinning.c":
            with self.subTest(name):
                self.record_seeds([flaky(name)], range(16))
        self.record_seeds([flaky("torn_increment.c", "-static")], range(16), status=(0, 1))
        self.record_seeds(shell("seq 50 | sort -r | grep -qx 7"), range(8), "--no-fast-path")

    def test_a_moved_date_agrees_with_deadlines_and_files(self):
        dates = self.record_seeds(["date", "+%F %H"], range(30))
        moved = [seed for seed, run in enumerate(dates) if run.stdout.endswith(b" 23\n")]
        self.assertTrue(moved)
        self.record_seeds([flaky("correct_dates.c")], moved[:4])

    def test_a_reading_can_be_the_last_instant_of_its_second(self):
        self.record_seeds([flaky("nanosecond_carry.c")], (35, 93), status=1)

    def test_seeds_vary_the_addresses(self):
        runs = self.record_seeds(python("print(id(bytes(999)), id(bytes(1 << 20)))"), range(6))
        for addresses in zip(*(run.stdout.split() for run in runs)):
            self.assertEqual(len(set(addresses)), 6)

    def test_time_in_pauses_does_not_count_towards_the_limit(self):
        runs = self.record_seeds([flaky("date_changes.c")], range(30, 60), "--timeout=0.5",
                                 status=(0, 1))
        self.assertIn(1, [run.returncode for run in runs])
