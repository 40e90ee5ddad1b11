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
            "def doze():\n"
            "    while True: time.sleep(0.1)\n"
            "threading.Thread(target=doze).start()\n"
            "ctypes.CDLL(None).execl(b'leased', b'leased', None)"))
        self.assertRegex(read_until(run.stderr.fileno(), b"the recording hangs").decode(),
                         r"thread \d+ has been in execve for 5 s")

    def test_a_mapping_over_drecs_own_memory_is_refused_with_both_addresses(self):
        run = self.record(python(
            "import ctypes; ctypes.CDLL(None).mmap(0x7fd00000, 2 << 20, 3, 0x32, -1, 0)"))
        self.assert_says(run, "memory at 0x7fd00000 .* from 0x7fe00000 to 0x7fff0000")


class Output(DrecTest):
    def test_a_nonblocking_write_fails_while_another_guest_waits_for_room(self):
        run = self.start("record", "-o", LOG, "--", *python(
            "import os, select, time\n"
            "if os.fork() == 0: os.write(1, bytes(1 << 20)), os._exit(0)\n"
            "while select.select([], [1], [], 0)[1]: time.sleep(0.01)\n"
            "own = os.open('/proc/self/fd/1', os.O_WRONLY | os.O_NONBLOCK)\n"
            "try: os.write(own, b'!')\n"
            "except BlockingIOError: os.write(2, b'full')\n"
            "os.wait()"))
        read_until(run.stderr.fileno(), b"full")
        self.assertEqual(self.finish(run, 0).stdout, bytes(1 << 20))
        self.assertEqual(self.drec("replay", LOG).stdout, bytes(1 << 20))
