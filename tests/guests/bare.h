// What a guest without libc needs. Such a guest is tiny and keeps to SSE2, so its log can be kept,
// and replays on any CPU.
#pragma once

#include <asm/signal.h>
#include <asm/unistd.h>

static inline long call(long number, long a, long b, long c, long d) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = -1;  // For mmap: no file, and no offset.
  register long r9 __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

void return_from_handler(void);
__asm__("return_from_handler: mov $15, %eax; syscall");

static inline void handle(int signal, void (*handler)(int), unsigned long flags) {
  const struct sigaction action = {handler, flags | SA_RESTORER, return_from_handler, 0};
  call(__NR_rt_sigaction, signal, (long)&action, 0, 8);
}

// One line: the name, and the value in hexadecimal.
static inline void show(const char* name, unsigned long value) {
  char line[64];
  volatile char* end = line;
  while (*name != 0) *end++ = *name++;
  *end++ = ' ';
  for (int shift = 60; shift >= 0; shift -= 4) *end++ = "0123456789abcdef"[value >> shift & 15];
  *end++ = '\n';
  call(__NR_write, 1, (long)line, end - line, 0);
}

// Gives the exit status.
int run(int word_count);
__asm__(
    ".globl _start; _start: mov (%rsp), %edi; call run; mov %eax, %edi; mov $231, %eax; syscall");
