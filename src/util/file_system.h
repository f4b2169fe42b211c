/* What mpiprof must know of the file system that holds a folder. */
#pragma once

#include <stdbool.h>

#include "util/common.h"

/* How often a rank brings other nodes up to date, where that takes a sync. */
#define SYNC_PERIOD_NS (5 * NS_PER_S)

struct file_system {
    bool is_safe_to_map;
    bool needs_sync; /* Other nodes see a write only once it is synced. */
};

struct file_system file_system_of(const char *folder);

/* Makes NFS forget that a name was missing from the folder, which it would otherwise believe for
 * half a minute. */
void folder_refresh(const char *folder);
