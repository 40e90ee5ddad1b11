"""Where one task could hold up another, it does not, or drec says so."""

import shutil

from harness import LOG, DrecTest, python, read_until


class Turns(DrecTest):
    def test_a_thread_that_keeps_the_turn_in_the_kernel_is_named(self):
        # The exec waits for the lease, which only the other thread could give up.
        shutil.copy("/bin/true", self.folder / "leased")
        run = self.start("record", "-o", LOG, "--", *python(
            "import ctypes, fcntl, os, signal, threading, time\n"
            "signal.signal(signal.SIGIO, signal.SIG_IGN)\n"
            "fcntl.fcntl(os.open('leased', os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_WRLCK)\n"
            "threading.Thread(target=time.sleep, args=[1]).start()\n"
            "ctypes.CDLL(None).execl(b'leased', b'leased', None)"))
        self.assertRegex(read_until(run.stderr.fileno(), b"the recording hangs").decode(),
                         r"thread \d+ has been in execve for 5 s")

    def test_a_mapping_over_drecs_own_memory_is_refused_with_both_addresses(self):
        run = self.record(python(
            "import ctypes; ctypes.CDLL(None).mmap(0x7fd00000, 2 << 20, 3, 0x32, -1, 0)"))
        self.assert_says(run, "memory at 0x7fd00000 .* from 0x7fe00000 to 0x7fff0000")
