#include "analysis/analysed/analysed.h"

#include <fcntl.h>
#include <stdlib.h>

#include "analysis/analysed/build.h"
#include "analysis/analysed/file.h"
#include "util/memory.h"

/* A reader may take all locations side by side, and each may be about to leave its block. */
#define SLOTS_PER_LOCATION 2
#define MIN_SLOTS 24
#define PART_SLOTS 8
#define MAX_CACHED_NODES (2U << 20)

static struct analysed empty_trace(struct analysed_source source, struct error *error)
{
    return (struct analysed){source,
                             ARRAY_OF(struct analysed_rank),
                             ARRAY_OF(struct analysed_location),
                             ARRAY_OF(struct analysed_block),
                             .error = error,
                             .file = scratch_for(source.run, error)};
}

static void make(struct analysed *trace)
{
    const struct path draft = analysed_draft_open(trace);
    analysed_build(trace);
    analysed_draft_close(&draft, trace);
}

static int open_cache(struct analysed *trace, size_t slots)
{
    trace->slot_count = trace->max_slots = slots;
    if (!(trace->slots = memory_allocate(slots, sizeof *trace->slots)))
        error_set(trace->error, "out of memory");
    return error_is_set(trace->error) ? -1 : 0;
}

int analysed_open(struct analysed *trace, struct analysed_source source, struct error *error)
{
    *trace = empty_trace(source, error);
    if (!(trace->was_stored = source.sliced_share <= 0 && analysed_file_load(trace)))
        make(trace);
    const size_t wanted = MIN(SLOTS_PER_LOCATION * trace->locations.count,
                              MAX_CACHED_NODES / MAX(trace->block_nodes, 1));
    return open_cache(trace, MIN_SLOTS + wanted);
}

int analysed_make_part(struct analysed *part, struct analysed_source source,
                       struct exchange *exchange, struct error *error)
{
    *part = empty_trace(source, error);
    analysed_build_part(part, exchange);
    return open_cache(part, PART_SLOTS);
}

static void take_location(struct analysed *part, const struct analysed *whole, uint64_t index)
{
    struct analysed_location location =
        *(const struct analysed_location *)array_at(&whole->locations, index);
    const uint64_t first_block = location.first_block;
    location.first = part->nodes;
    location.first_block = part->blocks.count;
    for (uint64_t i = 0; i < location.blocks; i++) {
        struct analysed_block *block =
            array_push(&part->blocks, array_at(&whole->blocks, first_block + i));
        if (!block)
            return;
        block->first = part->nodes;
        block->slot = 0;
        part->nodes += block->count;
    }
    array_push(&part->locations, &location);
}

