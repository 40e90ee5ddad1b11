"""CPython's tests of signals, processes, threads, files and polling."""

import re
from pathlib import Path

from entry import Account, Entry

LAUNCHER = Path(__file__).with_name("loopback_regrtest.py")

# Each module, and for the longest the classes that are taken of it.
MODULES = """
test_signal
test_threadsignals
test_eintr
test_file_eintr
test_faulthandler
test_time

test_subprocess
test_popen
test_pipes
test_fork1
test_wait3
test_wait4
test_os
test_posix
test_resource
test_pty
test_openpty
test_atexit
test_asyncio.test_subprocess
test_asyncio.test_unix_events
test_multiprocessing_fork WithProcesses*
test_multiprocessing_forkserver WithProcessesTestProcess WithProcessesTestPicklingConnections
test_multiprocessing_spawn WithProcessesTestLock WithProcessesTestQueue WithProcessesTestValue
test_concurrent_futures ThreadPoolExecutorTest ThreadPoolShutdownTest *ForkExecutorDeadlockTest

test_thread
test_threading
test_threading_local
test_threadedtempfile
test_queue
test_sched
test_context
test_asyncio.test_threads
test_asyncio.test_runners

test_io
test_file
test_fileio
test_bufio
test_univnewlines
test_fileinput
test_filecmp
test_fcntl
test_mmap
test_stat
test_glob
test_genericpath
test_posixpath
test_pathlib
test_shutil
test_tempfile
test_unicode_file
test_unicode_file_functions
test_dbm_dumb

test_select
test_poll
test_epoll
test_selectors
test_socket
test_asyncore
test_asynchat
test_asyncio.test_events EPollEventLoopTests
test_asyncio.test_streams
test_asyncio.test_sock_lowlevel
test_asyncio.test_sendfile
test_asyncio.test_server
"""

# Two try to set the machine's clock. The third hangs when it may not bind to every interface.
NEVER_RUN = ["test_clock_settime", "test_monotonic_settime", "testSourceAddress"]


class Module(Entry):
    suite = "cpython"
    seconds = 600

    def __init__(self, subject: str, *classes: str):
        self.subject = subject
        self.classes = classes

    def command(self, tools: Path, left_out: list[str]) -> list[str]:
        return ["/usr/bin/python3", "-u", str(tools / LAUNCHER.name), "--verbose",
                *(f"--match={pattern}" for pattern in self.classes),
                *(f"--ignore={case}" for case in NEVER_RUN + left_out), self.subject]

    def read_account(self, output: str) -> Account:
        def total(pattern: str) -> int:
            return sum(map(int, re.findall(pattern, output, re.MULTILINE)))

        skipped = total(r"^(?:OK|FAILED) \(.*skipped=(\d+)")
        failed = re.findall(r"^(?:FAIL|ERROR): \w+ \(([\w.]+)\)", output, re.MULTILINE)
        return Account(total(r"^Ran (\d+) tests? in") > skipped, skipped, sorted(set(failed)))


ENTRIES = [Module(*line.split()) for line in MODULES.splitlines() if line]
