"""The man page, and the completions in the real shells."""

import os
import pty
import re
import shutil
import unittest

from harness import DrecTest, read_until

# What is typed, and what one Tab makes of its last word.
COMPLETIONS = {
    "drec rec": "record",
    "drec --quiet tri": "triage",
    "drec --generate z": "zsh",
    "drec record --time": "--timeout",
    "drec record --timeout 5s --keep on": "on-failure",
    "drec record --keep=al": "--keep=always",
    "drec record --inject alloc,sh": "alloc,short-io",
    "drec record -o x sha512s": "sha512sum",
    "drec record --verify -- sha512s": "sha512sum",
    "drec record -- sha512sum it.t": "it.txt",
    "drec record true --time": "--time",
    "drec replay it": "it's a log.drec",
    "drec diff a.drec it": "it's a log.drec",
    "drec verify a.drec --js": "--json",
    "drec hunt --sandbox in": "inputs",
    "drec triage in": "inputs",
    "drec triage inputs --mini": "--minimize",
    "drec triage inputs -- sha512s": "sha512sum",
    "drec triage inputs -j 2 -- sha512sum it.t": "it.txt",
}


class Manual(DrecTest):
    def setUp(self):
        super().setUp()
        for name in "it's a log.drec", "it.txt", "in.txt":
            (self.folder / name).touch()
        (self.folder / "inputs").mkdir()

    def generate(self, form, name):
        (self.folder / name).write_bytes(self.drec("--generate", form).stdout)

    def assert_completes(self, complete):
        for line, word in COMPLETIONS.items():
            with self.subTest(line):
                self.assertEqual(complete(line).rstrip("/,"), word)

    def typing_into(self, command, set_up):
        """In the shell, drec is a function that prints its last argument."""
        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.spawn(command, {"TERM": "dumb", "HOME": str(self.folder), "INPUTRC": "/dev/null"},
                   stdin=other_end, stdout=other_end, stderr=other_end)
        os.close(other_end)

        def enter(line):
            os.write(terminal, line.encode() + b"\n")
            return read_until(terminal, b"ready> ").decode()

        enter("""drec() { printf '<%s>' "${@: -1}"; }; """ + set_up + "; PS1=read''y'> '")
        return lambda line: re.findall("<(.*?)>", enter(line + "\t"))[-1]

    def test_bash_completes(self):
        self.generate("bash", "script")
        self.assert_completes(self.typing_into(["bash", "--norc"], ". ./script"))

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh_completes(self):
        self.generate("zsh", "_drec")
        self.assert_completes(self.typing_into(
            ["zsh", "-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"))

    @unittest.skipUnless(shutil.which("fish"), "needs fish")
    def test_fish_completes(self):
        def complete(line):
            script = "source script; function drec; end; complete -C $argv[1]"
            run = self.spawn(["fish", "-c", script, line], {"HOME": str(self.folder)})
            run = self.finish(run, 0)
            self.assertEqual(run.stderr, b"")
            offers = re.findall(r"(?m)^[^\t\n]+", run.stdout.decode())
            offers = [offer for offer in offers if offer.startswith(line.split()[-1])]
            return os.path.commonprefix(offers) or line.split()[-1]

        self.generate("fish", "script")
        complete("drec replay ")
        self.assert_completes(complete)

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_the_man_page_has_every_option_and_example_of_the_help(self):
        self.generate("man", "drec.1")
        run = self.finish(self.spawn(["groff", "-man", "-Tascii", "-ww", "-P-cbou", "drec.1"]), 0)
        self.assertEqual(run.stderr, b"")
        sections = re.split(r"\n   drec (\w+) \[OPTION", run.stdout.decode())
        sections = dict(zip(sections[1::2], sections[2::2]))
        self.assertEqual(list(sections),
                         re.findall(r"\n  (?!drec)([a-z]+) ", self.drec("--help").stdout.decode()))
        for command, section in sections.items():
            text = self.drec(command, "--help").stdout.decode()
            options = set(re.findall(r"\n  (--?[a-z-]+) ", text)) - {"--quiet"}
            for expected in *options, text.splitlines()[-1].strip():
                self.assertIn(expected, " ".join(section.split()))

    def test_an_unknown_form_is_refused(self):
        for words in ["--generate"], ["--generate", "csh"], ["--generate=csh"]:
            self.assert_says(self.drec(*words, status=2), "man, bash, zsh or fish")
