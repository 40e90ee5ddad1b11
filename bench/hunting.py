"""How soon drec hunt finds each planted bug, beside plain repetition."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, Iterator

import table
from measure import RunFailed

SOURCES = Path(__file__).resolve().parent.parent / "tests" / "cli" / "flaky"
HANG_S = 1
BUDGET_S = 60
REPETITION_S = 5
RATE_TARGET = 100
CORES = len(os.sched_getaffinity(0))


def build(source: Path, scratch: Path) -> Path:
    recipe = re.search(r"(?m)^// build: (.*)", source.read_text())
    if recipe is None:
        return source
    program = scratch / source.stem
    subprocess.run([*recipe[1].split(), str(source), "-o", str(program)], check=True)
    return program


def hunt(drec: Path, program: Path, scratch: Path, *options: str) -> dict[str, Any]:
    done = subprocess.run([str(drec), "hunt", "--json", f"--timeout={HANG_S}", *options, "--",
                           str(program)], cwd=scratch, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        raise RunFailed(f"the hunt in {program.name} failed:\n{done.stderr.decode()[-2000:]}")
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def fails(program: Path) -> bool:
    try:
        return subprocess.run([program], capture_output=True, timeout=HANG_S,
                              check=False).returncode != 0
    except subprocess.TimeoutExpired:
        return True


def repeat(program: Path) -> str:
    """On every core, until the first failure."""
    start = time.monotonic()
    outcomes: list[bool] = []
    found_at: list[float] = []

    def job(_: int) -> None:
        while not found_at and time.monotonic() - start < REPETITION_S:
            outcomes.append(has_failed := fails(program))
            if has_failed:
                found_at.append(time.monotonic() - start)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(job, range(CORES)))
    if found_at:
        return f"{len(outcomes)} runs, {found_at[0]:.1f} s"
    return f"none in {len(outcomes)} runs, {REPETITION_S} s"


def measure(drec: Path, runs: int, scratch: Path) -> Iterator[str]:
    yield ""
    yield table.line("planted bug", "hunts that found it", "runs", "seconds", "with its reduction",
                     "plain repetition")
    yield table.line(*["---"] * 6)
    for source in sorted(SOURCES.iterdir()):
        if "fails-by:" not in source.read_text():
            continue
        program = build(source, scratch)
        hunts = [hunt(drec, program, scratch, f"--budget={BUDGET_S}") for _ in range(runs)]
        found = [each for each in hunts if each["failures"]] or hunts
        first = median(min((one["first_seconds"] for one in each["failures"]), default=BUDGET_S)
                       for each in found)
        yield table.line(f"`{source.name}`",
                         f"{sum(bool(each['failures']) for each in hunts)} of {runs}",
                         f"{median(each['runs'] for each in found):.0f}", f"{first:.1f}",
                         f"{median(each['seconds'] for each in found):.1f}", repeat(program))

    program = build(SOURCES / "correct_tiny_threads.c", scratch)
    rate = median(each["runs"] / each["seconds"]
                  for each in (hunt(drec, program, scratch, "--runs=500") for _ in range(runs)))
    yield ""
    yield (f"A hunt in a threaded test of 1 ms: {rate:.0f} runs a second; target {RATE_TARGET}, "
           f"{table.verdict(rate >= RATE_TARGET)}.")
