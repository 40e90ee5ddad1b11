"""drec debug, through the real gdb."""

import re
import shutil
import subprocess
from pathlib import Path

from gdb_harness import END_OF_HISTORY, SOURCES, GdbTest, at, line_of, place, value
from harness import LOG, PROGRAMS, shell, wait_until

SEGFAULT, ILLEGAL, ABORT = 139, 132, 134
REFUSED = "a replay cannot be changed"
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()


class OneThread(GdbTest):
    def setUp(self):
        super().setUp()
        self.secret = self.record_guest("single", SEGFAULT).split()[1]

    def test_from_the_crash_back_to_its_cause(self):
        self.debug(
            ("continue", f"secret {self.secret}", "signal SIGUSR1"),
            ("continue", "signal SIG60"),
            ("continue", "signal SIGSEGV", at("The crash")),
            ("print $_siginfo._sifields._sigfault.si_addr", value("(void *) 0x8")),
            ("continue", "dies here of SIGSEGV", END_OF_HISTORY),
            ("watch -l pointer", "Hardware watchpoint"),
            ("reverse-continue", r"New value = \(int \*\) \w+ <counter>", at("The write")),
            ("reverse-finish", r"main \(\)", r"spoil\(\);"),
            ("reverse-next", r"for \(long i"),
            ("continue", r"New value = \(int \*\) 0x8"),
            "delete",
            ("reverse-continue", "signal SIG60"),
            ("reverse-continue", "signal SIGUSR1"),
            ("reverse-continue", END_OF_HISTORY),
            ("monitor when", "before event 1 "),
            ("continue", f"secret {self.secret}"))

    def test_steps_go_both_ways_over_calls_and_signals(self):
        outputs = self.debug(
            f"break {place('single', 'The call')}",
            "continue",
            "info registers",
            ("next", at("After the call")),
            ("print secret", value(self.secret)),
            ("reverse-next", at("The call")),
            ("print secret", value(0)),
            "stepi 20",
            "reverse-stepi 20",
            "info registers",
            f"advance {place('single', 'After the squares')}",
            ("reverse-step 2", r"return result;|\}"),
            ("reverse-finish", r"counter \+= square\(4\)"),
            ("step", at("In square")),
            ("finish", r"Value returned is \$\d+ = 16"),
            "handle SIGUSR1 SIG60 nostop noprint",
            f"advance {place('single', 'In the loop')}",
            ("print handled", value(60)),
            "break handle",
            ("reverse-continue", r"handle \(number=60\)"),
            ("backtrace", "<signal handler called>", r"in main \(\)"),
            ("reverse-continue", r"handle \(number=10\)"),
            ("reverse-continue", at("The call")))
        self.assertIn("rip", outputs[2])
        self.assertEqual(outputs[2], outputs[9])

    def test_a_step_back_goes_over_the_handler_of_a_signal_that_does_not_stop(self):
        outputs = self.debug(
            ("continue", "signal SIGUSR1"),
            "print $pc",
            "tbreak *$pc",
            "continue",
            ("print handled", value(10)),
            ("reverse-stepi", "<signal handler called>"),
            "stepi",
            "handle SIGUSR1 nostop noprint",
            "reverse-stepi",
            ("print handled", value(0)),
            "stepi",
            "print $pc",
            "stepi",
            ("print handled", value(10)),
            "reverse-stepi",
            f"break {place('single', 'In the handler')}",
            ("reverse-stepi", at("In the handler")))
        self.assertEqual(outputs[1].split("=")[1], outputs[11].split("=")[1])

    def test_conditions_and_each_kind_of_watchpoint(self):
        self.debug(
            "handle all nostop noprint",
            f"break {place('single', 'In the loop')} if i % 7000 == 6999 && -total < 0",
            "continue",
            "continue",
            ("print i", value(13999)),
            "reverse-continue",
            ("print total", value(6999 * 6998 // 2)),
            "delete",
            "awatch handled",
            ("reverse-continue", at("In the handler")),
            "delete",
            "hbreak square if measure(greeting) == 9 + value",
            ("reverse-continue", r"square \(value=4\)"),
            "delete",
            "rwatch counter",
            ("continue", "Value = 9"),
            "delete",
            "watch secret",
            ("reverse-continue", f"Old value = {self.secret}\nNew value = 0", "getrandom"))

    def test_called_functions_leave_no_trace(self):
        self.debug(
            f"break {place('single', 'After the squares')}",
            "continue",
            ("print (int) strlen(greeting)", value(13)),
            ("print bump()", value(26)),
            ("print bump()", value(26)),
            ("print counter", value(25)),
            "call clear(&pair)",
            ("print pair", value("{first = 1, second = 2}")),
            ("print scale(1.5, 3)", value(4.5)),
            ("print make_pair(4)", value("{first = 4, second = 8}")),
            ('print measure("four") + measure((char*) "three")', value(9)),
            ('print duplicate("copy")', r'0x\w+ "copy"'),
            ("print read_pointer(0)", "SIGSEGV"),
            ("print scale(make_pair(1), 1)", "Invalid cast"),
            ("backtrace", r"\A#0  main \(\)"),
            ("next", r"signal\(SIGRTMAX"),
            "handle all nostop noprint",
            ("print read_pointer(0)", "the called function has crashed"),
            ("backtrace", r"\A#0  main \(\)"),
            "delete",
            "break square",
            ("print square(5)", r"square \(value=5\)"),
            ("print value", value(5)),
            ("reverse-continue", r"square \(value=4\)"),
            "delete",
            ("continue", "dies here of SIGSEGV"))

    def test_writes_are_refused(self):
        self.debug(
            f"break {place('single', 'After the squares')}",
            "continue",
            ("set var counter = 1", REFUSED, "Cannot access memory"),
            ("set var $rbx = 12345", REFUSED),
            ("jump square", REFUSED),
            "print $_siginfo.si_signo",
            ("set var pair.first = 5", REFUSED),
            'set $copy = duplicate("x")',
            ("set var counter = 1", REFUSED),
            ("set var $rbx = 12345", REFUSED),
            ("print counter + pair.first", value(26)),
            ("print $rbx == 12345", value(0)),
            "handle all nostop noprint",
            ("continue", "dies here of SIGSEGV"))

    def test_events_by_number(self):
        events = self.drec("dump", LOG).stdout.decode()
        [number] = re.findall(r"(?m)^ *(\d+) \S+ close\(-1\)", events)
        self.debug(
            ("monitor when", f"before event {number} "),
            ("print $_event", value(number)),
            ("backtrace", r"#0 .*close", rf"#\d .* main \(\) at .*single.c:"
             f"{line_of('single', 'First square') - 1}"),
            ("monitor goto end", "dies here of SIGSEGV", at("The crash")),
            ("monitor goto start", "before event 1 "),
            ("info sharedlibrary", r"\A(?![\s\S]*libc\.so)"),
            (f"monitor goto {number}", "close"),
            ("print secret", value(self.secret)),
            ("monitor goto 99999999", "is not start, end, or an event from 1 to"),
            ("monitor rewind", "monitor goto"),
            "break main",
            ("run", r"Breakpoint 1, main \(\)"),
            ("print secret", value(0)),
            options=["--at", number])
        self.debug(("print $_siginfo._sifields._sigfault.si_addr", value("(void *) 0x8")),
                   "break spoil", ("reverse-continue", at("The write")),
                   options=["--at", "end"])

    def test_a_rebuilt_program_is_not_used(self):
        shutil.copy(PROGRAMS / "debugged_spinning", self.folder / "single")
        self.debug("break square", ("continue", at("In square")))


class Looking(GdbTest):
    def test_registers_of_every_kind(self):
        self.record_guest("registers", ILLEGAL)

        def counting(size):
            return value("{" + ", ".join(map(str, range(1, size + 1))) + "}")

        steps = [("print/x $r11", value("0x1234")), ("print $st0", value(2.5)),
                 ("print/x $ftag", value("0x4fff")), ("print/x $fctrl", value("0x37f")),
                 ("print/x $mxcsr", value("0x1f80")), ("print $xmm8.v16_int8", counting(16)),
                 ("print *(long*) $fs_base == $fs_base", value(1))]
        if "avx" in CPU_FLAGS:
            steps += [("print $ymm9.v32_int8", counting(32))]
        if "avx512f" in CPU_FLAGS:
            steps += [("print $zmm10.v64_int8", counting(64)), ("print/x $k7", value("0x201")),
                      ("print $zmm31.v64_int8", counting(64))]
        self.debug(("continue", "SIGILL"), *steps, "reverse-stepi 2", ("print $st0", value(0)))

    def test_a_condition_in_a_hot_loop_costs_no_stops(self):
        self.record_guest("spinning", 0)
        loop = place("spinning", "In the loop")
        self.debug(
            f"break {loop} if i % 10000000 == 9999999 && total > 0",
            "continue",
            "continue",
            ("print i", value(19999999)),
            "condition 1 i == 77 || i == 29000000",
            "continue",
            ("print total", value(29000000 * 28999999 // 2)),
            "reverse-continue",
            ("print i", value(77)),
            "condition 1 i > 100 && *(int*) 8",
            ("continue", "Cannot access memory at address 0x8"),
            ("print i", value(101)),
            "condition 1",
            "reverse-continue",
            ("print i", value(100)),
            "condition 1 i < 0",
            ("continue", "exits here with status 0"))

    def test_thread_locals_in_static_and_dynamic_programs(self):
        for name in "single", "single_static":
            with self.subTest(name):
                self.record_guest(name, SEGFAULT)
                self.debug("break square", "continue", ("print own_number", value(12)),
                           ("print (int) errno", value(9)), "watch own_number",
                           ("reverse-continue", "New value = 11"))

    def test_libraries_come_and_go_in_both_directions(self):
        self.record_guests(["./loading", "./plugin", "./plugin"], "loading", "plugin", status=83)
        without = r"\A(?![\s\S]*plugin)[\s\S]*libc\.so"
        self.debug(
            f"break {place('plugin', 'In the plugin')}",
            f"break {place('loading', 'Before any')}",
            f"break {place('loading', 'After all')}",
            "continue",
            ("continue", r"enter_plugin \(turn=1\)"),
            ("print plugin_number", value(41)),
            ("continue", r"enter_plugin \(turn=2\)"),
            ("continue", at("After all")),
            ("info sharedlibrary", without),
            ("reverse-continue", r"enter_plugin \(turn=2\)"),
            ("print plugin_number", value(42)),
            ("reverse-continue", r"enter_plugin \(turn=1\)"),
            ("info sharedlibrary", f"Yes +target:{self.folder}/plugin"),
            ("reverse-continue", at("Before any")),
            ("info sharedlibrary", without))

    def test_musl_and_a_library_with_an_awkward_name(self):
        name = 'a "<&\n\xe9'
        shutil.copy(PROGRAMS / "debugged_plugin_musl", self.folder / name)
        self.record_guests(["./loading_musl", f"./{name}"], "loading_musl", status=41)
        (self.folder / name).unlink()
        self.debug(f"break {place('plugin', 'In the plugin')}", "continue",
                   ("print plugin_number", value(41)))

    def test_a_loader_and_a_c_library_that_are_gone(self):
        (self.folder / "lib").mkdir()
        maps = Path("/proc/self/maps").read_text()
        loader, libc = (shutil.copy(re.search(rf"/\S*/{name}\S*", maps)[0], self.folder / "lib")
                        for name in ("ld-linux", r"libc\.so"))
        subprocess.run(["cc", "-g", "-w", SOURCES / "single.c", "-o", self.folder / "lib/single",
                        f"-Wl,--dynamic-linker={loader},-rpath={self.folder}/lib"], check=True)
        self.record(["lib/single"], status=SEGFAULT)
        # It has lines only if this machine has a separate debug file for it.
        lines = ["set debug-file-directory /usr/lib/debug", f"file {libc}", "info line raise"]
        expected = self.run_plain_gdb(*lines)[-1].split(" address ")[0]
        shutil.rmtree(self.folder / "lib")
        self.debug("break raise", "continue", ("info sharedlibrary", f"target:{libc}"),
                   ("info line raise", re.escape(expected)), ("print (int) errno", value(9)),
                   ("backtrace", r"#1 .* main \(\)"), gdb_words=[])

    def test_a_cut_off_log_goes_up_to_its_end(self):
        recorder = self.start("record", "-o", LOG, *shell("echo before the cut; read line"))
        wait_until(lambda: b"write(1" in self.drec("dump", LOG, status=(0, 2)).stdout)
        self.end(recorder)
        self.debug(("continue", "before the cut", "the log ends here", END_OF_HISTORY),
                   "break getpid", ("reverse-continue", r"Breakpoint 1\S*, .*getpid"))

    def test_the_example_of_the_manual(self):
        self.record_guest("sessions", SEGFAULT)
        self.debug(
            ("frame", "count_requests"),
            "up",
            ("print list->next->name", '"christopher-'),
            "watch -l list->next->next",
            ("reverse-continue", "Old value"),
            "break name_session",
            "delete 1",
            ("reverse-continue", 'user=.*"christopher"'),
            options=["--at", "end"], gdb_words=[])


class Threads(GdbTest):
    def setUp(self):
        super().setUp()
        self.last = self.record_guest("threaded", ABORT).split()[1]

    def test_each_has_its_own_stack_and_variables(self):
        outputs = self.debug(
            "break visit",
            "continue",
            ("info threads", r"\A.*\n(.*Thread \d+\.\d+.*\n){4}\Z"),
            ("thread apply 1 backtrace", r"main \(\)"),
            "thread apply all print own_number",
            "thread apply all print get_own_number()",
            "delete",
            ("continue", "SIGABRT"),
            "watch last_worker",
            ("reverse-continue", at("The race")),
            ("print own_number", value(self.last)),
            ("reverse-step", at("The (race|visit)")),
            ("reverse-finish", r"visit\(own_number\)"))
        for output in outputs[4:6]:
            self.assertCountEqual(re.findall(r"= (\S+)", output), ["-1", "100", "101", "102"])

    def test_no_hit_is_lost_in_either_direction(self):
        self.debug(
            "break visit",
            "ignore 1 100",
            "break *the_wait",
            ("continue", "Breakpoint 2"),
            ("continue", "SIGABRT"),
            ("info breakpoints 1", "hit 12 times"),
            ("reverse-continue", "Breakpoint 2"),
            ("reverse-continue", END_OF_HISTORY),
            ("info breakpoints 1", "hit 24 times"))

    def test_a_breakpoint_on_the_last_instruction_of_a_thread(self):
        events = self.drec("dump", LOG).stdout.decode()
        exits = re.findall(r"(?m)^ *(\d+) \S+ exit\(", events)
        self.debug("break *$pc", "ignore 1 100", ("continue", "SIGABRT"),
                   ("info breakpoints", f"hit {len(exits) - 1} times"),
                   "delete", f"monitor goto {exits[0]}", ("stepi", "stopped"),
                   options=["--at", exits[0]])

    def test_another_thread_steps_back_while_one_stands_at_a_breakpoint(self):
        outputs = self.debug(f"break {place('threaded', 'The visit')}", "continue", "thread 1",
                             "print $pc", "reverse-stepi", ("print $_thread", value(1)),
                             "print $pc")
        self.assertNotEqual(outputs[3].split("=")[1], outputs[6].split("=")[1])

    def test_a_step_keeps_to_its_thread_across_switches(self):
        self.debug(
            f"tbreak {place('threaded', 'The race')} if number == 101",
            "continue",
            "next 14",
            ("print own_number * 10 + round", value(1013)),
            "reverse-next 8",
            ("print own_number * 10 + round", value(1011)),
            "thread 1",
            "info threads",
            ("reverse-finish", r"main \(\)", "pthread_barrier_wait"),
            ("print $_thread", value(1)),
            f"tbreak {place('threaded', 'After the wait')}",
            "continue",
            ("reverse-next", r"await_a_worker\(\);"),
            "break visit",
            ("reverse-continue", r"hit Breakpoint 3, visit"),
            ("monitor goto start", "before event 1 "),
            ("info threads", r"\A.*\n.*\n\Z"))


class Processes(GdbTest):
    def test_each_process_of_a_tree(self):
        output = self.record_guests(["./forking", "./single"], "forking", "single", status=3)
        computer, runner = output.split()[-2:]
        self.debug(
            "break compute",
            f"break {place('forking', 'After the first child')}",
            ("continue", at("After the first child")),
            ("print status >> 8", value(7)),
            ("continue", "exits here with status 3", END_OF_HISTORY),
            ("reverse-continue", at("After the first child")))
        self.debug(
            ("backtrace", r"fork", r"main \("),
            ("info inferiors", f"process {computer} "),
            ("continue", "exits here with status 7"),
            "watch generation",
            ("reverse-continue", "New value = 1", at("In the child")),
            ("reverse-continue", END_OF_HISTORY),
            options=["--pid", computer])
        self.debug(
            "break square",
            ("continue", f"executing new program: target:{self.folder}/single", at("In square")),
            ("reverse-continue", "began here, by exec", END_OF_HISTORY),
            "monitor goto start",
            ("backtrace", r"main \(argc=2"),
            ("monitor goto end", at("The crash")),
            ("run", at("In square")),
            options=["--pid", runner])

    def test_the_end_is_that_of_the_process_that_failed(self):
        self.record_guests(shell("./single; exec /bin/false"), "single", status=1)
        self.debug(("frame", at("The crash")), options=["--at", "end"])
        self.assertEqual(self.json("report", LOG)["lineage"][0]["command"][1], "-c")

    def test_an_event_brings_its_process(self):
        self.record_guests(["./forking", "./single"], "forking", "single", status=3)
        events = self.drec("dump", LOG).stdout.decode()
        [number] = re.findall(r"(?m)^ *(\d+) \S+ --- SIGSEGV", events)
        self.debug(("frame", at("The crash")), options=["--at", number])

    def test_a_program_behind_a_shell_and_env(self):
        self.record_guests(shell("exec env A=1 ./single"), "single", status=SEGFAULT)
        self.debug("break square", ("continue", r"(?s)new program: \S*env.*new program: \S*single",
                                    at("In square")),
                   ("print own_number", value(12)), ("reverse-finish", at("First square")))
