"""The logs in tests/logs, from other machines and earlier releases, with and without fallbacks."""

import json
import re
from pathlib import Path

from harness import GUESTS, LOG, DrecTest

LOGS = sorted((Path(__file__).parent.parent / "logs").glob("*/*.drec"))


class KeptLogs(DrecTest):
    def settings(self):
        """No feature turned off, each alone, and all. drec lists them if it is given a bad name."""
        run = self.drec("record", "true", variables={"DREC_DISABLE": "own-traps,x"}, status=125)
        names = re.search(r'DREC_DISABLE names "x"; choose from (\S+)', run.stderr.decode())[1]
        self.assertIn("write-tracking", names)
        return [{"DREC_DISABLE": each} for each in ["", *names.split(","), names]]

    def test_each_replays_as_it_was_recorded(self):
        self.assertGreaterEqual(len(LOGS), 4)
        ways = [([], each) for each in self.settings()] + [(["--no-fast-path"], {})]
        for log in LOGS:
            expected = json.loads(log.with_suffix(".json").read_text())
            for options, variables in ways:
                with self.subTest(log=log, options=options, **variables):
                    run = self.drec("replay", log, *options, variables=variables,
                                    status=expected["exit_status"])
                    self.assertEqual(run.stdout.decode(), expected["stdout"])
            with self.subTest(log=log):
                info = self.json("info", log)
                self.assertEqual({key: info[key] for key in expected["info"]}, expected["info"])

    def test_the_crash_is_found_in_its_function(self):
        crashes = [log for log in LOGS if log.stem == "crash"]
        self.assertTrue(crashes)
        for log in crashes:
            report = self.json("report", log)
            self.assertEqual(report["fault_address"], "0x8")
            self.assertEqual(report["threads"][0]["stack"][0]["function"], "store_to")

    def test_each_fallback_also_records(self):
        for variables in self.settings():
            with self.subTest(**variables):
                self.record([GUESTS / "bare_threads"], variables=variables)
                self.drec("verify", LOG)
