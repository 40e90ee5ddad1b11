"""C programs of random shape that note their own way, for the hashes to be held against."""

import random

PRELUDE = r"""
#include <drec/own_hash.h>
#include <stdio.h>

static unsigned long choices, order, counts;
static volatile unsigned long sink;

// The compiler can neither merge these nor do without a branch around one.
#define NOTE(n) __asm__ volatile("rolq $7, %0; addq %2, %0; addq %2, %1" \
                                 : "+m"(order), "+m"(counts) : "i"(n))
#define CHOOSE(n) ({ unsigned long choice = choices % n; choices /= n; choice; })
"""

MAIN = r"""
int main(void) {
  for (unsigned long input = 0; input < 3000; input++) {
    choices = input % 2 ? input / 2 : input * 0x9e3779b97f4a7c15 >> 34;
    order = counts = 0;
    drec_reset_hashes();
    function0();
    const unsigned long hash = drec_path_hash() ^ drec_edge_hash();
    printf("%lx %lx %lx\n", order, counts, hash);
  }
}
"""

FUNCTIONS = 5
# Each takes away a place for the instrumentation's own state.
CLOBBERS = ["", '__asm__ volatile("mov %%r11, %%r11" ::: "r11");',
            '__asm__ volatile(".byte 0x90");']


class Writer:
    def __init__(self, seed):
        self.chance = random.Random(seed)

    def block(self, function, depth, in_loop):
        """Every way that a choice can go starts with a note of its own."""
        parts = [self.statement(function, depth - 1, in_loop)
                 for _ in range(self.chance.randint(1, 2) if depth else 0)]
        exits = ["return;", *["break;", "continue;"] * in_loop]
        if depth < 2 and self.chance.random() < 0.2:
            parts.append(self.chance.choice(exits))
        return f"{{ NOTE({self.chance.getrandbits(31)}); {' '.join(parts)} }}"

    def statement(self, function, depth, in_loop):
        def block(loops=in_loop):
            return self.block(function, depth, loops)

        kind = self.chance.choice(["if", "if-else", "while", "switch", "call", "recursion",
                                   "library"])
        if kind == "if":
            return f"if (CHOOSE(2)) {block()}"
        if kind == "if-else":
            return f"if (CHOOSE(2)) {block()} else {block()}"
        if kind == "while":
            return f"while (CHOOSE(3)) {block(True)}"
        if kind == "switch":
            cases = " ".join(f"case {n}: {block()} break;" for n in range(5))
            return f"switch (CHOOSE(6)) {{ {cases} }}"
        if kind == "recursion":
            return f"if (CHOOSE(2)) {{ function{function}(); if (CHOOSE(2)) {block()} }}"
        if kind == "call" and function + 1 < FUNCTIONS:
            return f"if (CHOOSE(2)) function{self.chance.randrange(function + 1, FUNCTIONS)}();"
        return "sink = ferror(stdout);"

    def function(self, number):
        rounds = [self.block(number, depth, True) for depth in (3, 1)]
        body = f"while (CHOOSE(4)) if (CHOOSE(3)) {rounds[0]} else {rounds[1]}"
        start = f"{self.chance.choice(CLOBBERS)} NOTE({self.chance.getrandbits(31)});"
        return f"__attribute__((noinline)) void function{number}(void) {{ {start} {body} }}\n"


def random_program(seed):
    """For each input it prints a hash of its notes in order, their sum, and drec's hash."""
    writer = Writer(seed)
    return PRELUDE + "".join(map(writer.function, reversed(range(FUNCTIONS)))) + MAIN
