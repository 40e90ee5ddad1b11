// A little machine with many bugs. Its input is lines of a letter and a number, such as "c 7".
// tests/cli/triaged_inputs.py has the lines that lead to each bug.
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

#define APART __attribute__((noinline))

struct Session {
  long id;
  long uses;
};

struct Brush {
  __attribute__((noinline)) virtual ~Brush() { width = 0; }
  long width = 1;
};

struct Font {
  long height;
  long width;
};

struct Machine {
  Session* session;
  const Font* font;
  void (*handler)(long);
  char* note;
  char* scratch;
  long scale;
  long total;
  unsigned char links[8];
  Brush* brush;
};

static const Font fonts[] = {{10, 5}, {12, 6}};
static long counters[16];
static volatile long sink;

APART static void add_to_sink(long value) { sink = sink + value; }

APART static void open_session(Machine* machine, long id) {
  if (machine->session == nullptr) machine->session = new Session{id, 0};
}

APART static void close_session(Machine* machine) {
  delete machine->session;  // BUG closed: the pointer stays
  machine->total += 1;
}

APART static void expire_session(Machine* machine) {
  delete machine->session;  // BUG expired: likewise
  machine->total += 2;
}

APART static void use_session(Machine* machine) {
  if (machine->session != nullptr) machine->session->uses += 1;
}

APART static void show_session(Machine* machine) {
  if (machine->session != nullptr) machine->total += machine->session->id;
}

APART static void break_brush(Machine* machine) {
  delete machine->brush;  // BUG broken_brush: the pointer stays
  machine->total += 8;
}

APART static void lose_brush(Machine* machine) {
  delete machine->brush;  // BUG lost_brush: likewise
  machine->total += 9;
}

APART static void paint(Machine* machine) { machine->total += machine->brush->width; }

APART static const Font* find_font(long height) {
  for (const Font& font : fonts) {
    if (font.height == height) return &font;
  }
  return nullptr;
}

APART static void set_font(Machine* machine, const Font* font) { machine->font = font; }

APART static void choose_font(Machine* machine, long height) {
  set_font(machine, find_font(height));  // BUG unknown_font
  machine->total += 3;
}

APART static void double_font(Machine* machine, long height) {
  set_font(machine, find_font(2 * height));  // BUG doubled_font
  machine->total += 4;
}

APART static void reset_font(Machine* machine) {
  machine->font = nullptr;  // BUG reset_font
}

APART static void index_font(Machine* machine, long index) {
  machine->font = fonts + index;  // BUG font_index
}

APART static void draw(Machine* machine) { machine->total += machine->font->height; }

APART static void measure(Machine* machine) { machine->total += 2 * machine->font->width; }

APART static void set_handler(Machine* machine, long address) {
  machine->handler = reinterpret_cast<void (*)(long)>(address);  // BUG wild_handler
}

APART static void notify(Machine* machine, long value) {
  machine->handler(value);
  machine->total += 5;
}

APART static void set_scale(Machine* machine, long scale) {
  machine->scale = scale;  // BUG zero_scale
}

APART static void apply_scale(Machine* machine, long value) {
  machine->total += value / machine->scale;
}

APART static void drop_note(Machine* machine) {
  std::free(machine->note);  // BUG note_twice
  machine->total += 6;
}

APART static void fill(char* buffer, long size) {
  for (long index = 0; index < size; ++index) static_cast<volatile char*>(buffer)[index] = 'x';
}

APART static void pad_on_stack(long size) {
  char line[24];
  fill(line, size % 100);  // BUG stack_overrun
  add_to_sink(line[0]);
}

APART static void pad_on_heap(Machine* machine, long size) {
  fill(machine->scratch, size % 100);  // BUG heap_overrun
  machine->total += 7;
}

APART static void count(long index) {
  counters[index % 20] += 1;  // BUG counter_index
  add_to_sink(counters[0]);
}

[[noreturn]] APART static void die(const char* why) {
  std::fprintf(stderr, "machine: %s\n", why);
  std::abort();
}

APART static void check_version(long version) {
  if (version > 3) die("<script>alert('version')</script>");  // BUG new_version
}

APART static void check_width(long width) {
  if (width > 80) die("too wide");  // BUG too_wide
}

APART static void check_parity(long value) {
  assert(value % 2 == 0);  // BUG odd
}

