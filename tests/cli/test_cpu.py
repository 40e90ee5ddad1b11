"""What a guest sees of the CPU under --cpu, and which CPUs may replay it."""

import json
import shlex
import subprocess
import unittest
from pathlib import Path

from harness import DREC, GUESTS, LOG, PROGRAMS, DrecTest, shell

CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
V2 = {"pni", "ssse3", "cx16", "sse4_1", "sse4_2", "popcnt", "lahf_lm"}
V3 = V2 | {"fma", "movbe", "xsave", "avx", "f16c", "bmi1", "avx2", "bmi2", "abm"}
NOTHING = [0, 0, 0, 0]
EAX, EBX, ECX, EDX = range(4)

needs_v2 = unittest.skipUnless(V2 <= CPU_FLAGS, "needs x86-64-v2")
needs_v3 = unittest.skipUnless(V3 <= CPU_FLAGS, "needs x86-64-v3")


def bits(word, but=()):
    return {number for number in range(32) if word >> number & 1} - set(but)


class Levels(DrecTest):
    def seen_at(self, level, **how):
        recorded = self.record([PROGRAMS / "show_cpu"], "--cpu", level, **how)
        self.assert_replays(recorded)
        seen = json.loads(recorded.stdout)
        self.assertEqual(seen["root"], 3)
        return seen

    def assert_shows_only(self, seen, in_leaf_1, in_extended_leaf, leaves):
        self.assertEqual(bits(seen["1.0"][ECX], but=[21, 31]), in_leaf_1)  # x2APIC, hypervisor
        self.assertEqual(bits(seen["80000001.0"][ECX], but=[1, 22]), in_extended_leaf)  # Topology
        self.assertEqual(bits(seen["80000001.0"][EDX]) & {22, 27, 30, 31}, set())
        self.assertEqual((seen["80000008.0"][EBX], seen["hwcap2"]), (0, 0))
        self.assertEqual({leaf for leaf, words in seen.items() if "." in leaf and words != NOTHING},
                         {"0.0", "1.0", "80000001.0", "80000008.0", *leaves})

    @needs_v2
    def test_v2_has_no_xsave(self):
        self.assert_shows_only(self.seen_at("x86-64-v2"), {0, 9, 13, 19, 20, 23}, {0}, [])
        self.assertEqual(set(self.json("info", LOG)["cpu"]["features"]), V2)

    @needs_v3
    def test_v3_has_avx2_and_room_for_the_registers_of_a_larger_cpu(self):
        for disabled in "", "cpuid-faulting":
            with self.subTest(disabled):
                seen = self.seen_at("x86-64-v3", variables={"DREC_DISABLE": disabled})
                self.assert_shows_only(seen, {0, 9, 12, 13, 19, 20, 22, 23, 26, 27, 28, 29}, {0, 5},
                                       ["7.0", "d.0", "d.2"])
                self.assertEqual([bits(word) for word in seen["7.0"]],
                                 [set(), {3, 5, 8}, set(), set()])
                self.assertEqual((seen["xcr0"], seen["d.0"][EAX], seen["d.2"][:2]),
                                 (7, 7, [256, 576]))
                self.assertGreaterEqual(seen["d.0"][EBX], 2688)
        cpu = self.json("info", LOG)["cpu"]
        self.assertEqual((cpu["level"], set(cpu["features"])), ("x86-64-v3", V3))
        self.assertRegex(self.drec("info", LOG).stdout, rb"\ncpu .*\(x86-64-v3\)\nneeds .* avx2 ")

    @needs_v3
    def test_native_is_this_cpu_and_even_xgetbv_is_an_event(self):
        seen = self.seen_at("native")
        real = json.loads(subprocess.check_output([PROGRAMS / "show_cpu"], timeout=60))
        for key in "0.0", "d.2", "xcr0", "hwcap2":
            self.assertEqual(seen[key], real[key])
        self.assertIn(f"xgetbv = {real['xcr0']:#x}", self.drec("dump", LOG).stdout.decode())
        features = set(self.json("info", LOG)["cpu"]["features"])
        # Any supported kernel knows these.
        known = V3 | {"aes", "pclmulqdq", "adx", "sha_ni", "sse4a", "xsavec", "gfni", "vaes",
                      "clwb", "avx512f", "avx512bw", "avx512vl", "avx512vbmi", "avx512_vnni"}
        self.assertEqual(features & known, CPU_FLAGS & known)
        self.assertEqual(features & {"rdrand", "rtm", "mpx", "smap", "xsaves", "erms"}, set())

    @needs_v2
    def test_every_command_that_records_takes_it(self):
        (self.folder / "in").mkdir()
        (self.folder / "in/one").write_text("1")
        crash = GUESTS / "bare_crash"
        for words in (["hash", "--", crash], ["triage", "in", "--", crash],
                      ["compare", f"--old={crash}", "--new=true", "--inputs=in"]):
            with self.subTest(words[0]):
                self.drec(words[0], "--cpu=x86-64-v2", "-o", words[0], *words[1:], status=[0, 1])
                logs = list((self.folder / words[0]).glob("*.drec"))
                self.assertEqual({self.json("info", log)["cpu"]["level"] for log in logs},
                                 {"x86-64-v2"})

    @needs_v2
    def test_work_for_another_level_is_neither_resumed_nor_merged(self):
        (self.folder / "in").mkdir()
        (self.folder / "in/one").write_text("1")
        for level in "native", "x86-64-v2":
            self.drec("triage", "in", f"--cpu={level}", "-o", "t", GUESTS / "bare_crash", status=1)
        [bucket] = self.json("merge", "t", "-o", "merged", status=1)["buckets"]
        self.assertEqual(self.json("info", bucket["log"])["cpu"]["level"], "x86-64-v2")
        self.assertEqual((self.folder / "t/drec.ledger").stat().st_mode & 0o077, 0)
        for command, *words in (["hunt", "--runs=2", "true"], ["explore", "true"],
                                ["compare", "--old=echo {x}", "--new=echo {x}", "--range=x=1..2"]):
            with self.subTest(command):
                for number, level in (1, "native"), (2, "x86-64-v2"):
                    self.drec(command, f"--shard={number}/2", f"--cpu={level}",
                              "-o", f"{command}{number}", *words)
                self.drec("merge", f"{command}1", f"{command}2", "-o", command, status=2)

    def test_an_unknown_level(self):
        self.assert_says(self.drec("record", "--cpu=x86-64-v4", "true", status=125),
                         "native, x86-64-v2 or x86-64-v3")


