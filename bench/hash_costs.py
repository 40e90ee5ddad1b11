"""What the execution hashes cost, beside the compilers' own coverage flags."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Iterator, Optional

import table
from measure import Bench, RunFailed, tool
from workloads import Job

SOURCES = Path(__file__).resolve().parent / "hashed"
WORKLOADS = {"JSON": "json_round_trips.cc", "images": "image_round_trips.c"}
DRIVERS = {"gcc": {".c": "gcc", ".cc": "g++"}, "clang": {".c": "clang", ".cc": "clang++"}}
OWN_EDGE_FLAGS = {"gcc": "-fprofile-arcs", "clang": "-fsanitize-coverage=inline-8bit-counters"}
SIZE_TARGET = 2


@dataclass(frozen=True)
class Variant:
    title: str
    wrapper: list[str]
    flags: list[str]
    target: Optional[float] = None


def variants(drec: Path, compiler: str) -> list[Variant]:
    """The first is the plain build."""
    path, edges = ([str(drec), "cc", "--hash", kind] for kind in ("path", "edges"))
    return [Variant("plain", [], []),
            Variant("path", path, [], 1.25),
            Variant("path, `-fPIC`", path, ["-fPIC"]),
            Variant("`trace-pc`", [], ["-fsanitize-coverage=trace-pc"]),
            Variant("edges", edges, [], 1.10),
            Variant("edges, `-fPIC`", edges, ["-fPIC"]),
            Variant("own counters", [], [OWN_EDGE_FLAGS[compiler]])]


def build(source: Path, driver: str, variant: Variant, name: str, scratch: Path) -> int:
    """Gives the size of the code."""
    tool(*variant.wrapper, driver, "-O2", *variant.flags, "-c", str(source), "-o", f"{name}.o",
         scratch=scratch)
    tool(driver, f"{name}.o", "callbacks.o", "-lm", "-lgcov", "-o", name, scratch=scratch)
    return int(re.findall(r"(?m)^\.text +(\d+)", tool("size", "-A", name, scratch=scratch))[0])


def cell(variant: Variant, time: float, size: float) -> str:
    text = f"{time:.2f}x, {size:.2f}x"
    if variant.target is None:
        return text
    return f"{text}, {table.verdict(time <= variant.target and size <= SIZE_TARGET)}"


def measure_one(source: Path, compiler: str, drec: Path, runs: int, scratch: Path) -> list[str]:
    builds = {f"build{number}": each for number, each in enumerate(variants(drec, compiler))}
    sizes = {name: build(source, DRIVERS[compiler][source.suffix], variant, name, scratch)
             for name, variant in builds.items()}
    bench = Bench(drec, scratch, Job([]))
    plain, *others = builds
    ratios: dict[str, list[float]] = {name: [] for name in others}
    # The machine's speed drifts, so each run is held against the plain ones on either side of it.
    seconds = [bench.run(plain, [f"./{plain}"]).seconds]
    for name in others * runs:
        own = bench.run(name, [f"./{name}"]).seconds
        seconds.append(bench.run(plain, [f"./{plain}"]).seconds)
        ratios[name].append(2 * own / sum(seconds[-2:]))
    if len({(scratch / f"{name}.out").read_bytes() for name in builds}) > 1:
        raise RunFailed(f"the builds of {source.name} print different results")
    return [f"{median(seconds) * 1000:.0f} ms",
            *(cell(builds[name], median(ratios[name]), sizes[name] / sizes[plain])
              for name in others)]


def measure(drec: Path, runs: int, scratch: Path) -> Iterator[str]:
    titles = ["workload", *(variant.title for variant in variants(drec, "gcc"))]
    yield "\nTime and size of the code against the plain build:\n"
    yield table.line(*titles)
    yield table.line(*["---"] * len(titles))
    tool("gcc", "-O2", "-c", str(SOURCES / "one_multiply.c"), "-o", "callbacks.o", scratch=scratch)
    for title, source in WORKLOADS.items():
        for compiler in DRIVERS:
            yield table.line(f"{title}, {compiler}",
                             *measure_one(SOURCES / source, compiler, drec, runs, scratch))
