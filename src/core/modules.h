/* Turns addresses into locations, which still mean something when the process is gone. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Replaces each address by its location. Safe in a signal handler. */
void modules_locate(uint64_t *addresses, size_t count);

/* Defines in the stream the modules that modules_locate has met since the last call. */
void modules_publish(void);
