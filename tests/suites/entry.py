"""One module or stressor of an outside suite."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Account:
    """What a run says of itself in its output."""

    did_work: bool
    skipped_cases: int = 0
    failed_cases: list[str] = field(default_factory=list)


class Entry:
    suite: str
    subject: str
    seconds: int  # For each of the native run, the recording and the replay.

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.subject}"

    def command(self, tools: Path, left_out: list[str]) -> list[str]:
        raise NotImplementedError

    def read_account(self, output: str) -> Account:
        raise NotImplementedError
