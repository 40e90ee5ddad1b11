"""A small C project for make to build."""

from pathlib import Path
from string import Template

MAKEFILE = """\
CFLAGS = -O2 -Wall
program: $(patsubst %.c,%.o,$(wildcard *.c))
\t$(CC) -o $@ $^
"""

# A table of word counts. The numbers differ from one file to the next.
MODULE = Template(r"""
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = $slots };

struct entry {
  char word[24];
  unsigned count;
};

static uint32_t hash(const char *word) {
  uint32_t value = $number;
  while (*word) value = (value ^ (unsigned char)*word++) * 16777619u;
  return value;
}

static struct entry *find(struct entry *table, const char *word) {
  for (uint32_t tries = 0, slot = hash(word); tries < SLOTS; tries++, slot++) {
    struct entry *entry = &table[slot % SLOTS];
    if (entry->count == 0) snprintf(entry->word, sizeof entry->word, "%s", word);
    if (strcmp(entry->word, word) == 0) return entry;
  }
  return NULL;
}

static const char *next_word(const char *text, char *word, size_t room) {
  size_t length = 0;
  while (*text && !isalpha((unsigned char)*text)) text++;
  for (; isalpha((unsigned char)*text); text++) {
    if (length + 1 < room) word[length++] = tolower((unsigned char)*text);
  }
  word[length] = 0;
  return length ? text : NULL;
}

static int by_count(const void *left, const void *right) {
  const struct entry *a = left, *b = right;
  return a->count == b->count ? strcmp(a->word, b->word) : a->count < b->count ? 1 : -1;
}

int report_$number(const char *text) {
  struct entry *table = calloc(SLOTS, sizeof *table), *entry;
  char word[sizeof table->word];
  if (!table) return 1;
  while ((text = next_word(text, word, sizeof word)) && (entry = find(table, word))) entry->count++;
  qsort(table, SLOTS, sizeof *table, by_count);
  for (int i = 0; i < $number && table[i].count; i++) {
    printf("%5u %s\n", table[i].count, table[i].word);
  }
  free(table);
  return 0;
}
""")


def write_project(folder: Path, files: int) -> None:
    numbers = range(1, files)
    for number in numbers:
        source = MODULE.substitute(number=number, slots=100 + 7 * number)
        (folder / f"words_{number}.c").write_text(source)
    (folder / "main.c").write_text(
        "".join(f"int report_{number}(const char *text);\n" for number in numbers)
        + "int main(int argc, char **argv) {\n  int failures = 0;\n"
        + "".join(f"  failures += report_{number}(argv[argc - 1]);\n" for number in numbers)
        + "  return failures;\n}\n")
    (folder / "Makefile").write_text(MAKEFILE)