APART static void check_range(long value) {
  if (value > 9) throw std::out_of_range(std::to_string(value));  // BUG thrown
}

APART static void square(long value) {
  const int small = static_cast<int>(value);
  add_to_sink(small * small);  // BUG square
}

APART static char* xmalloc(size_t size) {
  void* block = std::malloc(size);
  if (block == nullptr) die("out of memory");
  return static_cast<char*>(block);
}

APART static void renew_scratch(Machine* machine) {
  machine->scratch = xmalloc(40);  // BUG leak: of the one before
}

APART static void renew_note(Machine* machine) {
  machine->note = xmalloc(8);  // BUG note_leak: likewise
}

APART static void reserve(long gigabytes) {
  void* volatile block = std::malloc(static_cast<size_t>(gigabytes) << 30);  // BUG huge
  std::free(block);
}

static long follow(const Machine* machine, long node);

APART static long follow_odd(const Machine* machine, long node) {
  return follow(machine, node) ^ sink;
}

APART static long follow_even(const Machine* machine, long node) {
  return follow(machine, node) - sink;
}

APART static long follow(const Machine* machine, long node) {
  const long next = machine->links[node % 8];  // BUG circle
  if (next == 0) return 1;
  return (next % 2 != 0 ? follow_odd(machine, next) : follow_even(machine, next)) + sink;
}

APART static long halve(long value) {
  return value == 0 ? 0 : halve(value - 2) ^ sink;  // BUG never_zero
}

APART static void execute(Machine* machine, char letter, long value) {
  switch (letter) {
    case 'o':
      return open_session(machine, value);
    case 'c':
      return close_session(machine);
    case 'e':
      return expire_session(machine);
    case 'u':
      return use_session(machine);
    case 's':
      return show_session(machine);
    case 'f':
      return choose_font(machine, value);
    case 'F':
      return double_font(machine, value);
    case 'r':
      return reset_font(machine);
    case 'i':
      return index_font(machine, value);
    case 'd':
      return draw(machine);
    case 'm':
      return measure(machine);
    case 'h':
      return set_handler(machine, value);
    case 'n':
      return notify(machine, value);
    case 'z':
      return set_scale(machine, value);
    case 'a':
      return apply_scale(machine, value);
    case 'x':
      return drop_note(machine);
    case 'p':
      return pad_on_stack(value);
    case 'P':
      return pad_on_heap(machine, value);
    case 'k':
      return count(value);
    case 'v':
      return check_version(value);
    case 'w':
      return check_width(value);
    case 'y':
      return check_parity(value);
    case 't':
      return check_range(value);
    case 'q':
      return square(value);
    case 'l':
      return renew_scratch(machine);
    case 'N':
      return renew_note(machine);
    case 'b':
      machine->brush = new Brush;
      return;
    case 'B':
      return break_brush(machine);
    case 'C':
      return lose_brush(machine);
    case 'D':
      return paint(machine);
    case 'g':
      return reserve(value);
    case 'L':
      machine->links[value / 10 % 8] = value % 10 % 8;
      return;
    case 'W':
      return add_to_sink(follow(machine, value));
    case 'H':
      return add_to_sink(halve(value % 1000));
    default:
      return;
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Machine machine{nullptr, fonts, add_to_sink, nullptr, nullptr, 1, 0, {}, nullptr};
  renew_note(&machine);
  renew_scratch(&machine);
  bool has_dropped_note = false, has_ended_session = false;
  for (size_t at = 0; at < size; ++at) {
    const char letter = static_cast<char>(data[at]);
    long value = 0;
    for (; at < size && data[at] != '\n'; ++at) {
      if (data[at] >= '0' && data[at] <= '9' && value < 1L << 50)
        value = 10 * value + data[at] - '0';
    }
    has_dropped_note |= letter == 'x';
    has_ended_session |= machine.session != nullptr && (letter == 'c' || letter == 'e');
    execute(&machine, letter, value);
  }
  if (!has_dropped_note) std::free(machine.note);
  if (!has_ended_session) delete machine.session;
  std::free(machine.scratch);
  return 0;
}

#ifndef WITH_LIBFUZZER
int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): that is one of the bugs.
  static uint8_t input[1 << 16];
  std::FILE* file = count > 1 ? std::fopen(words[1], "rb") : stdin;
  return LLVMFuzzerTestOneInput(input, std::fread(input, 1, sizeof input, file));
}
#endif
