"""What drec cc makes of programs."""

import itertools
import os
import shutil

from harness import DREC, LOG, needs_rdrand
from hashed_programs import COMPILERS, KINDS, SOURCES, HashedTest
from random_programs import random_program

SEEDS = int(os.environ.get("DREC_TEST_SEEDS", 8))


class Hashes(HashedTest):
    def assert_order_counts_for_path_alone(self, program, kind):
        first = self.audit([program, "aabb"], "--runs", "3")
        self.assertEqual(first["covers"], [kind])
        self.assertEqual(self.hash_of(program, "abab") == first["hash"], kind == "edges")
        self.assertNotEqual(self.hash_of(program, "aabbb"), first["hash"])

    def test_order_changes_the_path_hash_and_a_further_call_changes_both(self):
        for compiler, kind in itertools.product(COMPILERS, KINDS):
            with self.subTest(compiler=compiler, kind=kind):
                program = self.build("letters.c", compiler=compiler, kind=kind)
                self.assert_order_counts_for_path_alone(program, kind)

    def test_the_build_folder_and_the_way_of_linking_do_not_matter(self):
        for compiler in COMPILERS:
            expected = self.hash_of(self.build("letters.c", compiler=compiler), "ab")
            elsewhere = self.folder / f"a much longer name, for {compiler}"
            elsewhere.mkdir()
            source = shutil.copy(SOURCES / "letters.c", elsewhere)
            for flags in [], ["-static"], ["-ffunction-sections", "-Wl,--gc-sections", "-s"]:
                with self.subTest(compiler=compiler, flags=flags):
                    program = self.build(source, *flags, compiler=compiler)
                    self.assertEqual(self.hash_of(program, "ab"), expected)

    def test_libraries_share_one_hash_even_if_they_hide_it_and_are_unloaded(self):
        (self.folder / "exports").write_text("{ global: a; b; local: *; };")
        for (compiler, kind), main_kind in zip(itertools.product(COMPILERS, KINDS),
                                               ["path", None, None, "edges"]):
            with self.subTest(compiler=compiler, kind=kind):
                for name in "ab":
                    self.build("plugin.c", "-shared", "-fPIC", f"-DENTRY={name}",
                               "-Wl,--version-script=exports", compiler=compiler, kind=kind,
                               name=f"{name}.so")
                program = self.build("call_plugins.c", compiler=compiler, kind=main_kind)
                self.assert_order_counts_for_path_alone(program, kind)

    def test_a_program_can_hash_one_function(self):
        for compiler, kind in itertools.product(COMPILERS, KINDS):
            with self.subTest(compiler=compiler, kind=kind):
                program = self.build("own_hash.c", compiler=compiler, kind=kind)
                printed = self.run_natively(program, "xax", "yay", "axx", "xxx").stdout
                first, same, reordered, other = printed.split()
                self.assertEqual(first, same)
                self.assertEqual(first == reordered, kind == "edges")
                self.assertNotEqual(first, other)
                self.assertEqual(self.record([program, "xax"]).stdout.strip(), first)
                self.assertNotEqual(self.hash_of(program, "a", "x"),
                                    self.hash_of(program, "x", "x"), "a reset hid the past")
        self.assertEqual(self.run_natively(self.build("own_hash.c", kind=None), "a").stdout, b"0\n")

    def test_each_way_through_a_recursion_has_a_path_hash_of_its_own(self):
        for compiler, level in itertools.product(COMPILERS, ["-O0", "-O2"]):
            with self.subTest(compiler=compiler, level=level):
                program = self.build("recursion.c", level, compiler=compiler)
                self.assertEqual(len(set(self.run_natively(program).stdout.split())), 2048)

    def test_the_hashes_of_random_programs_differ_where_their_ways_do(self):
        source = self.folder / "random.c"
        ways = itertools.product(["-O2", "-Os", "-O0", "-O3"], COMPILERS)
        for seed, (level, compiler) in zip(range(SEEDS), itertools.cycle(ways)):
            source.write_text(random_program(seed))
            for kind in KINDS:
                with self.subTest(seed=seed, compiler=compiler, kind=kind):
                    program = self.build(source, level, *["-fPIC"] * (seed % 3 == 0),
                                         compiler=compiler, kind=kind)
                    lines = map(bytes.split, self.run_natively(program).stdout.splitlines())
                    pairs = {(order if kind == "path" else counts, hashed)
                             for order, counts, hashed in lines}
                    self.assertGreater(len(pairs), 20)
                    self.assertEqual(len({hashed for _, hashed in pairs}), len(pairs))


class Behaviour(HashedTest):
    def test_awkward_code_computes_the_same_and_replays(self):
        variants = [["-O0", "-static"], ["-O2", "-fPIC"], ["-Os", "-pipe"], ["-O3", "-static"],
                    ["-O2", "-masm=intel", "-fcf-protection"],
                    ["-O2", "-mcmodel=large", "-fno-pie", "-no-pie"]]
        expected = self.run_natively(self.build("awkward.c", kind=None)).stdout
        for compiler, (flags, kind) in itertools.product(COMPILERS,
                                                         zip(variants, itertools.cycle(KINDS))):
            with self.subTest(compiler=compiler, flags=flags):
                program = self.build("awkward.c", *flags, compiler=compiler, kind=kind)
                self.assertEqual(self.run_natively(program).stdout, expected)
                self.audit([program], "--runs", "2")
                self.assert_replays(self.record([program]))
                self.assertEqual(self.json("verify", LOG)["hashes"], ["event", "memory", kind])

    def test_thunks_and_other_linkers_work(self):
        expected = self.run_natively(self.build("awkward.c", kind=None)).stdout
        for compiler, *flags in [("clang", "-mretpoline"), ("gcc", "-mindirect-branch=thunk"),
                                 ("gcc", "-fuse-ld=gold", "-ffunction-sections",
                                  "-Wl,--gc-sections")]:
            with self.subTest(flags=flags):
                program = self.build("awkward.c", *flags, compiler=compiler)
                self.assertEqual(self.run_natively(program).stdout, expected)

    def test_a_cmake_project_builds_passes_and_replays(self):
        for compiler, kind in ("c++", "path"), ("clang++", "edges"):
            with self.subTest(compiler=compiler):
                self.run_natively("cmake", "-S", SOURCES / "project", "-B", compiler,
                                  "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
                                  f"-DCMAKE_CXX_COMPILER={compiler}",
                                  f"-DCMAKE_CXX_COMPILER_LAUNCHER={DREC};cc;--hash;{kind}")
                self.run_natively("cmake", "--build", compiler)
                self.assert_replays(self.record(["ctest", "--test-dir", compiler]))
                self.assertIn(kind, self.json("verify", LOG, "--no-fast-path")["hashes"])
                program = f"{compiler}/sum"
                first = self.audit([program, "1", "x"], "--runs", "5")["hash"]
                self.assertEqual(self.hash_of(program, "2", "y"), first)
                self.assertNotEqual(self.hash_of(program, "1", "1x"), first)

    @needs_rdrand
    def test_only_an_execution_hash_sees_a_branch_that_leaves_no_trace(self):
        self.assert_replays(self.record([self.build("unseen_branch.c", kind=None)]))
        for compiler, options in zip(COMPILERS, [[], ["--no-fast-path"]]):
            with self.subTest(compiler=compiler):
                self.record([self.build("unseen_branch.c", compiler=compiler)], *options)
                divergence = self.json("verify", LOG, *options, status=1)["divergence"]
                self.assertEqual(divergence["kind"], "path")
                self.assertIn("write(1", divergence["recorded"])
