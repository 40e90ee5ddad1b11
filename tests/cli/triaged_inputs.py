"""Inputs for triaged/machine.cc, whose bugs are known."""

import random
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "triaged" / "machine.cc"

# For each bug, different ways to it. A semicolon ends a line.
FATAL_IN_ANY_BUILD = {
    "unknown_font": ["f7;d", "f9;m"],
    "doubled_font": ["F7;d", "F1;m"],
    "reset_font": ["r;d"],
    "font_index": ["i90000000000;d", "i123456789012345;m"],
    "wild_handler": ["h999999999;n", "h987654321098765;n", "h16;n"],
    "zero_scale": ["z0;a5"],
    "note_twice": ["x;x"],
    "new_version": ["v4"],
    "too_wide": ["w99"],
    "odd": ["y3"],
    "thrown": ["t10", "t77"],
    "circle": ["L11;W1", "L22;W2", "L12;L23;L31;W3"],
    "never_zero": ["H1"],
}
FATAL_UNDER_ASAN = {
    "closed": ["o;c;u", "o;c;s", "o;c;c"],
    "expired": ["o;e;u"],
    "stack_overrun": ["p25", "p90"],
    "heap_overrun": ["P41", "P99"],
    "counter_index": ["k16", "k19"],
    "broken_brush": ["b;B;D"],
    "lost_brush": ["b;C;D"],
    "leak": ["l"],
    "note_leak": ["N"],
    "huge": ["g5000", "g99999"],
}
FATAL_UNDER_UBSAN = {"square": ["q99999", "q50000"]}
HARMLESS = ["k3", "p9", "P12", "v2", "w40", "y8", "t3", "q12", "H8", "W0", "#12345", "g0"]


def bury(way, dice, padding):
    """Puts harmless lines around its own."""
    lines = []
    for line in [*way.split(";"), "#"]:
        lines += [*dice.choices(HARMLESS, k=dice.randint(0, padding)), line]
    return "".join(line + "\n" for line in lines).encode()


def write_inputs(folder, bugs, copies=1, padding=8, seed=1):
    """Under names that tell nothing. Returns the bug of each name."""
    dice = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    names = {}
    for bug, ways in bugs.items():
        for way in ways * copies:
            name = f"{dice.getrandbits(64):016x}"
            (folder / name).write_bytes(bury(way, dice, padding) + f"#{name}\n".encode())
            names[name] = bug
    return names


def line_of(bug):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"// BUG {bug}" in line)
