#include "output/page/detail.h"

#include <stdlib.h>

#include "query/causes.h"
#include "util/common.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/text.h"

#define CHUNK_SLICES 2048
#define MAX_CHUNK_SLICES 262144  /* Up to here, a call's parts stay with it. */
#define TRUSTED_BYTES (1U << 20) /* So much shows what the rest will take. */
#define COMPRESSION_LEVEL 3      /* Level 5 takes nearly twice the time, and saves 1% to 2%. */

/* Numbers that grow are stored as differences, which repeat: `gap` from the end of the slice
 * before, `event` from its event, and those of a cause from the slice's own. `entry_` is the cause
 * of entering a call, where that differs. The texts follow the table. */
#define CAUSE_COLUMNS(prefix)                                                                      \
    prefix "step", prefix "rank", prefix "thread", prefix "event", prefix "lead"
const char *const detail_columns[DETAIL_COLUMNS] = {
    "gap",
    "length",
    "label",
    "count",
    "flags",
    "event",
    "site",
    "stack",
    "peer",
    "tag",
    "bytes",
    "communicator",
    "wait_kind",
    "peer_thread",
    "rest",
    "high",
    "low",
    "text_bytes",
    CAUSE_COLUMNS("cause_"),
    CAUSE_COLUMNS("entry_"),
};

struct stored_cause {
    int64_t step, rank, thread, event;
    int64_t lead_ns; /* From the cause's entry to the slice's end. Only for one on another thread,
                        or a send. */
};

struct open_chunk {
    uint64_t track;
    struct columns columns;
    struct buffer texts;
    int64_t from_ns, to_ns, reach_ns;
    int64_t first_event, last_event;
    bool is_whole;
    bool kept; /* The latest slice that was no part. */
};

struct storing {
    struct detail *detail;
    struct source *source;
    struct causes causes;
    const struct coverage *coverage;
    uint64_t max_bytes;
    struct table ends; /* In the order of their steps, which follow those of the relations. */
    struct open_chunk *chunks[TRACK_KINDS][MAX_ROWS]; /* Of the present thread. */
    bool too_large;
};

static bool is_send(enum relation relation)
{
    return relation == RELATION_SEND || relation == RELATION_LIKELY_SEND ||
           relation == RELATION_HAND_OFF;
}

/* None, and then one for each relation. */
static json_t *first_steps(void)
{
    json_t *steps = json_pack("[n]");
    for (enum relation relation = 0; relation < RELATIONS; relation++)
        json_array_append_new(steps, json_pack("{ss sb sb}", "relation", relation_name(relation),
                                               "message", is_send(relation), "entry",
                                               relation_is_to_entry(relation)));
    return steps;
}

static int64_t step_of_end(struct storing *storing, const struct chain_end *end)
{
    json_t *steps = storing->detail->steps;
    const uint64_t *known = table_get(&storing->ends, &(uint64_t){hash_text(0, end->detail)});
    const int64_t step =
        known ? 1 + RELATIONS + (known - (uint64_t *)storing->ends.entries.items) : 0;
    if (step == (int64_t)json_array_size(steps))
        json_array_append_new(steps,
                              json_pack("{ss ss}", "end", end->reason, "detail", end->detail));
    return step;
}

/* The event that a hop leads to, and when that was entered. A receive's edge says both, which
 * spares reading the sender's block. */
static struct node_edge target_of(struct analysed *trace, uint64_t position, struct hop hop)
{
    if (hop.relation == RELATION_SEND) {
        const struct node receive = analysed_node(trace, position);
        NODE_EACH_EDGE (edge, &receive)
            if (wait_source_of(edge->kind) == SOURCE_SEND && edge->ns > 0 &&
                analysed_position(trace, edge->rank, edge->event) == hop.position)
                return *edge;
    }
    const struct node node = analysed_node(trace, hop.position);
    return (struct node_edge){node.enter_ns, node.event.id,
                              .rank = (uint32_t)analysed_location_at(trace, hop.position)->rank};
}

static struct stored_cause find_cause(struct storing *storing, const struct track_key *track,
                                      const struct page_slice *slice, enum relation relation)
{
    struct analysed *trace = storing->causes.trace;
    const uint64_t position = analysed_position(
        trace, track->rank, event_id((uint32_t)track->thread, (uint64_t)slice->event));
    struct hop hop = {position, relation};
    struct chain_end end;
    if (position == NOWHERE)
        return (struct stored_cause){0};
    if (!cause_of(&storing->causes, &hop, &end))
        return (struct stored_cause){step_of_end(storing, &end)};
    const struct node_edge target = target_of(trace, position, hop);
    struct stored_cause cause = {1 + hop.relation, (int64_t)(target.rank - track->rank),
                                 (int64_t)(event_thread(target.event) - track->thread),
                                 (int64_t)event_index(target.event) - slice->event};
    if (cause.rank || cause.thread || is_send(hop.relation))
        cause.lead_ns = slice->to_ns - target.ns;
    return cause;
}

static void close_chunk(struct storing *storing, struct open_chunk *chunk)
{
    if (!chunk->columns.rows)
        return;
    const int64_t keys[] = {(int64_t)chunk->track, chunk->from_ns,     chunk->to_ns,
                            chunk->reach_ns,       chunk->first_event, chunk->last_event};
    storing->detail->slices += chunk->columns.rows;
    struct buffer *item = blob_list_add(&storing->detail->blob_list, keys, COUNT_OF(keys));
    columns_pack(&chunk->columns, item);
    columns_clear(&chunk->columns);
    buffer_put(item, chunk->texts.data, chunk->texts.size);
    buffer_clear(&chunk->texts);
}

