"""Builds the programs in flaky/, as the top comment of each says."""

import re
import subprocess
import tempfile
from pathlib import Path

from harness import TIME_LIMIT_S

SOURCES = Path(__file__).resolve().parent / "flaky"
BUILT = tempfile.TemporaryDirectory(prefix="drec-test-")


def fact(name, key):
    found = re.search(rf"(?m)^(?://|#) {key}: (.*)", (SOURCES / name).read_text())
    return found and found[1]


def flaky(name, *flags):
    if not fact(name, "build"):
        return SOURCES / name
    built = Path(BUILT.name, "".join([Path(name).stem, *flags]))
    if not built.exists():
        subprocess.run([*fact(name, "build").split(), *flags, SOURCES / name, "-o", built],
                       check=True, timeout=TIME_LIMIT_S)
    return built
