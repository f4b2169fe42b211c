/* Unpacks sections that are compressed with zstd, where libelf cannot: before elfutils 0.189, and
 * in later builds without zstd. */
#pragma once

#include <stdbool.h>

/* Whether libdw has met a section that nothing here can unpack, since this was last asked. */
bool packed_sections_were_skipped(void);