void analysed_take_part(struct analysed *part, const struct analysed *whole, struct worker *worker)
{
    *part = empty_trace(whole->source, &worker->error);
    part->first_rank = worker->first_rank;
    part->block_nodes = whole->block_nodes;
    const int descriptor = fcntl(whole->file.descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        error_set_errno(part->error, "cannot read the analysed trace");
    else
        part->file = scratch_adopt(whole->source.run, descriptor, part->error);
    for (uint32_t rank = worker->first_rank; rank < worker->end_rank; rank++) {
        struct analysed_rank entry = *analysed_rank(whole, rank);
        const uint64_t first_location = entry.first_location;
        entry.first_location = part->locations.count;
        array_push(&part->ranks, &entry);
        for (uint64_t i = 0; i < entry.locations; i++)
            take_location(part, whole, first_location + i);
    }
    open_cache(part, PART_SLOTS);
}

void analysed_limit_cache(struct analysed *trace, size_t per_location, size_t more)
{
    trace->slot_count = MIN(per_location * trace->locations.count + more, trace->max_slots);
    trace->pinned = NULL;
    for (size_t i = trace->slot_count; trace->slots && i < trace->max_slots; i++) {
        struct analysed_slot *slot = &trace->slots[i];
        if (slot->block)
            slot->block->slot = 0;
        slot->block = NULL;
        node_block_free(&slot->nodes);
    }
}

void analysed_close(struct analysed *trace)
{
    if (!trace->error)
        return;
    analysed_limit_cache(trace, 0, 0);
    free(trace->slots);
    scratch_close(&trace->file);
    packer_free(&trace->packer);
    buffer_free(&trace->stored);
    buffer_free(&trace->payload);
    array_free(&trace->ranks);
    array_free(&trace->locations);
    array_free(&trace->blocks);
}

/* One that is empty, or was not used while a quarter of the cache was filled anew. */
static struct analysed_slot *free_slot(struct analysed *trace)
{
    for (size_t tries = 0;; tries++) {
        struct analysed_slot *slot = &trace->slots[trace->next_slot++ % trace->slot_count];
        const uint64_t idle_loads = tries < trace->slot_count ? trace->slot_count / 4 : 0;
        if (!slot->block)
            return slot;
        if (slot->block != trace->pinned && trace->loads - slot->used_at >= idle_loads) {
            slot->block->slot = 0;
            slot->block = NULL;
            return slot;
        }
    }
}

static bool unpack(struct analysed *trace, const struct analysed_block *block)
{
    struct block header;
    buffer_clear(&trace->stored);
    uint8_t *bytes = buffer_reserve(&trace->stored, block->stored_bytes);
    if (!bytes || block->stored_bytes < sizeof header ||
        !scratch_try_read(&trace->file, bytes, block->stored_bytes, block->offset))
        return false;
    memcpy(&header, bytes, sizeof header);
    return block_is_sound(&header) && header.stored_bytes == block->stored_bytes - sizeof header &&
           block_unpack(&trace->packer, &header, bytes + sizeof header, &trace->payload);
}

/* The new file has the same blocks, elsewhere. */
bool analysed_mend(struct analysed *trace)
{
    if (!trace->was_stored)
        return false;
    trace->was_stored = false;
    struct analysed fresh = empty_trace(trace->source, trace->error);
    fresh.fingerprint = trace->fingerprint;
    make(&fresh);
    const bool is_alike = !error_is_set(trace->error) && fresh.nodes == trace->nodes &&
                          fresh.blocks.count == trace->blocks.count;
    for (size_t i = 0; is_alike && i < fresh.blocks.count; i++) {
        struct analysed_block *block = array_at(&trace->blocks, i);
        const struct analysed_block *moved = array_at(&fresh.blocks, i);
        block->offset = moved->offset;
        block->stored_bytes = moved->stored_bytes;
    }
    const struct scratch_file damaged = trace->file;
    trace->file = fresh.file;
    fresh.file = damaged;
    analysed_close(&fresh);
    return is_alike;
}

bool analysed_load(struct analysed *trace, struct analysed_block *block)
{
    if (error_is_set(trace->error))
        return false;
    struct analysed_slot *slot = free_slot(trace);
    const bool is_read = unpack(trace, block) || (analysed_mend(trace) && unpack(trace, block));
    if (!is_read || !block_decode(&slot->nodes, cursor_over(&trace->payload), block->count,
                                  trace->source.timeline, block->rank)) {
        trace->is_unreadable = !is_read;
        error_set(trace->error,
                  memory_ran_out() ? "out of memory" : "the analysed trace cannot be read");
        return false;
    }
    slot->block = block;
    slot->used_at = ++trace->loads;
    block->slot = (uint32_t)(slot - trace->slots) + 1;
    return true;
}

void node_set_nothing(struct node *node)
{
    static const struct signature nothing = {.kind = EVENT_NOTHING};
    *node = (struct node){{.signature = &nothing}, .kind = EVENT_NOTHING, .marks = MARK_END};
}

struct node analysed_node(struct analysed *trace, uint64_t position)
{
    struct node node;
    const struct analysed_block **latest = trace->latest;
    if (UNLIKELY(position >= trace->nodes)) {
        node_set_nothing(&node);
        return node;
    }
    if (!latest[0] || position - latest[0]->first >= latest[0]->count) {
        const struct analysed_block *block = latest[1];
        if (!block || position - block->first >= block->count)
            block = array_at(&trace->blocks, array_count_up_to(&trace->blocks, position) - 1);
        latest[1] = latest[0];
        latest[0] = block;
    }
    analysed_read(trace, (struct analysed_block *)latest[0], position - latest[0]->first, &node);
    return node;
}

const struct analysed_location *analysed_location_at(const struct analysed *trace,
                                                     uint64_t position)
{
    return array_at(&trace->locations, array_count_up_to(&trace->locations, position) - 1);
}

const struct analysed_location *analysed_location_of(const struct analysed *trace, uint64_t rank,
                                                     uint64_t thread)
{
    if (rank - trace->first_rank >= trace->ranks.count)
        return NULL;
    const struct analysed_location *locations = trace->locations.items;
    uint64_t first = analysed_rank(trace, rank)->first_location;
    for (uint64_t end = first + analysed_rank(trace, rank)->locations; first < end;) {
        const uint64_t middle = first + (end - first - 1) / 2;
        if (locations[middle].thread == thread)
            return &locations[middle];
        if (locations[middle].thread < thread)
            first = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

/* Only in a pruned copy are there events missing, and blocks that are not full before the last. */
uint64_t analysed_position(const struct analysed *trace, uint64_t rank, uint64_t event)
{
    const struct analysed_location *location =
        analysed_location_of(trace, rank, event_thread(event));
    if (!location || !location->count || event < location->first_event ||
        event > location->last_event)
        return NOWHERE;
    if (LIKELY(location->last_event - location->first_event == location->count - 1))
        return location->first + (event - location->first_event);
    const struct analysed_block *block = array_at(&trace->blocks, location->first_block);
    for (uint64_t left = location->blocks; left > 1; left -= left / 2)
        block += block[left / 2].first_event <= event ? left / 2 : 0;
    return event - block->first_event < block->count ? block->first + (event - block->first_event)
                                                     : NOWHERE;
}

struct node analysed_posting(struct analysed *trace, uint64_t rank, const struct node *node)
{
    if (node->kind != EVENT_COMPLETE)
        return *node;
    const uint64_t request = request_of(node->event.signature, node->event.id);
    struct node posted = analysed_node(trace, analysed_position(trace, rank, request));
    if (UNLIKELY(posted.kind == EVENT_SKIP || posted.event.signature->flags & FLAG_MOVED))
        node_set_nothing(&posted); /* Those have taken the ids of events that were left out. */
    return posted;
}
