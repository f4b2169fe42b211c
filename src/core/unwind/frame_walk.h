/* Walks a stack by the rules of .eh_frame. Both walks fill in the return addresses, innermost
 * first, and return their number. */
#pragma once

#include "core/process/machine.h"

/* As unwinder_walk. Safe in a signal handler. */
size_t frame_walk_own(const ucontext_t *context, uint64_t *addresses, size_t most);

/* For a thread that stands at `frame`, whose frame pointer may be unknown, and zero. The addresses
 * begin with the frame's own. If the thread moves meanwhile they are wrong, and no harm is done, as
 * long as no object is unloaded. */
size_t frame_walk_other(struct machine_frame frame, uint64_t *addresses, size_t most);
