// A tiny 32-bit PC kernel. It counts the primes below LIMIT while a timer interrupts it 100 times a
// second, reports its clock and where the interrupts find it, and turns the machine off.
#include <stdint.h>

#ifndef LIMIT
#define LIMIT 5000000
#endif

enum { kTicksPerSecond = 100, kTicksPerLine = 25 };
enum { kInterruptPort = 0x20, kTimerPort = 0x40, kClockPort = 0x70, kSerialPort = 0x3f8 };
enum { kCodeSelector = 8, kTimerVector = 32 };

// The Multiboot header, and an entry that gives C a stack and a code segment of its own.
__asm__(
    ".text\n"
    ".long 0x1badb002, 0, -0x1badb002\n"
    "segments: .quad 0, 0x00cf9b000000ffff\n"
    "segment_table: .word 15; .long segments\n"
    ".lcomm stack, 16384\n"
    ".globl _start\n"
    "_start: mov $stack + 16384, %esp; lgdt segment_table; ljmp $8, $boot\n");

static volatile uint32_t ticks, candidate;

static void write_port(uint16_t port, uint8_t value) {
  __asm__ volatile("outb %0, %1" : : "a"(value), "d"(port));
}

static uint8_t read_port(uint16_t port) {
  uint8_t value;
  __asm__ volatile("inb %1, %0" : "=a"(value) : "d"(port));
  return value;
}

static void print_character(char character) {
  enum { kLineStatus = 5, kReadyToSend = 0x20 };
  while ((read_port(kSerialPort + kLineStatus) & kReadyToSend) == 0) continue;
  write_port(kSerialPort, (uint8_t)character);
}

static void print(const char* text) {
  while (*text != '\0') print_character(*text++);
}

static void print_number(const char* label, uint32_t number, uint32_t base, int least_digits) {
  char digits[32];
  int count = 0;
  for (; number > 0 || count < least_digits; number /= base) {
    digits[count++] = "0123456789abcdef"[number % base];
  }
  print(label);
  while (count > 0) print_character(digits[--count]);
}

// The real-time clock keeps a decimal digit in each half of a byte.
static void print_clock(void) {
  for (int field = 4; field >= 0; field -= 2) {  // Hours, minutes and seconds.
    write_port(kClockPort, (uint8_t)field);
    print_number(field == 4 ? "" : ":", read_port(kClockPort + 1), 16, 2);
  }
  print_number("  tsc ", (uint32_t)__builtin_ia32_rdtsc(), 16, 8);
}

void timer_entry(void);
__asm__("timer_entry: pushal; pushl 32(%esp); call on_timer; popl %eax; popal; iretl");

void on_timer(uint32_t interrupted_ip) {
  enum { kEndOfInterrupt = 0x20 };
  if (++ticks % kTicksPerLine == 1) {
    print_clock();
    print_number("  timer interrupt ", ticks, 10, 1);
    print_number(" at 0x", interrupted_ip, 16, 1);
    print_number(", testing ", candidate, 10, 1);
    print("\n");
  }
  write_port(kInterruptPort, kEndOfInterrupt);
}

static void start_timer(void) {
  static struct { uint16_t low, selector, kind, high; } gates[kTimerVector + 1];
  const uintptr_t handler = (uintptr_t)timer_entry;
  gates[kTimerVector].low = (uint16_t)handler;
  gates[kTimerVector].selector = kCodeSelector;
  gates[kTimerVector].kind = 0x8e00;  // Present, and with interrupts off.
  gates[kTimerVector].high = (uint16_t)(handler >> 16);
  const struct __attribute__((packed)) {
    uint16_t limit;
    const void* start;
  } table = {sizeof gates - 1, gates};
  __asm__ volatile("lidt %0" : : "m"(table) : "memory");

  // The 8259 is set up anew: its first vector, its wiring, its mode, and all but the timer masked.
  const uint8_t settings[] = {kTimerVector, 4, 1, 0xfe};
  write_port(kInterruptPort, 0x11);
  for (unsigned i = 0; i < sizeof settings; ++i) write_port(kInterruptPort + 1, settings[i]);

  const uint16_t divisor = 1193182 / kTicksPerSecond;
  write_port(kTimerPort + 3, 0x34);  // The 8254's first counter, periodic.
  write_port(kTimerPort, (uint8_t)divisor);
  write_port(kTimerPort, (uint8_t)(divisor >> 8));
  __asm__ volatile("sti");
}

static int is_prime(uint32_t number) {
  for (uint32_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return 0;
  }
  return 1;
}

void boot(void) {
  start_timer();
  uint32_t primes = 0;
  for (candidate = 2; candidate < LIMIT; ++candidate) primes += is_prime(candidate);
  __asm__ volatile("cli");
  print_clock();
  print_number("  ", primes, 10, 1);
  print_number(" primes below ", LIMIT, 10, 1);
  print_number(" after ", ticks, 10, 1);
  print(" timer interrupts\n");

  enum { kPowerPort = 0x604, kPowerOff = 0x2000 };  // ACPI, as qemu's firmware leaves it.
  __asm__ volatile("outw %0, %1" : : "a"((uint16_t)kPowerOff), "d"((uint16_t)kPowerPort));
  for (;;) __asm__ volatile("hlt");
}
