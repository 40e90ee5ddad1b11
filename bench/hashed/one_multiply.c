// The cheapest path hash that the compilers' own coverage flags allow, as a baseline.
#include <stdint.h>

static __thread uint64_t path;

void __sanitizer_cov_trace_pc(void) {
  path = (path ^ (uintptr_t)__builtin_return_address(0)) * 0x9e3779b97f4a7c15;
}

void __sanitizer_cov_8bit_counters_init(char* start, char* end) {
  (void)start;
  (void)end;
}
