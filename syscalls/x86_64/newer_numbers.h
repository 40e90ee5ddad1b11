// The calls that the headers of Linux 5.15 lack. Compiles freestanding.
#pragma once

#include <cstdint>

namespace drec::rows {

inline constexpr std::uint32_t kSysUretprobe = 335;
inline constexpr std::uint32_t kSysUprobe = 336;
inline constexpr std::uint32_t kSysFutexWaitv = 449;
inline constexpr std::uint32_t kSysSetMempolicyHomeNode = 450;
inline constexpr std::uint32_t kSysCachestat = 451;
inline constexpr std::uint32_t kSysFchmodat2 = 452;
inline constexpr std::uint32_t kSysMapShadowStack = 453;
inline constexpr std::uint32_t kSysFutexWake = 454;
inline constexpr std::uint32_t kSysFutexWait = 455;
inline constexpr std::uint32_t kSysFutexRequeue = 456;
inline constexpr std::uint32_t kSysStatmount = 457;
inline constexpr std::uint32_t kSysListmount = 458;
inline constexpr std::uint32_t kSysLsmGetSelfAttr = 459;
inline constexpr std::uint32_t kSysLsmSetSelfAttr = 460;
inline constexpr std::uint32_t kSysLsmListModules = 461;
inline constexpr std::uint32_t kSysMseal = 462;
inline constexpr std::uint32_t kSysSetxattrat = 463;
inline constexpr std::uint32_t kSysGetxattrat = 464;
inline constexpr std::uint32_t kSysListxattrat = 465;
inline constexpr std::uint32_t kSysRemovexattrat = 466;
inline constexpr std::uint32_t kSysOpenTreeAttr = 467;
inline constexpr std::uint32_t kSysFileGetattr = 468;
inline constexpr std::uint32_t kSysFileSetattr = 469;
inline constexpr std::uint32_t kSysListns = 470;
inline constexpr std::uint32_t kSysRseqSliceYield = 471;
inline constexpr std::uint32_t kSysFchroot = 472;

}  // namespace drec::rows
