// Lets a C or C++ program that `drec cc` built read and reset the calling thread's own hashes. It
// needs no library. In a program built otherwise, they read as 0. Values compare only between
// builds by the same compiler, flags and release of drec.
#pragma once

/// Before a function, keeps its own blocks out of the hashes. g++ ignores it on templates.
#define DREC_UNHASHED __attribute__((noinline, section(".text.drec_unhashed")))

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak)) __UINT64_TYPE__ __drec_path_hash(void);
__attribute__((weak)) __UINT64_TYPE__ __drec_edge_hash(void);
__attribute__((weak)) void __drec_reset_hashes(void);

/// The hash of all blocks that the thread has run since its start or its last reset, in order.
DREC_UNHASHED __attribute__((unused)) static __UINT64_TYPE__ drec_path_hash(void) {
  return __drec_path_hash ? __drec_path_hash() : 0;
}

/// The same for code built with `--hash edges`, where order does not count.
DREC_UNHASHED __attribute__((unused)) static __UINT64_TYPE__ drec_edge_hash(void) {
  return __drec_edge_hash ? __drec_edge_hash() : 0;
}

/// Both start again from 0. A replay and `drec hash` still cover all that came before.
DREC_UNHASHED __attribute__((unused)) static void drec_reset_hashes(void) {
  if (__drec_reset_hashes) __drec_reset_hashes();
}

#ifdef __cplusplus
}
#endif
