"""How long drec triage takes on a parser with six bugs, and how that grows with the inputs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Iterator

import table
from measure import Bench, Run, RunFailed
from workloads import Job

CASE = Path(__file__).resolve().parent.parent / "tests" / "cli" / "triaged"
BUILDS = {"ASan": ["-fsanitize=address"], "libFuzzer": ["-fsanitize=address,fuzzer", "-DFUZZING"]}
BUGS = 6
PER_BUG = 20
TARGET_SECONDS = 30
TARGET_SECONDS_MINIMIZING = 120
GROWTH = 10
MOST_MEMORY_GROWTH = 1.25


def triage(drec: Path, scratch: Path, build: str, per_bug: int, *options: str) -> Run:
    for folder in "in", "out":
        shutil.rmtree(scratch / folder, ignore_errors=True)
    subprocess.run([sys.executable, str(CASE / "make_drawings.py"), "in", str(per_bug)],
                   cwd=scratch, check=True)
    bench = Bench(drec, scratch, Job([], statuses=(1,)), watch_memory=True)
    run = bench.run("triage", [str(drec), "triage", "in", "-o", "out", "--json", *options, "--",
                               f"./{build}", "@@"])
    buckets = json.loads((scratch / "triage.out").read_text())["buckets"]
    found = [[name.rpartition("-")[0] for name in bucket["inputs"]] for bucket in buckets]
    if len(found) != BUGS or any(bugs != bugs[:1] * per_bug for bugs in found):
        raise RunFailed(f"the {build} build gave other buckets than its {BUGS} bugs")
    return run


def row(title: str, run: Run, seconds: float, memory_target: str = "") -> str:
    return table.line(title, f"{run.seconds:.1f} s",
                      f"{seconds:.0f} s, {table.verdict(run.seconds <= seconds)}",
                      f"{run.peak_bytes >> 20} MiB", memory_target)


def measure(drec: Path, scratch: Path, grows: bool) -> Iterator[str]:
    """Either both builds with and without --minimize, or one with many inputs."""
    yield "\n" + table.line("triage", "time", "target", "peak RSS", "target")
    yield table.line(*["---"] * 5)
    count = BUGS * PER_BUG + PER_BUG // 2
    for build, flags in list(BUILDS.items())[:1 if grows else None]:
        subprocess.run(["clang", "-g", "-O1", *flags, str(CASE / "drawing.c"), "-o", build],
                       cwd=scratch, check=True)
        few = triage(drec, scratch, build, PER_BUG)
        yield row(f"{build}, {count} inputs", few, TARGET_SECONDS)
        if grows:
            many = triage(drec, scratch, build, GROWTH * PER_BUG)
            allowed = int(MOST_MEMORY_GROWTH * few.peak_bytes)
            yield row(f"{build}, {GROWTH * count:,} inputs", many, GROWTH * few.seconds,
                      f"{allowed >> 20} MiB, {table.verdict(many.peak_bytes <= allowed)}")
        else:
            yield row(f"{build}, {count} inputs, `--minimize`",
                      triage(drec, scratch, build, PER_BUG, "--minimize"),
                      TARGET_SECONDS_MINIMIZING)
