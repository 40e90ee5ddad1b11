"""How long `drec compare` takes on a tiny program, and how that grows with the inputs."""

import ctypes
import json
import os
from pathlib import Path
from typing import Iterator

import table
from measure import Bench, Run, RunFailed
from workloads import MIB, Job

PAIRS = int(os.environ.get("DREC_BENCH_PAIRS", "30000"))
TARGET_SECONDS = 240 * PAIRS / 30_000
GROWTH = 10
MEMORY_GROWTH_TARGET = 1.25


def count_differences(xs: range, ys: range) -> int:
    return sum((ctypes.c_int32(x**3).value > y * 10**6) != (x**3 > y * 10**6)
               for x in xs for y in ys)


def compare(drec: Path, guests: Path, scratch: Path, xs: range, ys: range) -> Run:
    command = [str(drec), "--quiet", "compare", "--json",
               "--old", f"'{guests}/cube_narrow' {{x}} {{y}}",
               "--new", f"'{guests}/cube_wide' {{x}} {{y}}",
               "--range", f"x={xs[0]}..{xs[-1]}", f"y={ys[0]}..{ys[-1]}"]
    bench = Bench(drec, scratch, Job([], statuses=(1,)), watch_memory=True)
    run = bench.run("compare", command)
    result = json.loads((scratch / "compare.out").read_text())
    if not result["exact"] or result["different"] != count_differences(xs, ys):
        raise RunFailed(f"compare counted {result['different']}, not {count_differences(xs, ys)}")
    return run


def measure(drec: Path, guests: Path, scratch: Path) -> Iterator[str]:
    # Around the first x whose cube overflows, so that half of the inputs differ.
    width = PAIRS // GROWTH
    xs = range(1291 - width // 2, 1291 - width // 2 + width)
    small, large = (compare(drec, guests, scratch, xs, range(rows)) for rows in (1, GROWTH))

    def ratio(value: float, target: float) -> str:
        return f"{value:.2f}x of {target}x, {table.verdict(value <= target)}"

    yield "\n" + table.line("`drec compare`", "time", "peak RSS")
    yield table.line(*["---"] * 3)
    yield table.line(f"{width:,} pairs", f"{small.seconds:.1f} s",
                     f"{small.peak_bytes / MIB:.0f} MiB")
    yield table.line(f"{width * GROWTH:,} pairs",
                     f"{large.seconds:.1f} s of {TARGET_SECONDS:.0f} s, "
                     f"{table.verdict(large.seconds <= TARGET_SECONDS)}",
                     f"{large.peak_bytes / MIB:.0f} MiB")
    yield table.line("ten times the inputs", ratio(large.seconds / small.seconds, GROWTH),
                     ratio(large.peak_bytes / small.peak_bytes, MEMORY_GROWTH_TARGET))
