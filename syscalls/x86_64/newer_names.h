// The names of the calls that an installed libseccomp may be too old to know.
#pragma once

#include <cstdint>

#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

struct NamedCall {
  std::uint32_t number;
  const char* name;
};

inline constexpr NamedCall kNewerNames[] = {
    {kSysUretprobe, "uretprobe"},
    {kSysUprobe, "uprobe"},
    {kSysFutexWaitv, "futex_waitv"},
    {kSysSetMempolicyHomeNode, "set_mempolicy_home_node"},
    {kSysCachestat, "cachestat"},
    {kSysFchmodat2, "fchmodat2"},
    {kSysMapShadowStack, "map_shadow_stack"},
    {kSysFutexWake, "futex_wake"},
    {kSysFutexWait, "futex_wait"},
    {kSysFutexRequeue, "futex_requeue"},
    {kSysStatmount, "statmount"},
    {kSysListmount, "listmount"},
    {kSysLsmGetSelfAttr, "lsm_get_self_attr"},
    {kSysLsmSetSelfAttr, "lsm_set_self_attr"},
    {kSysLsmListModules, "lsm_list_modules"},
    {kSysMseal, "mseal"},
    {kSysSetxattrat, "setxattrat"},
    {kSysGetxattrat, "getxattrat"},
    {kSysListxattrat, "listxattrat"},
    {kSysRemovexattrat, "removexattrat"},
    {kSysOpenTreeAttr, "open_tree_attr"},
    {kSysFileGetattr, "file_getattr"},
    {kSysFileSetattr, "file_setattr"},
    {kSysListns, "listns"},
    {kSysRseqSliceYield, "rseq_slice_yield"},
    {kSysFchroot, "fchroot"},
};

}  // namespace drec::rows
