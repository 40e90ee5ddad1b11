// Socket options. Most are a plain buffer; those listed hold pointers or count in another way.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

// The kernel's headers for these clash with each other and with libc's.
enum class Level : std::uint32_t {
  kIp = 0,
  kSocket = 1,
  kTcp = 6,
  kIpv6 = 41,
  kSctp = 132,
  kPacket = 263,
  kXdp = 283,
  kMptcp = 284
};

constexpr Key option(std::uint32_t number, Level level, std::uint32_t name) {
  return {number, static_cast<std::uint64_t>(level) << 32 | name};
}

constexpr Row refused_option(std::uint32_t number, Level level, std::uint32_t name) {
  return refused(option(number, level, name), number == SYS_setsockopt ? "iiipi" : "iiipp",
                 ENOPROTOOPT);
}

inline constexpr Operand kReadsOption = reads(Arg{3}, bytes(Arg{4}, 1 << 20));
// With ERANGE some options store the size that they need.
inline constexpr Operand kUpdatesOptionSize = updates<int>(Arg{4}, When::kAlways);

// struct sock_fprog has the number of instructions, and then their address.
constexpr Row attaches_filter(std::uint32_t name) {
  constexpr Extent kProgram = array_of<KernelSockFilter>(Field{Arg{3}}, Width::kShort, 4096);
  return {option(SYS_setsockopt, Level::kSocket, name),
          "iiipi",
          Blocks::kNever,
          {reads<KernelSockFprog>(Arg{3}), reads(Field{Arg{3}, 8}, kProgram)}};
}

inline constexpr Row kSocketOptionRows[] = {
    Row{SYS_setsockopt, "iiipi", Blocks::kNever, {kReadsOption}}.unless_listed(by_two_ints(Arg{1})),
    attaches_filter(26),  // SO_ATTACH_FILTER
    attaches_filter(51),  // SO_ATTACH_REUSEPORT_CBPF
    // IPV6_FLOWLABEL_MGR stores the label that it chose.
    {option(SYS_setsockopt, Level::kIpv6, 32),
     "iiipi",
     Blocks::kNever,
     {also_written(kReadsOption)}},

    Row{SYS_getsockopt,
        "iiipp",
        Blocks::kNever,
        {writes(Arg{3}, counted_in_place(Arg{4})), kUpdatesOptionSize}}
        .unless_listed(by_two_ints(Arg{1})),
    // SO_GET_FILTER counts instructions.
    {option(SYS_getsockopt, Level::kSocket, 26),
     "iiipp",
     Blocks::kNever,
     {writes(Arg{3}, counted_in_place<KernelSockFilter>(Arg{4})), kUpdatesOptionSize}},
    // SCTP_GET_LOCAL_ADDRS reports less than it wrote.
    {option(SYS_getsockopt, Level::kSctp, 109),
     "iiipp",
     Blocks::kNever,
     {writes(Arg{3}, array_of<char>(Field{Arg{4}}, Width::kInt)), kUpdatesOptionSize}},

    // These give the kernel memory that it changes at any time.
    refused_option(SYS_getsockopt, Level::kTcp, 35),     // TCP_ZEROCOPY_RECEIVE
    refused_option(SYS_setsockopt, Level::kPacket, 5),   // PACKET_RX_RING
    refused_option(SYS_setsockopt, Level::kPacket, 13),  // PACKET_TX_RING
    refused_option(SYS_setsockopt, Level::kXdp, 4),      // XDP_UMEM_REG

    // These write through pointers inside the option.
    refused_option(SYS_setsockopt, Level::kIp, 64),    // IPT_SO_SET_REPLACE
    refused_option(SYS_setsockopt, Level::kIp, 96),    // ARPT_SO_SET_REPLACE
    refused_option(SYS_setsockopt, Level::kIp, 128),   // EBT_SO_SET_ENTRIES
    refused_option(SYS_getsockopt, Level::kIp, 129),   // EBT_SO_GET_ENTRIES
    refused_option(SYS_getsockopt, Level::kIp, 131),   // EBT_SO_GET_INIT_ENTRIES
    refused_option(SYS_setsockopt, Level::kIpv6, 64),  // IP6T_SO_SET_REPLACE
    refused_option(SYS_getsockopt, Level::kMptcp, 4),  // MPTCP_FULL_INFO
};

}  // namespace drec::rows
