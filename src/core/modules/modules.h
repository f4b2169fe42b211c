/* Turns the process's raw addresses into code addresses: a module and an offset, which still mean
 * something when the process is gone. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/common.h"

/* Replaces a stack's raw addresses by code addresses, and returns its depth. The depth changes, up
 * to `most`, where Python's frames replace the interpreter's, and where this library is a caller.
 * Safe in a signal handler. */
size_t modules_locate_stack(uint64_t *frames, size_t depth, size_t most, bool in_handler);

/* The same for another thread, which had this from python_own_thread. No object may be unloaded
 * meanwhile. */
size_t modules_locate_stack_of(uintptr_t python_thread, uint64_t *frames, size_t depth,
                               size_t most);

/* Defines in the stream what modules_locate_stack has met since the last call. */
void modules_publish(void);

/* Defines the C library and the modules that call MPI, from `first` on in the order of loading, or
 * all if that is NULL. One whose functions end in their MPI calls may never be met on a stack. */
void modules_add_expected(const struct link_map *first);

/* The code address of a call, with its module defined. */
uint64_t code_address_now(uint64_t return_address) OFFERED(code_address_now);
