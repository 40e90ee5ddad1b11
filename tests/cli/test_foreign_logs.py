"""What a log holds commands neither gdb nor the terminal."""

import shutil
import subprocess

from gdb_harness import FAST, GdbTest
from harness import LOG, PROGRAMS

LOADER = "/lib64/ld-linux-x86-64.so.2"
SEGFAULT = 139
INLINE_PYTHON = b"\4"


class Scripts(GdbTest):
    """Each file has a script that makes the file `ran`. gdb trusts the folder `trusted`."""

    def setUp(self):
        super().setUp()
        self.trusted = self.folder / "trusted"
        self.trusted.mkdir()
        self.trusting = ["-iex", f"set auto-load safe-path {self.trusted}"]
        self.add_script(PROGRAMS / "debugged_single", "trusted/program")
        self.run_tool("gdb", "-nx", "-batch", *self.trusting, "trusted/program")
        if not (self.folder / "ran").exists():
            self.skipTest("needs a gdb with Python")
        (self.folder / "ran").unlink()

    def run_tool(self, *words):
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True, timeout=60)

    def add_section(self, name, content, source, target):
        (self.folder / "section").write_bytes(content)
        self.run_tool("objcopy", "--add-section", f"{name}=section", source, target)

    def add_script(self, source, target):
        script = INLINE_PYTHON + b"name\nopen('ran', 'w').close()\n\0"
        self.add_section(".debug_gdb_scripts", script, source, target)

    def check_no_script_runs(self, *steps):
        self.debug(*steps, gdb_words=[*FAST, *self.trusting])
        self.assertFalse((self.folder / "ran").exists())

    def test_a_file_from_the_log_is_not_trusted_for_its_path(self):
        self.record(["trusted/program"], status=SEGFAULT)
        (self.trusted / "program").unlink()
        self.check_no_script_runs(("continue", "SIGUSR1"), ("backtrace", "main"))

    def test_a_loader_is_not_trusted_for_the_start_of_its_path(self):
        self.add_script(LOADER, "loader")
        (self.folder / "main.c").write_text("int main(void) { return 0; }")
        self.run_tool("cc", "main.c", f"-Wl,--dynamic-linker={self.trusted}/../loader")
        for command in ["./a.out"], ["env", "./a.out"]:
            with self.subTest(command):
                self.record(command)
                self.check_no_script_runs(("continue", "exits here"))

    def test_nor_is_one_that_a_static_program_only_names(self):
        self.add_script(LOADER, "loader")
        self.add_section(".interp", bytes(self.trusted) + b"/../loader\0",
                         PROGRAMS / "debugged_single_static", "static")
        self.record(["env", "./static"], status=SEGFAULT)
        self.check_no_script_runs(("continue", "SIGUSR1"),
                                  ("info sharedlibrary", "No shared libraries"))


class Terminal(GdbTest):
    def test_odd_names_of_a_program_and_its_folder_stay_text(self):
        odd = "\x1b[2J\x9b\a\r"
        (self.folder / odd).mkdir()
        shutil.copy(PROGRAMS / "debugged_single_static", self.folder / odd / odd)
        self.drec("record", "-o", self.log, "--", f"./{odd}", odd, status=SEGFAULT,
                  wrapper=["env", "-C", odd])
        for command in "info", "dump", "report", "verify":
            with self.subTest(command):
                run = self.drec(command, LOG, status=(0, 1))
                self.assertRegex(run.stdout + run.stderr, rb"\A[ -~\n]*\Z")
        shown = self.debug("info inferiors", ("info threads", r"x1b\[2J"), "info proc mappings")
        self.assertRegex("".join(shown), r"\A[ -~\n\t]*\Z")
