"""No two files define the same type. The linker would silently mix up their inline functions."""

import re
import unittest
from collections import defaultdict
from pathlib import Path

from include_order import sources

ROOT = Path(__file__).resolve().parents[2]
NAMESPACE = re.compile(r"namespace ?([\w:]*) ?\{$")
TYPE = re.compile(r"(?:class|struct|enum class|enum) (?:\S+[\])] )?(\w+)(?: final)?(?: :[^;]*)? \{")


def linked_types(text):
    """It relies on the formatting: only what a namespace holds starts in the first column."""
    namespaces = []
    for line in text.splitlines():
        if opened := NAMESPACE.match(line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := TYPE.match(line)) and namespaces and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


class TypeNames(unittest.TestCase):
    def test_each_is_defined_once(self):
        homes = defaultdict(set)
        for source in sources(ROOT):
            if source.parts[0] != "tests":
                for name in linked_types((ROOT / source).read_text()):
                    homes[name].add(str(source))
        self.assertEqual(homes["drec::Descriptor"], {"base/descriptor.h"})
        self.assertEqual({name: files for name, files in homes.items() if len(files) > 1}, {})
