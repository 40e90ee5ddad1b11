"""What is measured, and the targets."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

from c_project import write_project

MIB = 1 << 20
START_UP_RUNS = 100
START_UP_TARGET_MS = 10
MEMORY_TARGET_MIB = 100
TICKS_PER_SECOND = 100
TICKS_TARGET = 0.7  # The share of the ticks due that reach a recorded guest.
HEAP_SIZES_MIB = 10, 100, 1024
HEAP_POSITIONS = 11
STORM_INTERVAL_US = 20
MAKE_FILES = 40
SPAWNS = 200
SWITCHES = 10_000
BUSY_STEPS = 300_000_000

NODE_LOOP = "let s=0,o={};for(let i=0;i<3e8;i++){o[i&1023]=s;s=(s*31+i)|0}"

PYTHON_UNDER_TIMER = """
import signal, time
ticks = 0
def count(number, frame):
    global ticks
    ticks += 1
signal.signal(signal.SIGALRM, count)
start = time.monotonic()
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
table = {}
for i in range(8000000):
    table[i % 5000] = str(i)
signal.setitimer(signal.ITIMER_REAL, 0)
print(ticks, time.monotonic() - start)
"""


@dataclass(frozen=True)
class Job:
    """A command whose inputs exist. It runs in the scratch folder."""

    command: list[str]
    stdin: Path = Path(os.devnull)
    creates: tuple[str, ...] = ()  # Removed before each run.
    statuses: tuple[int, ...] = (0,)
    variables: dict[str, str] = field(default_factory=dict)
    reports: bool = False  # It prints lines of numbers, which are read as they come.


@dataclass(frozen=True)
class Workload:
    title: str
    record_target: float  # Wall time against native.
    replay_target: float
    prepare: Callable[[Path], Job]  # Makes the inputs in the scratch folder.


def gzip(scratch: Path) -> Job:
    newest = max(Path("/usr/include/c++").glob("*/bits"), key=lambda bits: int(bits.parent.name))
    headers = b"".join(header.read_bytes() for header in sorted(newest.glob("*.h")))
    (scratch / "headers").write_bytes(headers * 4)
    return Job(["gzip", "-6", "-c", "headers"])


def sqlite(scratch: Path) -> Job:
    script = scratch / "inserts.sql"
    script.write_text(
        "pragma synchronous=off;\ncreate table t(id integer primary key, name text);\n"
        + "".join(f"insert into t values({row}, 'row {row}');\n" for row in range(20_000))
        + "select count(*) from t;\n")
    return Job(["sqlite3", "inserts.db"], stdin=script, creates=("inserts.db",))


def find(_scratch: Path) -> Job:
    """It exits with 1 if the user may not read some folder."""
    return Job(["find", "/usr", "-xdev", "-type", "f"], statuses=(0, 1))


def make(scratch: Path) -> Job:
    """The variables are emptied so that a make which runs the benchmark lends it no job slots."""
    write_project(scratch, MAKE_FILES)
    return Job(["make", "-B", "-j2"], variables={"MAKEFLAGS": "", "MFLAGS": ""})


def plain(*command: str) -> Callable[[Path], Job]:
    return lambda _scratch: Job(list(command))


def counting_ticks(*command: str) -> Callable[[Path], Job]:
    """The command reports the ticks that it got, and the seconds for which its timer ran."""
    return lambda _scratch: Job(list(command), reports=True)


def large_reads(scratch: Path) -> Job:
    """2 GiB that do not compress, and that arrive faster than a log can be written."""
    (scratch / "noise").write_bytes(os.urandom(64 * MIB))
    return Job(["cksum", *["noise"] * 32])


def position_jobs(guests: Path) -> dict[str, Job]:
    """By title. Where the kernel cannot track writes, each pair is the same thing twice."""
    settings: dict[str, dict[str, str]] = {
        "": {}, ", without write tracking": {"DREC_DISABLE": "write-tracking"}}
    return {
        f"{size} MiB of heap{remark}": Job(
            [str(guests / "under_timer"), "heap", str(size), str(HEAP_POSITIONS)],
            variables=variables, reports=True)
        for remark, variables in settings.items() for size in HEAP_SIZES_MIB}


def storm_job(guests: Path, activity: str, interval_us: int) -> Job:
    """An interval of 0 sends no signal."""
    return Job([str(guests / "under_timer"), activity, str(interval_us)], reports=True)


def tasks_job(guests: Path, activity: str, count: int) -> Job:
    return Job([str(guests / "many_tasks"), activity, str(count)])


def timed_workloads(guests: Path) -> dict[str, Workload]:
    read_clock = guests / "read_clock"
    loop = "print(sum(i*i%7 for i in range(15000000)))"
    return {
        "gzip": Workload("gzip", 1.05, 1.05, gzip),
        "python": Workload("Python loop", 1.05, 1.05, plain("/usr/bin/python3", "-c", loop)),
        "sqlite3": Workload("sqlite3 inserts", 1.25, 1.0, sqlite),
        "find": Workload("`find /usr`", 1.25, 1.0, find),
        "tar": Workload("`tar` of /usr/include", 1.5, 1.0,
                        plain("tar", "cf", "-", "-C", "/usr", "include")),
        "dd": Workload("`dd bs=1`", 1.8, 1.0,
                       plain("dd", "bs=1", "count=2000000", "if=/dev/zero", "of=/dev/null")),
        "raw-clock": Workload("raw clock", 1.8, 1.0, plain(str(read_clock), "raw")),
        "vdso-clock": Workload("vDSO clock", 12, 2, plain(str(read_clock), "vdso")),
        "python-timer": Workload("Python under a timer", 1.2, 1.5,
                                 counting_ticks("/usr/bin/python3", "-c", PYTHON_UNDER_TIMER)),
        "loop-timer": Workload("tight loop under a timer", 1.2, 5,
                               counting_ticks(str(guests / "under_timer"), "tight")),
        "make": Workload(f"`make -j2` of {MAKE_FILES} C files", 1.5, 1.5, make),
        "node": Workload("node, a hot loop", 1.3, 1.5, plain("node", "-e", NODE_LOOP)),
    }
