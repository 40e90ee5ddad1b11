// Whether a short result is all that a call would natively return. That depends on its file: a read
// from a pipe is content with one byte, and going on with it could block for ever.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// The least that the call returns, of the `requested` count, unless it fails or is woken. Makes the
// task run calls of drec's.
Result<std::uint64_t> awaited_count(StoppedGuest& guest, const InCall& call,
                                    std::uint64_t requested);

// The one that the call writes to, or else reads from.
int descriptor_of(const InCall& call);

// These two make the task run a call of drec's. An option that the socket lacks is 0.
Result<int> socket_option(StoppedGuest& guest, int socket, int name);
Result<bool> is_on_stream_socket(StoppedGuest& guest, const InCall& call);

// The MSG_* or SPLICE_F_* flags of a call with a partial result.
std::uint32_t transfer_flags(const InCall& call);

// Of that descriptor's file: S_IFSOCK and so on.
mode_t file_type(const StoppedGuest& guest, const InCall& call);

}  // namespace drec
