"""The results in Markdown."""

import os
import platform
import re
from pathlib import Path
from statistics import mean, median
from typing import Callable

from measure import Round, Run
from workloads import (MEMORY_TARGET_MIB, MIB, START_UP_TARGET_MS, TICKS_PER_SECOND, TICKS_TARGET,
                       Workload)

HEADINGS = ["workload", "native", "record", "target", "replay", "target", "log", "per event"]


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(runs: int) -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.findall(r"model name\s*: (.*)", cpuinfo)[0]
    machine = "a virtual machine" if " hypervisor" in cpuinfo else "bare metal"
    return "\n".join([
        f"{model}, {len(os.sched_getaffinity(0))} cores, {machine}, Linux {platform.release()}.",
        f"Wall time against native, start-up included: medians of {runs} interleaved runs after a"
        " warm-up.",
        "",
        line(*HEADINGS),
        line(*["---"] * len(HEADINGS)),
    ])


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def against(value: float, target: float, form: str, target_form: str) -> tuple[str, str]:
    return form.format(value), f"{target_form.format(target)}, {verdict(value <= target)}"


def log_size(rounds: list[Round]) -> tuple[str, str]:
    return (f"{median(each.log_bytes for each in rounds) / MIB:.1f} MiB",
            f"{median(each.bytes_per_event for each in rounds):,.1f} B")


def speed_line(workload: Workload, rounds: list[Round]) -> str:
    native = median(each.native.seconds for each in rounds)
    record = median(each.record.seconds for each in rounds)
    replay = median(each.replay.seconds for each in rounds)
    return line(workload.title, f"{native * 1000:.0f} ms",
                *against(record / native, workload.record_target, "{:.2f}x", "{}x"),
                *against(replay / native, workload.replay_target, "{:.2f}x", "{}x"),
                *log_size(rounds))


def ticks_per_second(run: Run) -> float:
    ticks, seconds, *_ = run.reports[0].numbers
    return ticks / seconds


def ticks_line(workload: Workload, rounds: list[Round]) -> str:
    native = median(ticks_per_second(each.native) for each in rounds) / TICKS_PER_SECOND
    record = median(ticks_per_second(each.record) for each in rounds) / TICKS_PER_SECOND
    return line(f"{workload.title}: ticks that arrive", f"{native:.0%}", f"{record:.0%}",
                f"{TICKS_TARGET:.0%}, {verdict(record >= TICKS_TARGET)}", "", "", "", "")


def stretches(run: Run) -> list[tuple[float, float]]:
    """The seconds and the steps up to each tick that came in the guest's own code."""
    return [(after.arrival - before.arrival, after.numbers[0])
            for before, after in zip(run.reports, run.reports[1:]) if after.numbers[0] > 0]


def position_costs(run: Run, native: Run) -> list[float]:
    """What each stretch took beyond its steps, of which a tick that is held back leaves more."""
    per_step = median(seconds / steps for seconds, steps in stretches(native))
    return [seconds - steps * per_step for seconds, steps in stretches(run)]


def position_lines(title: str, rounds: list[Round]) -> list[str]:
    def cost(costs: list[list[float]], which: slice) -> str:
        return f"{1000 * median(mean(each[which]) for each in costs):+.1f} ms"

    record = [position_costs(each.record, each.native) for each in rounds]
    replay = [position_costs(each.replay, each.native) for each in rounds]
    return [line(f"{name} position, {title}", "", cost(record, which), "", cost(replay, which), "",
                 "", "")
            for name, which in (("the first", slice(1)), ("each later", slice(1, None)))]


def steps_per_second(run: Run) -> float:
    _, seconds, steps = run.reports[0].numbers
    return steps / seconds


def storm_line(activity: str, calm: Run, rounds: list[Round]) -> str:
    """Against a native run without signals, since a storm all but stops a native one too."""
    def progress(runs: list[Run]) -> str:
        share = median(map(steps_per_second, runs)) / steps_per_second(calm)
        return f"{share:.2%} at {median(map(ticks_per_second, runs)):.0f} signals/s"

    replay = median(each.replay.seconds / each.record.seconds for each in rounds)
    return line(f"{activity} in a storm of signals: share of the calm native rate",
                progress([each.native for each in rounds]),
                progress([each.record for each in rounds]), "",
                f"{replay:.2f}x the recording", "", *log_size(rounds))


def start_up_line(rounds: list[Round]) -> str:
    native = 1000 * mean(each.native.seconds for each in rounds)
    record = 1000 * mean(each.record.seconds for each in rounds)
    replay = 1000 * mean(each.replay.seconds for each in rounds)
    return line(f"`/bin/true`, mean of {len(rounds)}", f"{native:.1f} ms",
                *against(record - native, START_UP_TARGET_MS, "{:+.1f} ms", "{:+} ms"),
                f"{replay - native:+.1f} ms", "", *log_size(rounds))


def unit_cost_line(title: str, count: int, rounds: list[Round], idle: list[Round]) -> str:
    """The time for one of `count` repetitions. The `idle` rounds had none, and give the rest."""
    def cost(run_of: Callable[[Round], Run]) -> str:
        busy, base = (median(run_of(each).seconds for each in some) for some in (rounds, idle))
        return f"{(busy - base) / count * 1e6:.1f} µs"

    log_bytes = median(each.log_bytes for each in rounds) - median(each.log_bytes for each in idle)
    return line(title, cost(lambda each: each.native), cost(lambda each: each.record), "",
                cost(lambda each: each.replay), "", f"{log_bytes / count:.0f} B", "")


def busy_threads_line(rounds: list[Round]) -> str:
    """Threads take turns, so with two free cores nothing below 2x is possible."""
    native = median(each.native.seconds for each in rounds)
    record = median(each.record.seconds for each in rounds)
    replay = median(each.replay.seconds for each in rounds)
    return line("two busy threads", f"{native * 1000:.0f} ms", f"{record / native:.2f}x",
                "floor 2x", f"{replay / native:.2f}x", "floor 2x", *log_size(rounds))


def memory_line(result: Round) -> str:
    return line("the supervisor's peak RSS, 2 GiB of reads", "",
                *against(result.record.peak_bytes / MIB, MEMORY_TARGET_MIB, "{:.0f} MiB", "{} MiB"),
                *against(result.replay.peak_bytes / MIB, MEMORY_TARGET_MIB, "{:.0f} MiB", "{} MiB"),
                *log_size([result]))