static void store(struct storing *storing, struct open_chunk *chunk, const struct track_key *track,
                  const struct page_slice *slice)
{
    struct stored_cause cause = {0};
    struct stored_cause entry = {0};
    if (slice->flags & SLICE_EVENT && slice->label)
        cause = find_cause(storing, track, slice, RELATION_START);
    if (cause.step && !(slice->flags & (SLICE_SENDS | SLICE_RECEIVES)))
        entry = find_cause(storing, track, slice, RELATION_LAST_ARRIVAL);
    if (memcmp(&entry, &cause, sizeof cause) == 0)
        entry = (struct stored_cause){0};
    const struct halves bits = halves_of(slice->bits);
    const size_t text_start = chunk->texts.size;
    if (slice->text)
        text_as_utf8(slice->text, &chunk->texts);
    if (!chunk->columns.rows) {
        chunk->from_ns = chunk->to_ns = chunk->reach_ns = slice->from_ns;
        chunk->first_event = chunk->last_event = slice->event;
    }
    COLUMNS_ADD(&chunk->columns, slice->from_ns - chunk->to_ns, slice->to_ns - slice->from_ns,
                slice->label, slice->count, slice->flags, slice->event - chunk->last_event,
                slice->site, slice->stack, slice->peer, slice->tag, slice->bytes,
                slice->communicator, slice->wait_kind, slice->peer_thread, slice->rest_ns,
                bits.high, bits.low, (int64_t)(chunk->texts.size - text_start), cause.step,
                cause.rank, cause.thread, cause.event, cause.lead_ns, entry.step, entry.rank,
                entry.thread, entry.event, entry.lead_ns);
    chunk->to_ns = slice->to_ns;
    chunk->last_event = slice->event;
    if (slice->flags & SLICE_RECEIVES)
        chunk->reach_ns = MIN(chunk->reach_ns, slice->to_ns - cause.lead_ns);
}

/* NULL if the outline has no such track, or without memory. */
HOT struct open_chunk *chunk_for(struct storing *storing, const struct track_key *key)
{
    struct open_chunk **chunk = &storing->chunks[key->kind][key->row];
    const struct outline *outline = storing->coverage->outline;
    const struct track *track = LIKELY(*chunk) ? NULL : table_find(&outline->tracks, key);
    if (track && (*chunk = memory_allocate(1, sizeof **chunk))) {
        (*chunk)->track = (uint64_t)outline_number_of(outline, track);
        (*chunk)->is_whole = track->whole;
    }
    return *chunk;
}

static void add_slice(void *context, const struct track_key *key, const struct page_slice *slice)
{
    struct storing *storing = context;
    struct open_chunk *chunk = chunk_for(storing, key);
    if (!chunk || storing->too_large)
        return;
    const bool part = slice->flags & SLICE_PART;
    if (!part)
        chunk->kept =
            chunk->is_whole || coverage_touches(storing->coverage, slice->from_ns, slice->to_ns);
    if (chunk->columns.rows >= (part ? MAX_CHUNK_SLICES : CHUNK_SLICES))
        close_chunk(storing, chunk);
    if (chunk->kept)
        store(storing, chunk, key, slice);
}

static void end_thread(void *context, const struct thread_life *life)
{
    struct storing *storing = context;
    (void)life;
    for (size_t i = 0; i < TRACK_KINDS * (size_t)MAX_ROWS; i++) {
        struct open_chunk **chunk = &storing->chunks[i / MAX_ROWS][i % MAX_ROWS];
        if (!*chunk)
            continue;
        close_chunk(storing, *chunk);
        columns_free(&(*chunk)->columns);
        buffer_free(&(*chunk)->texts);
        free(*chunk);
        *chunk = NULL;
    }
}

static bool go_on(void *context)
{
    struct storing *storing = context;
    const struct detail *detail = storing->detail;
    double bytes = (double)detail->blob_list.page_bytes;
    if (bytes > TRUSTED_BYTES)
        bytes = blob_list_expected_bytes(&detail->blob_list) *
                MAX(0.9 * (double)storing->coverage->slices / (double)detail->slices, 1);
    storing->too_large |= bytes > (double)storing->max_bytes;
    return !storing->too_large && worker_may_go_on(&storing->source->reading.worker);
}

static bool wants_nodes(void *context, const struct thread_life *life, int64_t from_ns,
                        int64_t to_ns)
{
    static const enum track_kind kinds[] = {TRACK_CALLS,  TRACK_NESTED,     TRACK_WAITS, TRACK_IDLE,
                                            TRACK_SLEEPS, TRACK_CONSTRUCTS, TRACK_PATH};
    const struct coverage *coverage = ((struct storing *)context)->coverage;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct track *track = table_find(
            &coverage->outline->tracks, &(struct track_key){life->rank, life->thread, kinds[i]});
        if (track && track->whole)
            return true;
    }
    return coverage_touches(coverage, from_ns, to_ns);
}

bool detail_make(struct detail *detail, struct source *source, const struct coverage *coverage,
                 struct pack_store *store, uint64_t max_bytes)
{
    *detail = (struct detail){blob_list_on(store, COMPRESSION_LEVEL), first_steps()};
    struct storing storing = {detail,   source,    {&source->reading.trace},
                              coverage, max_bytes, TABLE_OF(uint64_t, 1)};
    analysed_limit_cache(&source->reading.trace, 2, 2);
    if (coverage->slices)
        source_walk(source, "storing events",
                    &(struct track_visitor){add_slice, end_thread, go_on, &storing, wants_nodes});
    blob_list_close(&detail->blob_list);
    table_free(&storing.ends);
    return !storing.too_large && detail->blob_list.page_bytes <= max_bytes;
}

void detail_free(struct detail *detail)
{
    blob_list_clear(&detail->blob_list);
    json_decref(detail->steps);
    detail->steps = NULL;
}
