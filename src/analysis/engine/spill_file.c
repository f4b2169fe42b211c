#include "analysis/engine/spill_file.h"

uint32_t spill_write(struct spill_file *file, const struct run *run, struct error *error,
                     const void *data)
{
    if (!file->used_slots++) {
        file->scratch = scratch_for(run, error);
        file->free_slots = ARRAY_OF(uint32_t);
    }
    if (!file->free_slots.count)
        return (uint32_t)(scratch_append(&file->scratch, data, SPILL_SLOT_BYTES) /
                          SPILL_SLOT_BYTES);
    const uint32_t slot = *(uint32_t *)array_at(&file->free_slots, --file->free_slots.count);
    scratch_write(&file->scratch, data, SPILL_SLOT_BYTES, (uint64_t)slot * SPILL_SLOT_BYTES);
    return slot;
}

/* After a failed write, a slot may still hold what another spool left in it. */
bool spill_read(struct spill_file *file, uint32_t slot, size_t offset, void *data, size_t size)
{
    return !error_is_set(file->scratch.error) &&
           scratch_read(&file->scratch, data, size, (uint64_t)slot * SPILL_SLOT_BYTES + offset);
}

void spill_release(struct spill_file *file, uint32_t slot)
{
    if (--file->used_slots) {
        array_push(&file->free_slots, &slot);
    } else {
        scratch_close(&file->scratch);
        array_free(&file->free_slots);
    }
}
