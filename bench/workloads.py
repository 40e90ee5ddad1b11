"""What is measured, and the targets."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

MIB = 1 << 20
START_UP_RUNS = 100
START_UP_TARGET_MS = 10
MEMORY_TARGET_MIB = 100


@dataclass(frozen=True)
class Job:
    """A command whose inputs exist. It runs in the scratch folder."""

    command: list[str]
    stdin: Path = Path(os.devnull)
    creates: tuple[str, ...] = ()  # Removed before each run.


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


def plain(*command: str) -> Callable[[Path], Job]:
    return lambda _scratch: Job(list(command))


def large_reads(scratch: Path) -> Job:
    """2 GiB that do not compress, and that arrive faster than a log can be written."""
    (scratch / "noise").write_bytes(os.urandom(64 * MIB))
    return Job(["cksum", *["noise"] * 32])


def timed_workloads(read_clock: Path) -> dict[str, Workload]:
    loop = "print(sum(i*i%7 for i in range(15000000)))"
    return {
        "gzip": Workload("gzip", 1.05, 1.05, gzip),
        "python": Workload("Python loop", 1.05, 1.05, plain("/usr/bin/python3", "-c", loop)),
        "sqlite3": Workload("sqlite3 inserts", 1.25, 1.0, sqlite),
        "find": Workload("`find /usr`", 1.25, 1.0, plain("find", "/usr", "-xdev", "-type", "f")),
        "tar": Workload("`tar` of /usr/include", 1.5, 1.0,
                        plain("tar", "cf", "-", "-C", "/usr", "include")),
        "dd": Workload("`dd bs=1`", 1.8, 1.0,
                       plain("dd", "bs=1", "count=2000000", "if=/dev/zero", "of=/dev/null")),
        "raw-clock": Workload("raw clock", 1.8, 1.0, plain(str(read_clock), "raw")),
        "vdso-clock": Workload("vDSO clock", 12, 2, plain(str(read_clock), "vdso")),
    }
