/* Puts a copy of a module's file into the run's folder if its path stops leading to it, so that a
 * rebuild during the job loses no names. Of the ranks that notice, the first makes the copy. */
#pragma once

#include "core/modules/file_pin.h"
#include "trace/module_identity.h"

/* The run must outlive the recording. This rank's copies take at most `room_bytes` together. */
void module_copies_start(const struct run *run, uint32_t rank, uint64_t room_bytes);

/* Takes over the pin of a module that is loaded at `address`. For one thread at a time. */
void module_copies_watch(const struct module_record *module, uintptr_t address,
                         struct file_pin *pin);

/* Which files a check looks at for the last time. On NFS, a deleted file that is still pinned would
 * keep its folder from being removed. */
enum releasing {
    RELEASE_LOST,
    RELEASE_UNLOADED,
    RELEASE_ALL
};

/* Looks at the files' paths now: with RELEASE_UNLOADED, only of those that are no longer loaded. */
void module_copies_check(enum releasing releasing);

/* Looks at all if it is this rank's turn. The ranks take turns, so that a large job asks no more of
 * the file system than a small one. For one thread. */
void module_copies_check_in_turn(void);
