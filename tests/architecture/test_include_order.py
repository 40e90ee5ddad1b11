import tempfile
import unittest
from pathlib import Path

from include_order import sources, violations

ROOT = Path(__file__).resolve().parents[2]


def violations_of(source, header):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, source)
        file.parent.mkdir(parents=True)
        file.write_text(f"// A comment.\n#include {header}\n")
        file.with_name("neighbour.h").touch()
        return [line for line in violations(Path(folder)) if line.startswith(source)]


class IncludeOrder(unittest.TestCase):
    def test_the_project_keeps_the_order(self):
        self.assertIn(Path("cli/main.cc"), list(sources(ROOT)))
        found = list(violations(ROOT))
        self.assertFalse(found, "\n" + "\n".join(found))

    def test_each_kind_of_violation_is_caught(self):
        for source, header in [
            ("base/a.h", '"syscalls/table.h"'),
            ("base/a.h", "<syscalls/table.h>"),
            ("base/a.h", '"base/../tracer/b.h"'),
            ("base/a.h", '"neighbour.h"'),
            ("base/a.h", '"tests/support/must.h"'),
            ("preload/x86_64/a.S", '"tracer/control/b.h"'),
            ("tracer/record/a.cc", '"replayer/b.h"'),
            ("tracer/control/x86_64/a.cc", '"tracer/record/b.h"'),
            ("replayer/inspect/a.cc", '"tracer/record/b.h"'),
            ("replayer/a.cc", '"cli/text.h"'),
            ("include/drec/a.h", '"base/error.h"'),
            ("include/drec/a.h", "<fmt/core.h>"),
            ("include/drec/a.h", "<unistd.h>"),
            ("cli/a.cc", '"base/text.h"'),
            ("examples/library/a.cc", '"cli/text.h"'),
            ("elsewhere/a.cc", "<string>"),
        ]:
            with self.subTest(source=source, header=header):
                self.assertEqual(len(violations_of(source, header)), 1)

    def test_what_the_order_allows_passes(self):
        for source, header in [
            ("base/a.h", '"drec/result.h"'),
            ("base/a.h", "<sys/mman.h>"),
            ("tracer/record/a.cc", '"tracer/control/b.h"'),
            ("replayer/a.cc", '"tracer/control/b.h"'),
            ("include/drec/a.h", "<string_view>"),
            ("cli/a.cc", '"cli/text.h"'),
            ("examples/library/a.cc", "<drec/drec.h>"),
            ("examples/library/a.cc", '"neighbour.h"'),
            ("tests/base/a.cc", '"replayer/b.h"'),
        ]:
            with self.subTest(source=source, header=header):
                self.assertEqual(violations_of(source, header), [])
