"""The stressors of stress-ng that keep to their own processes and files.

They are named one by one, so that a newer stress-ng adds none that nobody has read up on.
docs/development.md says what is left out.
"""

import re
from pathlib import Path

from entry import Account, Entry

BY_CLASS = {
    "signals and timers": """
        alarm bad-altstack hrtimers itimer nanosleep pidfd priv-instr rlimit sigabrt sigchld sigfd
        sigfpe sigio signal signest sigpending sigpipe sigq sigrt sigsegv sigsuspend sigtrap sleep
        timer timerfd""",
    "processes and threads": """
        affinity cap daemon dekker dynlib env exec exit-group fork futex get ioprio kcmp
        landlock membarrier mutex nice personality peterson prctl pthread ptrace race-sched
        resched rseq schedpolicy seccomp session spawn switch syncload sysinfo usersyscall vdso
        vfork wait x86syscall yield zombie""",
    "pipes, sockets and IPC": """
        epoll eventfd fifo mq msg pipe pipeherd poll ring-pipe sem sem-sysv sendfile shm shm-sysv
        sockfd sockpair splice tee vm-splice""",
    "files": """
        access aio aiol chdir chmod chown close copy-file dentry dir dirdeep dirmany dnotify dup
        fallocate fcntl fiemap file-ioctl filename flock fpunch fsize full getrandom hdd inotify
        io-uring lease link locka lockf lockofd mknod null open pty readahead rename revio seal
        seek symlink sync-file touch urandom utime xattr zero""",
    "memory": """
        bigheap brk fault madvise malloc mcontend memfd mincore mlock mmap mmapaddr mmapfixed
        mmapmany mprotect mremap msync msyncmany munmap pagemove pkey remap rmap secretmem
        stackmmap tlb-shootdown userfaultfd vm vm-addr vm-rw vm-segv""",
    "processor": """
        atomic branch bsearch cache cacheline context cpu crypt far-branch flushcache fp
        fp-error funccall funcret goto hash heapsort hsearch icache jpeg judy l1cache list
        llc-affinity longjmp lsearch matrix matrix-3d memcpy memrate memthrash mergesort
        misaligned nop prefetch qsort radixsort randlist rdrand regs rotate shellsort skiplist
        sparsematrix str stream tree tsc tsearch vecfp vecmath vecshuf vecwide waitcpu wcs
        x86cpuid zlib""",
}

# Bounds on memory, disk and tasks, and sockets without an address on the network.
OPTIONS = """
    --bigheap-ops=500 --brk-ops=20000 --chdir-dirs=64 --copy-file-bytes=128M --daemon-ops=50
    --dentries=256 --dir-dirs=256 --dirdeep-inodes=500 --dirmany-ops=2000 --env-ops=500
    --epoll-domain=unix --exec-max=4 --fallocate-bytes=8M --fiemap-bytes=4M --getrandom-ops=5000
    --hdd-bytes=8M --malloc-max=256 --memfd-bytes=8M --memfd-fds=16 --memrate-bytes=8M
    --mlock-ops=500 --mmap-bytes=4M --mmapmany-ops=5000 --mremap-bytes=4M --msync-bytes=4M
    --open-max=256 --pagemove-bytes=256K --prefetch-l3-size=4M --pthread-max=16 --pty-max=16
    --readahead-bytes=8M --revio-bytes=8M --secretmem-ops=50 --seek-size=8M --shm-bytes=1M
    --shm-objs=4 --shm-sysv-bytes=1M --shm-sysv-segs=4 --sleep-max=16 --stream-l3-size=4M
    --sync-file-bytes=8M --tree-size=10000 --urandom-ops=5000 --vm-bytes=8M --vm-rw-bytes=1M
    --zombie-max=32""".split()


class Stressor(Entry):
    suite = "stress-ng"
    seconds = 60

    def __init__(self, subject: str):
        self.subject = subject

    def command(self, tools: Path, left_out: list[str]) -> list[str]:
        prefix = "--dentr" if self.subject == "dentry" else f"--{self.subject}-"
        return ["/usr/bin/stress-ng", f"--{self.subject}=1", "--timeout=1", "--verify", "--oomable",
                "--metrics-brief", *(option for option in OPTIONS if option.startswith(prefix))]

    def read_account(self, output: str) -> Account:
        operations = re.search(rf"\] {re.escape(self.subject)} +(\d+) ", output)
        return Account(operations is not None and int(operations[1]) > 0)


ENTRIES = [Stressor(name) for names in BY_CLASS.values() for name in names.split()]
