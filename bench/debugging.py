"""How long the real gdb takes to go backwards in a program that computes with no system call."""

import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Iterator

import table
from measure import Bench, RunFailed
from workloads import Job

KINDS = {"heap": "10 MiB heap", "calls": "recursion", "counter": "registers repeat"}
BUILDS = {"late_crash_O0": "`-O0`", "late_crash_O2": "`-O2`"}
CRASHED = 128 + signal.SIGSEGV
SESSION_SECONDS = 3
LONG_SECONDS = 60
REVERSE_NEXTS = 40
REVERSE_NEXT_TARGET = 0.2
MARK = "bench: done"

# Each command, and what gdb must answer.
SESSION = [("continue", "SIGSEGV"), ("watch -l result", "atchpoint"),
           ("reverse-continue", "spoil"), ("reverse-finish", "main"), ("reverse-next", ""),
           ("reverse-stepi", ""), ("continue", "New value"), ("continue", "SIGSEGV")]


@dataclass(frozen=True)
class Recording:
    drec: Path
    scratch: Path

    def make(self, program: Path, kind: str, seconds: float) -> None:
        trial = 20_000
        command = [str(program), kind]
        took = self.run("native", [*command, str(trial)])
        self.run("record", [str(self.drec), "--quiet", "record", "-o", "bench.drec", "--",
                            *command, str(int(trial * seconds / took))])

    def replay(self) -> float:
        return self.run("replay", [str(self.drec), "--quiet", "replay", "bench.drec"])

    def run(self, name: str, command: list[str]) -> float:
        job = Job([], statuses=(CRASHED, -signal.SIGSEGV))
        return Bench(self.drec, self.scratch, job).run(name, command).seconds

    def debug(self, script: list[tuple[str, str]]) -> list[float]:
        """The seconds that each command took. The first includes the start of drec and gdb."""
        command = [str(self.drec), "debug", "bench.drec", "--", "-nx", "-batch"]
        for line, _ in script:
            command += ["-ex", line, "-ex", f"echo {MARK}\\n"]
        times = [time.perf_counter()]
        answers = [""]
        with subprocess.Popen(command, cwd=self.scratch, stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as gdb:
            for line in gdb.stdout or []:
                answers[-1] += line
                if MARK in line:
                    times.append(time.perf_counter())
                    answers.append("")
        if len(times) <= len(script):
            raise RunFailed(f"gdb ended early:\n{answers[-1][-2000:]}")
        for (line, expected), answer in zip(script, answers):
            if expected not in answer or "No more reverse" in answer:
                raise RunFailed(f"gdb answered `{line}` with:\n{answer[-2000:]}")
        return [later - earlier for earlier, later in zip(times, times[1:])]


def session_line(recording: Recording, title: str, runs: int) -> str:
    rounds = [(recording.replay(), recording.debug(SESSION)) for _ in range(runs)]
    replay = median(seconds for seconds, _ in rounds)
    forwards, backwards = (median(times[index] for _, times in rounds) for index in (0, 2))
    whole = median(sum(times) for _, times in rounds)
    allowed = 5 * replay + 3
    return table.line(title, *(f"{seconds:.1f} s" for seconds in (replay, forwards, backwards)),
                      f"{whole:.1f} s of {allowed:.1f} s, {table.verdict(whole <= allowed)}")


def reverse_next_line(recording: Recording) -> str:
    _, *times = recording.debug([("continue", "SIGSEGV"), *[("reverse-next", "")] * REVERSE_NEXTS])
    return (f"\n{REVERSE_NEXTS} times `reverse-next` at the end of {recording.replay():.0f} s with "
            f"a 10 MiB heap: median {median(times) * 1000:.0f} ms, slowest "
            f"{max(times) * 1000:.0f} ms, {table.verdict(max(times) <= REVERSE_NEXT_TARGET)}")


def measure(drec: Path, guests: Path, runs: int, scratch: Path) -> Iterator[str]:
    recording = Recording(drec, scratch)
    titles = ["debugged program", "plain replay", "to the crash", "`reverse-continue`", "session"]
    yield "\n" + table.line(*titles)
    yield table.line(*["---"] * len(titles))
    for kind, title in KINDS.items():
        for program, flags in BUILDS.items():
            recording.make(guests / program, kind, SESSION_SECONDS)
            yield session_line(recording, f"{title}, {flags}", runs)
    recording.make(guests / "late_crash_O0", "heap", LONG_SECONDS)
    yield reverse_next_line(recording)
