/* What mpiprof must know of the file system that holds a folder. */
#pragma once

#include <stdbool.h>

#include "util/common.h"

/* How often a rank brings other nodes up to date, where that takes a sync. */
#define SYNC_PERIOD_NS (5 * NS_PER_S)

struct file_system {
    bool is_safe_to_map;
    bool is_memory;  /* Its files count against the memory of the job. */
    bool needs_sync; /* Until a write is synced, other nodes miss it, and it may yet be refused. */
};

struct file_system file_system_of(const char *folder);

/* Whether this errno only says that the file system has no such call. */
bool sync_is_unsupported(int cause);

/* As fdatasync, but fails only if data was lost. */
int file_sync(int descriptor);

/* Makes NFS forget that a name was missing from the folder, which it would otherwise believe for
 * half a minute. */
void folder_refresh(const char *folder);
