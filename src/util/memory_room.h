/* How much more memory can be taken without putting the job at risk. */
#pragma once

#include <stdint.h>

/* The least that the node and each control group of this process have left, less a reserve of an
 * eighth. Cached files count as free. `root` is put before /proc and /sys, and is normally "". */
uint64_t memory_room_bytes(const char *root);
