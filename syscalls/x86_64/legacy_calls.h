// Calls that 64-bit code makes by `int 0x80`, which takes i386 numbers. Compiles freestanding.
#pragma once

#include <sys/syscall.h>

#include <cstdint>
#include <optional>

namespace drec {

// The 64-bit call that does the same with the arguments zero-extended from 32 bits. A call with a
// struct or a signed long among its arguments has none.
constexpr std::optional<std::uint32_t> translate_legacy_call(std::uint32_t i386_number) {
  struct Translation {
    std::uint16_t i386;
    std::uint16_t x86_64;
  };
  // The getters 24, 47, 49 and 50 return 16 bits, so they differ for an id above 65535.
  constexpr Translation kTranslations[] = {
      {1, SYS_exit},          {3, SYS_read},      {4, SYS_write},       {6, SYS_close},
      {10, SYS_unlink},       {12, SYS_chdir},    {20, SYS_getpid},     {24, SYS_getuid},
      {27, SYS_alarm},        {29, SYS_pause},    {33, SYS_access},     {37, SYS_kill},
      {38, SYS_rename},       {39, SYS_mkdir},    {40, SYS_rmdir},      {41, SYS_dup},
      {42, SYS_pipe},         {47, SYS_getgid},   {49, SYS_geteuid},    {50, SYS_getegid},
      {60, SYS_umask},        {63, SYS_dup2},     {64, SYS_getppid},    {65, SYS_getpgrp},
      {66, SYS_setsid},       {118, SYS_fsync},   {132, SYS_getpgid},   {147, SYS_getsid},
      {158, SYS_sched_yield}, {183, SYS_getcwd},  {199, SYS_getuid},    {200, SYS_getgid},
      {201, SYS_geteuid},     {202, SYS_getegid}, {224, SYS_gettid},    {238, SYS_tkill},
      {252, SYS_exit_group},  {270, SYS_tgkill},  {355, SYS_getrandom},
  };
  for (const Translation& translation : kTranslations) {
    if (translation.i386 == i386_number) return translation.x86_64;
  }
  return std::nullopt;
}

}  // namespace drec
