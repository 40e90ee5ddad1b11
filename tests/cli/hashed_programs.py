"""Builds the programs in hashed/ through drec cc."""

import json
from pathlib import Path

from harness import DrecTest

SOURCES = Path(__file__).resolve().parent / "hashed"
COMPILERS = ["gcc", "clang"]
KINDS = ["path", "edges"]


def line_marked(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


class HashedTest(DrecTest):
    def build(self, source, *flags, compiler="gcc", kind="path", name="program"):
        """With no kind, the compiler runs by itself."""
        command = [compiler, "-O2", "-g", "-pthread", "-o", name, SOURCES / source, *flags]
        if kind:
            built = self.drec("cc", "--hash", kind, *command)
        else:
            built = self.run_natively(*command, f"-I{SOURCES.parents[2] / 'include'}")
        self.assertEqual(built.stderr, b"")
        return self.folder / name

    def run_natively(self, *command, status=0, **how):
        return self.finish(self.spawn(command, **how), status)

    def audit(self, command, *options, **how):
        return json.loads(self.drec("hash", *options, "--json", "--", *command, **how).stdout)

    def hash_of(self, *command):
        return self.audit(command)["hash"]
