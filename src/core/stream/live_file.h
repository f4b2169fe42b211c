/* The memory that the recorder works in, laid out as trace/live.h says.
 *
 * On a local file system it is a shared mapping of the live file, and survives any ending.
 * Elsewhere a mapping would be slow and not coherent, so it is plain memory. */
#pragma once

#include "trace/live.h"
#include "util/error.h"

/* Returns the descriptor of a new live file or tail. A link of that name is removed, and so is what
 * an earlier run left, which starts with `magic`. Anything else stays, and this fails with EEXIST.
 */
int rank_file_create(const char *path, const char *magic);

/* Gives those files high descriptors from now on. That costs a `close`, which on a network file
 * system is a trip to the server. */
void rank_files_move_aside(void);

/* It is plain memory if `path` is NULL, or the name of a file that must be left alone. */
struct live_header *live_file_open(const char *path, struct error *error);

/* Whether others can read what is recorded without its being copied. */
bool live_file_is_shared(void);

/* A slot for a new thread. Not for two threads at once. */
struct live_slot *live_file_add_slot(struct error *error);

/* Removes the file. The memory stays, since threads may still be storing to it. */
void live_file_remove(void);
