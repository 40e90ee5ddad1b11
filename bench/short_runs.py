"""How many short runs a campaign makes in a second."""

import os
from pathlib import Path
from statistics import median
from typing import Iterator

import table
from measure import tool

RUNS_PER_JOB = 300
KINDS = {"steady": "steady, no log", "dropped": "log dropped", "kept": "log written"}


def cell(guests: Path, kind: str, command: list[str], runs: int, scratch: Path) -> str:
    jobs = len(os.sched_getaffinity(0))
    rates, costs = zip(*(map(float, tool(str(guests / "short_runs"), kind, str(jobs),
                                         str(jobs * RUNS_PER_JOB), *command,
                                         scratch=scratch).split()) for _ in range(runs)))
    return f"{median(rates):.0f}, {median(costs):.1f} ms"


def measure(guests: Path, runs: int, scratch: Path) -> Iterator[str]:
    commands = {"`/bin/true`": ["/bin/true"],
                "two threads, 20 switches": [str(guests / "many_tasks"), "switch", "20"]}
    yield "\nRuns a second on all cores, and the processor time of each:\n"
    yield table.line("command", *KINDS.values())
    yield table.line(*["---"] * (1 + len(KINDS)))
    for title, command in commands.items():
        yield table.line(title, *(cell(guests, kind, command, runs, scratch) for kind in KINDS))