@needs_v3
class SmallerCpu(DrecTest):
    """drec runs as a guest of drec, which shows it a CPU without AVX."""

    def test_levels_and_logs_that_need_more_are_refused_by_name(self):
        self.record([GUESTS / "bare_crash"], "--cpu=x86-64-v3", status=139)
        self.drec("record", "-o", "other.drec", GUESTS / "bare_fork", status=7)
        replays = {f"replay {LOG}": 125, f"verify {LOG}": 2, f"report {LOG}": 2,
                   f"diff {LOG} other.drec": 2, f"debug {LOG}": 125}
        records = {"record --cpu=x86-64-v3 true": 125, "hunt --cpu=x86-64-v3 true": 2}
        commands = {**replays, **records, f"info {LOG} >/dev/null": 0}
        script = "".join(f"{shlex.quote(DREC)} {words} 2>&1; echo \"<$?>\"\n" for words in commands)
        printed = self.drec("record", "-o", "/dev/null", "--cpu=x86-64-v2", *shell(script)).stdout
        lacks = "this CPU lacks fma, movbe, xsave, avx, f16c, bmi1, avx2, bmi2, abm"
        for (words, status), said in zip(commands.items(), printed.decode().split(">\n")):
            with self.subTest(words):
                self.assertRegex(said, rf"<{status}\Z")
                if status != 0:
                    self.assertRegex(said, rf"\Adrec: .*{lacks}.* --cpu x86-64-v2.*\n<")
        self.assertEqual(printed.count(b">\n"), len(commands))
        self.assertEqual({path.name for path in self.folder.iterdir()}, {LOG, "other.drec"})
