// Fills registers of each kind that this CPU has with the bytes 1, 2, 3 and so on.
static unsigned char bytes[64];

int main(void) {
  for (int i = 0; i < 64; ++i) bytes[i] = i + 1;
  const double value = 2.5;
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vmovdqu %0, %%ymm9" : : "m"(bytes));
  if (__builtin_cpu_supports("avx512f")) {
    __asm__ volatile("vmovdqu32 %0, %%zmm10; vmovdqu32 %0, %%zmm31; kmovw %0, %%k7" : : "m"(bytes));
  }
  __asm__ volatile("movdqu %0, %%xmm8; fldz; fldl %1; mov $0x1234, %%r11; ud2"
                   :
                   : "m"(bytes), "m"(value));
}
