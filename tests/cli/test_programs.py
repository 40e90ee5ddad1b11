"""Unmodified programs record, replay with the same output and status, and verify."""

import random
import shlex
import shutil
import sys

from harness import DrecTest

COREUTILS = [
    "b2sum words", "base64 words", "basename /a/b.c .c", "cat -n words", "cat words -",
    "chmod -v 600 words", "cksum words", "cp -av words copy", "csplit words 10", "cut -c2-4 words",
    "date +%s.%N", "dd if=words bs=512 conv=ucase", "df -h .", "du -a .", "env", "expand words",
    "expr 6 * 7", "factor 1234567891011", "fmt words", "fold -w3 words", "head -c64 /dev/urandom",
    "id", "install -v words installed", "ln -sv words link", "ls -laR . /dev/null", "md5sum words",
    "mkdir -pv a/b/c", "mkfifo fifo", "mktemp -p .", "mv -v words moved", "nice uname -a",
    "nl words", "nproc", "numfmt --to=iec 123456789", "od -x words", "paste words words",
    "pr -2 words", "printf %5.2f 3.14159", "ptx words", "pwd", "readlink -f /proc/self",
    "realpath words", "rm -v words", "seq 100000", "sha256sum words", "shred -v -n1 words",
    "shuf words", "sleep 0.01", "sort -R --parallel=1 words", "split --verbose -l100 words",
    "stat words", "stat -f .", "sync words", "tac words", "tail -n5 words", "tee copy",
    "touch words", "tr a-z A-Z", "truncate -s1M words", "uniq -c words", "wc words", "who -a",
]
BINUTILS = [
    "addr2line -fe program 0x2000", "ar rcsv library.a program", "as -al -o out.o code.s",
    "c++filt _ZN4drec7versionEv", "ld -M -b binary -r -o out.o words", "nm -D program",
    "objcopy -v --strip-all program copy", "objdump -d program", "readelf -aW program",
    "size program", "strings program", "strip -v program",
]
PYTHON = """
import hashlib, json, os, random, sys, tempfile, time
with tempfile.TemporaryFile(dir=".") as file:
    file.write(sys.stdin.buffer.read())
    file.seek(0)
    digest = hashlib.sha256(file.read()).hexdigest()
print(json.dumps([digest, random.random(), time.time(), os.getpid(), id(file), hash("text")]))
"""
PERL = r'my %seen; $seen{$_}++ while <>; print keys %seen; printf "%s %s %s\n", rand, time, \%seen'
SQL = """
create table t(n, noise);
with recursive c(n) as (select 1 union all select n + 1 from c where n < 2000)
  insert into t select n, random() from c;
select datetime('now'), max(noise), count(*) from t;
"""


class Programs(DrecTest):
    def check(self, command, status=0):
        """The inputs are gone by the time of the replay."""
        chance = random.Random(1)
        words = "".join(f"word{chance.randrange(100)}\n" for _ in range(300)).encode()
        work = self.folder / "work"
        work.mkdir()
        (work / "words").write_bytes(words)
        (work / "code.s").write_text("start: mov $60, %eax\nsyscall\n")
        shutil.copy("/bin/true", work / "program")
        try:
            recorded = self.drec("record", "-o", self.log, *command, feed=words, status=status,
                                 wrapper=["env", "--chdir", work])
        finally:
            shutil.rmtree(work)
        self.assert_replays(recorded)
        return recorded.stdout

    def test_coreutils(self):
        for line in COREUTILS:
            with self.subTest(line):
                self.check(shlex.split(line))
        self.check(["ls", "absent"], status=2)

    def test_binutils(self):
        for line in BINUTILS:
            with self.subTest(line):
                self.check(shlex.split(line))

    def test_ps(self):
        self.assertIn(b"ps aux", self.check(["ps", "aux"]))

    def test_python(self):
        self.assertRegex(self.check([sys.executable, "-c", PYTHON]), rb'\A\["[0-9a-f]{64}", 0\.')

    def test_perl(self):
        self.assertIn(b" HASH(0x", self.check(["perl", "-e", PERL]))

    def test_sqlite3(self):
        for journal in "delete", "wal":
            with self.subTest(journal):
                output = self.check(["sqlite3", "test.db", f"pragma journal_mode={journal};{SQL}"])
                self.assertTrue(output.endswith(b"|2000\n"))
