"""Interpreters that are sent handled signals at random times.

DREC_STRESS_SEED chooses the times and the signals. DREC_STRESS_SIGNALS is how many, at the least,
each program is to receive.
"""

import math
import os
import random
import re
import select
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from harness import LOG, PROGRAMS, TIME_LIMIT_S, DrecTest, queue_signal, read_until

SEED = int(os.environ.get("DREC_STRESS_SEED", 1))
SIGNALS = int(os.environ.get("DREC_STRESS_SIGNALS", 150))

STANDARD = signal.SIGUSR1, signal.SIGALRM
REAL_TIME = signal.SIGRTMIN, signal.SIGRTMIN + 1
SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 20e-6, 4e-3
BATCH = 30  # Perl dies if 120 signals arrive between two of its operations.
ROUNDS_AHEAD = 4


@dataclass
class Guest:
    """For each line of input it works for some milliseconds, and prints one line. What it prints
    depends on where the signals found it."""

    command: list
    request: bytes = b"\n"


PYTHON = Guest(["/usr/bin/python3", "-ISuc", """
import json, os, random, re, signal, sys, zlib
history = step = 0
def note(number, frame):
    global history
    history = hash((history, number, step, frame.f_lasti))
for number in signal.SIGUSR1, signal.SIGALRM, signal.SIGRTMIN, signal.SIGRTMIN + 1:
    signal.signal(number, note)
print(os.getpid(), "waits")
for _ in sys.stdin:
    table = {}
    for step in range(random.randrange(500, 15000)):
        table[str(random.random())[:5]] = [step, step ** 0.5, "x" * (step % 40)]
    with open("table", "wb") as file:
        file.write(zlib.compress(json.dumps(sorted(table.items())).encode()))
    with open("table", "rb") as file:
        text = zlib.decompress(file.read()).decode()
    print(history, len(json.loads(text)), len(re.findall(r"\\d7+", text)))
"""])

PERL = Guest(["perl", "-e", r"""
my ($history, $step) = (0, 0);
$SIG{$_} = sub { $history = ($history * 31 + $step + length $_[0]) % 1000003 }
    for qw(USR1 ALRM RTMIN NUM35);
$| = 1;
print "$$ waits\n";
while (<STDIN>) {
    my %table;
    for ($step = 500 + int rand 15000; $step > 0; $step--) {
        push @{$table{substr rand, 0, 5}}, sqrt($step), "x" x ($step % 40);
    }
    open my $file, "+>", "table" or die $!;
    print $file "$_ @{$table{$_}}\n" for sort keys %table;
    seek $file, 0, 0;
    my $matches = () = join("", <$file>) =~ /\d7+/g;
    print "$history $matches\n";
}
"""])

SQLITE = Guest(
    ["sqlite3", "-bail", "-init", os.devnull, "-cmd", f".load '{PROGRAMS}/signal_extension'",
     "-cmd", "pragma synchronous = off; create table t(key text primary key, value real)", "db"],
    b"with recursive n(i) as (select 1 union all select i + 1 from n where i < 8000)"
    b" insert or replace into t select hex(randomblob(2)), random() / 1e9 from n;"
    b" delete from t where value > 0;"
    b" select count(distinct substr(key, 2)), sum(value) from t;\n")


class Sender:
    """Keeps a guest at work, and signals it."""

    def __init__(self, process, request):
        self.process, self.request = process, request
        self.random = random.Random(SEED)
        self.output = bytearray(read_until(process.stdout.fileno(), b" waits\n"))
        self.pid = int(self.output.split()[0])
        self.sent = self.certain = 0
        os.write(process.stdin.fileno(), request * ROUNDS_AHEAD)

    def serve(self, seconds):
        """Waits no longer than that for output. Gives the number of rounds that have ended."""
        if not select.select([self.process.stdout], [], [], max(seconds, 0))[0]:
            return 0
        piece = os.read(self.process.stdout.fileno(), 1 << 16)
        if not piece:
            raise EOFError(f"the guest ended early: {self.process.stderr.read().decode()}")
        self.output += piece
        os.write(self.process.stdin.fileno(), self.request * piece.count(b"\n"))
        return piece.count(b"\n")

    def pause(self):
        end = time.monotonic() + math.exp(
            self.random.uniform(math.log(SHORTEST_PAUSE_S), math.log(LONGEST_PAUSE_S)))
        while time.monotonic() < end:
            self.serve(end - time.monotonic())

    def send_batch(self):
        numbers = self.random.choices(STANDARD + REAL_TIME, k=BATCH)
        for number in numbers:
            self.pause()
            if number in REAL_TIME:
                queue_signal(self.pid, number, self.random.getrandbits(31))
            else:
                os.kill(self.pid, number)
        self.sent += BATCH
        # The kernel merges a standard signal with one that is still pending.
        self.certain += sum(map(numbers.count, REAL_TIME)) + len({*numbers} & {*STANDARD})
        self.wait_for_delivery()

    def wait_for_delivery(self):
        deadline = time.monotonic() + TIME_LIMIT_S
        status = Path(f"/proc/{self.pid}/status")
        while not self.serve(1) or re.search(r"Pnd:\t0*[^0\n]", status.read_text()):
            if time.monotonic() > deadline:
                raise TimeoutError("the guest makes no progress, or is not given its signals")


class Stress(DrecTest):
    time_limit_s = TIME_LIMIT_S + SIGNALS / 10

    def stress(self, guest):
        recorder = self.start("record", "-o", LOG, "--", *guest.command)
        sender = Sender(recorder, guest.request)
        while sender.certain < SIGNALS:
            sender.send_batch()
        recorded = self.finish(recorder, 0)
        recorded.stdout = bytes(sender.output) + recorded.stdout

        info = self.json("info", LOG)
        print(f"{guest.command[0]}, seed {SEED}: {sender.sent} sent, {info['signals']} signals, "
              f"{info['positions']} positions, {info['events']} events", flush=True)
        self.assertIn(info["signals"], range(sender.certain, sender.sent + 1))
        self.assertGreater(info["positions"], 0)
        # It exits with the guest's status only if it is faithful.
        self.assertEqual(self.drec("replay", LOG).stdout, recorded.stdout)

    def test_python(self):
        self.stress(PYTHON)

    def test_perl(self):
        self.stress(PERL)

    def test_sqlite(self):
        self.stress(SQLITE)
