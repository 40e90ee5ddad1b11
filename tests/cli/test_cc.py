"""drec cc stands in for the compiler."""

import os
import shutil

from harness import DREC
from hashed_programs import COMPILERS, SOURCES, HashedTest


class Wrapper(HashedTest):
    def setUp(self):
        super().setUp()
        shutil.copy(SOURCES / "letters.c", self.folder)
        (self.folder / "broken.c").write_text("int main(void) { int unused; return nothing; }\n")
        (self.folder / "by_hand.S").write_text("#define ONE 1\n.data\n.byte ONE\n")

    def covers(self, program):
        return self.audit([f"./{program}", "ab"])["covers"]

    def test_what_makes_no_code_is_the_compilers_own_doing(self):
        for compiler in COMPILERS:
            for words in (["-E", "letters.c"], ["-S", "-o", "-", "letters.c"], ["-M", "letters.c"],
                          ["-Werror", "-fsyntax-only", "letters.c"], ["--version"], ["-v"], [],
                          ["-Wall", "-c", "broken.c"], ["-c", "absent.c"], ["--no-such-flag"],
                          ["-Werror", "-c", "by_hand.S"], ["@absent"],
                          ["-Werror", "--preprocess", "letters.c"]):
                with self.subTest(compiler=compiler, words=words):
                    native = self.run_natively(compiler, *words, status=[0, 1])
                    wrapped = self.drec("cc", compiler, *words, status=native.returncode)
                    self.assertEqual((wrapped.stdout, wrapped.stderr),
                                     (native.stdout, native.stderr))

    def test_compiling_and_linking_may_be_apart(self):
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                self.run_natively(compiler, "-MD", "-c", "letters.c")
                dependencies = (self.folder / "letters.d").read_bytes()
                self.drec("cc", compiler, "-Werror", "-flto", "-MD", "-c", "letters.c")
                self.assertEqual((self.folder / "letters.d").read_bytes(), dependencies)
                self.drec("cc", compiler, "-Werror", "letters.o", "-o", "wrapped")
                self.run_natively(compiler, "letters.o", "-o", "direct")
                self.assertEqual(self.covers("wrapped"), ["path"])
                self.assertEqual(self.covers("direct"), ["path"])

    def test_objects_with_debug_information_are_the_same_each_time(self):
        for compiler in COMPILERS:
            objects = set()
            for _ in range(2):
                run = self.drec("cc", compiler, "-g", "-grecord-gcc-switches", "-c", "./letters.c")
                self.assertEqual(run.stderr, b"")
                objects.add((self.folder / "letters.o").read_bytes())
            self.assertEqual(len(objects), 1)

    def test_a_folder_of_tools_does_not_bypass_it(self):
        for compiler in COMPILERS:
            self.drec("cc", compiler, "-B/usr/bin", "letters.c")
            self.assertEqual(self.covers("a.out"), ["path"])

    def test_response_files_and_standard_input_are_understood(self):
        shutil.copy(SOURCES / "plugin.c", self.folder / "a plugin.c")
        (self.folder / "outer").write_text("-c '-DENTRY=a' @inner")
        (self.folder / "inner").write_text('-fPIC "a plugin.c" -o plug\\ in.o')
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                self.drec("cc", compiler, "@outer")
                self.run_natively(compiler, "-shared", "plug in.o", "-o", "a.so")
                self.assertIn(b".drec.sites", (self.folder / "a.so").read_bytes())
                self.drec("cc", compiler, "-x", "c", "-", "-o", "piped",
                          feed=(SOURCES / "letters.c").read_bytes())
                self.assertEqual(self.covers("piped"), ["path"])

    def test_it_serves_as_cc_and_leaves_nothing_behind(self):
        scratch = self.folder / "scratch"
        scratch.mkdir()
        self.run_natively("make", "letters", f"CC={DREC} cc --hash=edges cc",
                          variables={"TMPDIR": str(scratch)})
        self.assertEqual(self.covers("letters"), ["edges"])
        self.assertEqual(os.listdir(scratch), [])

    def test_what_it_cannot_do_is_refused(self):
        for name in "tcc", "gcc-ar", "/bin/true":
            self.assert_says(self.drec("cc", name, "letters.c", status=125),
                             r"gcc, g\+\+, clang or clang\+\+")
        self.assert_says(self.drec("cc", "gcc-99", "letters.c", status=127), "gcc-99")
        self.assert_says(self.drec("cc", "--hash", "blocks", "gcc", status=125), "path or edges")
        self.assert_says(self.drec("cc", status=125), "name a compiler")
        refused = self.drec("cc", "gcc", "-m32", "-c", "-DENTRY=a", SOURCES / "plugin.c", status=1)
        self.assert_says(refused, "x86-64 code only")
