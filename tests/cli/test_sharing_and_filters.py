"""What a guest sets up with the kernel, or with processes that are not recorded."""

import ctypes
import mmap
import subprocess
from pathlib import Path

from harness import LIBC, LOG, PROGRAMS, DrecTest, python

MAP_FILE = python("import mmap; file = open('board', 'r+b'); mmap.mmap(file.fileno(), 0)[0] = 1")


class OutsideSharing(DrecTest):
    def setUp(self):
        super().setUp()
        self.board = self.folder / "board"
        self.board.write_bytes(bytes(mmap.PAGESIZE))

    def warnings(self, command):
        self.record(command)
        return self.json("info", LOG)["warnings"]

    def test_a_file_that_an_outsider_can_store_to_is_named(self):
        with self.board.open("r+b") as file, mmap.mmap(file.fileno(), 0):
            self.assertRegex(str(self.warnings(MAP_FILE)), f"memory of {self.board} with process")

    def test_an_outsider_that_only_reads_is_harmless(self):
        with self.board.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ):
            self.assertNotIn("shares", str(self.warnings(MAP_FILE)))

    def test_sharing_between_guests_is_no_news(self):
        self.assertNotIn("shares", str(self.warnings(python(
            "import mmap, os, time\n"
            "file = open('board', 'r+b'); board = mmap.mmap(file.fileno(), 0)\n"
            "os.wait() if os.fork() else time.sleep(0.4)"))))

    def test_a_system_v_segment_is_named(self):
        segment = LIBC.shmget(0, mmap.PAGESIZE, 0o600)
        LIBC.shmat.restype = ctypes.c_void_p
        self.addCleanup(LIBC.shmdt, ctypes.c_void_p(LIBC.shmat(segment, None, 0)))
        LIBC.shmctl(segment, 0, None)  # IPC_RMID: it lasts while it is attached.
        warnings = self.warnings(python(f"import ctypes; ctypes.CDLL(None).shmat({segment}, 0, 0)"))
        self.assertIn(f"memory of [shm {segment}] with process", str(warnings))


class OwnPidNamespace(DrecTest):
    def test_the_leak_check_finds_its_threads_there(self):
        unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
        if subprocess.run([*unshare, "true"], stderr=subprocess.DEVNULL).returncode != 0:
            self.skipTest("needs the right to make namespaces")
        source = Path(__file__).resolve().parent.parent / "guests" / "asan_threads_clean.c"
        self.finish(self.spawn(["cc", "-O1", "-fsanitize=address", "-o", "clean", source]), 0)
        recorded = self.record([*unshare, "sh", "-c", "./clean && echo clean"])
        self.assertEqual(self.json("info", LOG)["warnings"], [])
        self.assert_replays(recorded)


class OwnFilters(DrecTest):
    def test_random_filters_are_judged_as_the_kernel_judges_them(self):
        native = self.finish(self.spawn([PROGRAMS / "random_filters"]), 0).stdout
        self.assertTrue(50 < native.count(b"refused") < 350)
        recorded = self.record([PROGRAMS / "random_filters"])
        self.assertEqual(recorded.stdout.splitlines(), native.splitlines())
        self.assert_replays(recorded)
