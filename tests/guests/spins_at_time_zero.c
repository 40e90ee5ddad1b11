// what: exits at once, unless the time-stamp counter reads zero.
// build: cc -O2 -g -static -nostdlib -fno-stack-protector
void _start(void) {
  const volatile unsigned long long time = __builtin_ia32_rdtsc();
  while (time == 0) continue;
  __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
