"""The results in Markdown."""

import os
import platform
import re
from pathlib import Path
from statistics import mean, median

from measure import Round
from workloads import MEMORY_TARGET_MIB, MIB, START_UP_TARGET_MS, Workload

HEADINGS = ["workload", "native", "record", "target", "replay", "target", "log"]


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


def against(value: float, target: float, form: str, target_form: str) -> tuple[str, str]:
    return form.format(value), f"{target_form.format(target)}, " + (
        "met" if value <= target else "**missed**")


def log_size(rounds: list[Round]) -> str:
    return f"{median(each.log_bytes for each in rounds) / MIB:.1f} MiB"


def speed_line(workload: Workload, rounds: list[Round]) -> str:
    native = median(each.native.seconds for each in rounds)
    record = median(each.record.seconds for each in rounds)
    replay = median(each.replay.seconds for each in rounds)
    return line(workload.title, f"{native * 1000:.0f} ms",
                *against(record / native, workload.record_target, "{:.2f}x", "{}x"),
                *against(replay / native, workload.replay_target, "{:.2f}x", "{}x"),
                log_size(rounds))


def start_up_line(rounds: list[Round]) -> str:
    native = 1000 * mean(each.native.seconds for each in rounds)
    record = 1000 * mean(each.record.seconds for each in rounds)
    replay = 1000 * mean(each.replay.seconds for each in rounds)
    return line(f"`/bin/true`, mean of {len(rounds)}", f"{native:.1f} ms",
                *against(record - native, START_UP_TARGET_MS, "{:+.1f} ms", "{:+} ms"),
                f"{replay - native:+.1f} ms", "", log_size(rounds))


def memory_line(result: Round) -> str:
    return line("the supervisor's peak RSS, 2 GiB of reads", "",
                *against(result.record.peak_bytes / MIB, MEMORY_TARGET_MIB, "{:.0f} MiB", "{} MiB"),
                *against(result.replay.peak_bytes / MIB, MEMORY_TARGET_MIB, "{:.0f} MiB", "{} MiB"),
                log_size([result]))
