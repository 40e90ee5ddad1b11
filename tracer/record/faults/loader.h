// The dynamic loader gets no faults: a program can do nothing about how it takes them.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// After an exec. Plants a breakpoint where the loader hands over to the program.
Result<> await_program_entry(StoppedGuest& guest);

// Until that breakpoint is removed. Libraries run their constructors meanwhile.
bool is_loading(const AddressSpace& space);

// Whether the program is still being loaded, or `code` is the loader's, as under dlopen.
bool is_loader_at_work(const StoppedGuest& guest, GuestAddress code);

}  // namespace drec
