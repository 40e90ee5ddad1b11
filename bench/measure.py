"""Running a job natively, recorded and replayed."""

import filecmp
import json
import os
import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from workloads import Job


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Report:
    """A line that a guest printed."""

    arrival: float  # By the benchmark's clock, since a replayed guest's shows the recorded time.
    numbers: list[float]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int  # 0 unless memory was watched.
    reports: list[Report]


@dataclass(frozen=True)
class Round:
    native: Run
    record: Run
    replay: Run
    log_bytes: int
    bytes_per_event: float  # Without the embedded files.


def tool(*command: str, scratch: Path) -> str:
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RunFailed(f"{command[0]} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def watch_peak_memory(process: "subprocess.Popen[bytes]") -> int:
    """The process's own peak resident size. That of wait4 would include its guest's."""
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        if found := re.search(r"VmHWM:\s*(\d+) kB", status):
            peak = int(found[1]) * 1024
        time.sleep(0.002)
    return peak


def read_reports(pipe: IO[bytes], copy: IO[bytes]) -> list[Report]:
    reports = []
    for line in pipe:
        reports.append(Report(time.perf_counter(), [float(word) for word in line.split()]))
        copy.write(line)
    return reports


@dataclass(frozen=True)
class Bench:
    drec: Path
    scratch: Path
    job: Job
    watch_memory: bool = False

    def rounds(self, count: int) -> list[Round]:
        """Interleaved, so that a change in the machine's speed meets all three alike."""
        self.round()  # Warms the caches.
        return [self.round() for _ in range(count)]

    def round(self) -> Round:
        log = self.scratch / "bench.drec"
        log.unlink(missing_ok=True)
        drec = [str(self.drec), "--quiet"]
        native = self.run("native", self.job.command)
        record = self.run("record", [*drec, "record", "-o", log.name, "--", *self.job.command])
        replay = self.run("replay", [*drec, "replay", log.name])

        filecmp.clear_cache()
        same_stdout = filecmp.cmp(self.scratch / "record.out", self.scratch / "replay.out", False)
        if not same_stdout or self.guest_stderr("record") != self.guest_stderr("replay"):
            raise RunFailed(f"the replay of {shlex.join(self.job.command)} printed something else")
        info = json.loads(tool(*drec, "info", "--json", log.name, scratch=self.scratch))
        return Round(native, record, replay, log.stat().st_size,
                     info["bytes"]["events"] / info["events"])

    def run(self, name: str, command: list[str]) -> Run:
        out, err = self.scratch / f"{name}.out", self.scratch / f"{name}.err"
        for stale in (out.name, err.name, *self.job.creates):
            (self.scratch / stale).unlink(missing_ok=True)

        environment = os.environ | self.job.variables
        with self.job.stdin.open("rb") as stdin, out.open("wb") as stdout, err.open("wb") as stderr:
            start = time.perf_counter()
            with subprocess.Popen(command, cwd=self.scratch, env=environment, stdin=stdin,
                                  stdout=subprocess.PIPE if self.job.reports else stdout,
                                  stderr=stderr) as process:
                reports = read_reports(process.stdout, stdout) if process.stdout else []
                peak_bytes = watch_peak_memory(process) if self.watch_memory else 0
                status = process.wait()
                seconds = time.perf_counter() - start
        if status not in self.job.statuses:
            complaint = err.read_text(errors="replace")[-2000:]
            raise RunFailed(f"{shlex.join(command)} exited with {status}:\n{complaint}")
        return Run(seconds, peak_bytes, reports)

    def guest_stderr(self, name: str) -> bytes:
        return re.sub(rb"(?m)^drec: .*\n", b"", (self.scratch / f"{name}.err").read_bytes())
