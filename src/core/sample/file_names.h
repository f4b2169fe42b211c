/* Numbers the files that samples name. The first two open nothing, are safe in a signal handler,
 * and return zero if the file has no name or there are too many. */
#pragma once

#include <stdint.h>

uint32_t file_of_descriptor(int descriptor);

/* For a path in the program's memory, which may be gone. */
uint32_t file_of_path(uintptr_t path);

/* Defines in the stream the files that were met since the last call. */
void file_names_publish(void);
