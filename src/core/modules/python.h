/* Places in Python code, as code addresses of the stream's script module. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Notes in the report if there is an interpreter whose frames cannot be read. */
void python_start(void);

/* Whether this is mpi4py's code, and Python's frames can be read. */
bool python_is_caller(uintptr_t return_address);

/* The line that this thread is running. Zero if it is none of the program's own. */
uint64_t python_call_site(void);

/* mpi4py asks MPI questions of its own on the way to the call that it was asked for. So once a site
 * has made a call that communicates, its local calls are known to be mpi4py's. */
void python_mark_communicating(uint64_t site);
bool python_communicates(uint64_t site);

/* In a stack of raw addresses, replaces the interpreter's frames and their callers by the code
 * addresses of that thread's Python frames. Returns how many raw addresses are left. In a signal
 * handler, installed modules get no lines. */
size_t python_splice(uintptr_t thread, uint64_t *frames, size_t *depth, size_t most,
                     bool in_handler);

/* Defines in the stream the places that were met since the last call. */
void python_publish(void);
