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

/* Looks at each file's path now. */
void module_copies_check(void);

/* The same if it is this rank's turn. The ranks take turns, so that a large job asks no more of the
 * file system than a small one. For one thread. */
void module_copies_check_in_turn(void);

/* Looks for the last time at the files that are no longer loaded, or at all, and lets them go. */
void module_copies_release_unloaded(void);
void module_copies_finish(void);
