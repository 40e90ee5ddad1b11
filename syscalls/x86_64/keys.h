// The kernel's keyrings.
#pragma once

#include <linux/keyctl.h>

#include "syscalls/notation.h"

namespace drec::rows {

inline constexpr std::uint32_t kMaxKey = 1 << 20;
inline constexpr Operand kWritesKey = writes(Arg{2}, counted_by_result(Arg{3}));

inline constexpr Row kKeyRows[] = {
    {SYS_add_key,
     "sspzi",
     Blocks::kNever,
     {reads_text(Arg{0}), reads_text(Arg{1}), reads(Arg{2}, bytes(Arg{3}, kMaxKey))}},
    {SYS_request_key,
     "sssi",
     Blocks::kMaybe,
     {reads_text(Arg{0}), reads_text(Arg{1}), reads_text(Arg{2})}},

    refused(SYS_keyctl, "ipppp", EOPNOTSUPP).unless_listed(by_int(Arg{0})),
    {{SYS_keyctl, KEYCTL_GET_KEYRING_ID}, "iii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING}, "is", Blocks::kNever, {reads_text(Arg{1})}},
    {{SYS_keyctl, KEYCTL_GET_PERSISTENT}, "iii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_SET_REQKEY_KEYRING}, "ii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_SEARCH},
     "iissi",
     Blocks::kNever,
     {reads_text(Arg{2}), reads_text(Arg{3})}},
    {{SYS_keyctl, KEYCTL_DESCRIBE}, "iisu", Blocks::kNever, {kWritesKey}},
    {{SYS_keyctl, KEYCTL_GET_SECURITY}, "iisz", Blocks::kNever, {kWritesKey}},
    {{SYS_keyctl, KEYCTL_READ}, "iipz", Blocks::kMaybe, {kWritesKey}},
    {{SYS_keyctl, KEYCTL_UPDATE}, "iipz", Blocks::kNever, {reads(Arg{2}, bytes(Arg{3}, kMaxKey))}},
    {{SYS_keyctl, KEYCTL_CHOWN}, "iiii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_SETPERM}, "iix", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_SET_TIMEOUT}, "iiu", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_LINK}, "iii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_UNLINK}, "iii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_MOVE}, "iiiix", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_CLEAR}, "ii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_REVOKE}, "ii", Blocks::kNever},
    {{SYS_keyctl, KEYCTL_INVALIDATE}, "ii", Blocks::kNever},
};

}  // namespace drec::rows
