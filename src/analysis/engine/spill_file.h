/* The one scratch file that all of a worker's spools share, in slots of one size.
 *
 * A slot that is given back is the next to be written. So the file is only as large as the most
 * that was ever held at once. It is closed whenever it holds nothing. */
#pragma once

#include "analysis/engine/scratch.h"
#include "util/array.h"

#define SPILL_SLOT_BYTES ((size_t)64 << 10)

/* All zero is ready for use. */
struct spill_file {
    struct scratch_file scratch;
    size_t used_slots;
    struct array free_slots; /* uint32_t */
};

/* Stores SPILL_SLOT_BYTES, and returns their slot. A failure goes to `error`. */
uint32_t spill_write(struct spill_file *file, const struct run *run, struct error *error,
                     const void *data);

bool spill_read(struct spill_file *file, uint32_t slot, size_t offset, void *data, size_t size);
void spill_release(struct spill_file *file, uint32_t slot);
