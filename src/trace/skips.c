#include "trace/skips.h"

#include <string.h>

#include "trace/heartbeat.h"

#define MAX_EXACT_TALLIES 512
#define TALLIES_PER_EVENT 1024
#define MAX_MOVED_MARKERS 1024

/* Either end may be read first, when another thread completes the request. */
struct open_request {
    uint64_t event;
    struct tally start, end;
    struct skip *start_in, *end_in; /* NULL until that end is read. */
    bool is_cancelling;
};

/* Peers and tags are stored so that their special values are small too, and times as ages. */
bool skip_tally(const struct event *event, size_t index, struct tally *tally)
{
    if (event->signature->kind != EVENT_SKIP || index >= event->value_count / TALLY_WORDS)
        return false;
    memcpy(tally, event->values + index * TALLY_WORDS, sizeof *tally);
    tally->peer = (int32_t)unzigzag((uint64_t)tally->peer);
    tally->tag = (int32_t)unzigzag((uint64_t)tally->tag);
    tally->last_ticks = event->exit_ticks - unzigzag(tally->last_ticks);
    return true;
}

uint64_t skip_polls_from(const struct event *part)
{
    TALLY_EACH (tally, part)
        if (tally.kind == EVENT_POLL)
            return tally.last_ticks;
    return 0;
}

static struct tally as_stored(struct tally tally, uint64_t exit_ticks)
{
    tally.peer = (int64_t)zigzag((uint64_t)tally.peer);
    tally.tag = (int64_t)zigzag((uint64_t)tally.tag);
    tally.last_ticks = zigzag(exit_ticks - tally.last_ticks);
    return tally;
}

struct tally tally_of(const struct signature *signature)
{
    const unsigned kind = signature->kind;
    struct tally tally = {kind, .object = signature->object, signature->peer, signature->tag,
                          .count = 1};
    if (kind == EVENT_SEND) {
        tally.bytes = signature->bytes;
    } else if (kind == EVENT_RECEIVE || kind == EVENT_POST) {
        tally.kind = EVENT_RECEIVE;
    } else if (kind == EVENT_COLLECTIVE) {
        tally = (struct tally){kind, .call = signature->call, signature->object, .count = 1};
    } else if (kind == EVENT_EPOCH_OPEN && signature->flags & FLAG_PART) {
        tally.flags = signature->flags & FLAG_EXPOSURE;
    } else {
        tally.count = 0;
    }
    return tally;
}

void skipping_init(struct skipping *skipping)
{
    *skipping = (struct skipping){TABLE_OF(struct open_request, 1), .values = ARRAY_OF(uint64_t)};
}

void skipping_free(struct skipping *skipping)
{
    table_free(&skipping->requests);
    array_free(&skipping->values);
}

struct skip skip_for(struct skipping *shared)
{
    return (struct skip){shared, .tallies = TABLE_OF(struct tally, TALLY_KEY_WORDS),
                         ARRAY_OF(uint64_t), ARRAY_OF(uint64_t)};
}

void skip_free(struct skip *skip)
{
    table_free(&skip->tallies);
    array_free(&skip->ends);
    array_free(&skip->begins);
}

void skip_extend(struct skip *skip, const struct stored_event *last)
{
    skip->is_open = true;
    skip->next_event = last->id + 1;
    skip->to_ticks = MAX(skip->to_ticks, stored_exit_ticks(last));
}

void skip_add_tally(struct skip *skip, struct tally tally)
{
    if ((tally.kind == EVENT_SEND || tally.kind == EVENT_RECEIVE) && !tally.request) {
        if (tally.peer == PEER_NONE)
            return;
        skip->shared->folds_tags |=
            tally.tag >= TAG_BUCKETS && skip->tallies.entries.count >= MAX_EXACT_TALLIES;
        if (skip->shared->folds_tags && tally.tag >= 0)
            tally.tag %= TAG_BUCKETS;
    }
    struct tally *sum = table_get(&skip->tallies, &tally);
    if (sum) {
        sum->count += tally.count;
        sum->bytes += tally.bytes;
        sum->last_ticks = MAX(sum->last_ticks, tally.last_ticks);
    }
}

/* Only its completion says which message a receive took, and whether a cancel worked. */
static void settle(struct skipping *shared, struct open_request *request)
{
    if (!request->start_in || !request->end_in)
        return;
    struct tally whole = request->start;
    const struct tally *end = &request->end;
    whole.request = 0;
    whole.flags = request->is_cancelling && end->kind == EVENT_RELEASE ? FLAG_CANCELLED : 0;
    if (whole.kind == EVENT_RECEIVE && end->kind == EVENT_COMPLETE) {
        whole.peer = end->peer;
        whole.tag = end->tag;
    }
    if (!(end->flags & FLAG_CANCELLED) && whole.count)
        skip_add_tally(request->start_in, whole);
    table_remove(&shared->requests, request);
}

static void add_end_of_request(struct skip *skip, struct tally tally)
{
    struct open_request *request = table_get(&skip->shared->requests, &tally.request);
    if (!request)
        return;
    if (tally.flags & FLAG_REQUEST) {
        request->start = tally;
        request->start_in = skip;
        request->is_cancelling |= (tally.flags & FLAG_CANCELLED) != 0;
    } else {
        request->end = tally;
        request->end_in = skip;
    }
    settle(skip->shared, request);
}

static void add_any_tally(struct skip *skip, struct tally tally)
{
    if (tally.flags & FLAG_REQUEST || kind_refers_to_request((unsigned)tally.kind))
        add_end_of_request(skip, tally);
    else if (tally.count)
        skip_add_tally(skip, tally);
}

static void add_earlier_skip(struct skip *skip, const struct stored_event *stored)
{
    const struct event earlier = {.signature = &stored->signature,
                                  .exit_ticks = stored_exit_ticks(stored),
                                  .values = stored->values + 1,
                                  .value_count = *stored->values};
    TALLY_EACH (held, &earlier)
        add_any_tally(skip, held);
    if (!skip->polls_from_ticks)
        skip->polls_from_ticks = skip_polls_from(&earlier);
}

static void add_marker(struct skip *skip, const struct signature *marker)
{
    uint64_t *begins = skip->begins.items;
    if (marker->kind == EVENT_PHASE) {
        if (skip->has_phase && skip->phase)
            skip_add_tally(skip, (struct tally){EVENT_PHASE, .object = skip->phase, .count = 1});
        skip->has_phase = true;
        skip->phase = marker->object;
        return;
    }
    for (size_t i = skip->begins.count; marker->kind == EVENT_END && i--;) {
        if (begins[i] == marker->object) {
            memmove(&begins[i], &begins[i + 1], (--skip->begins.count - i) * sizeof *begins);
            return;
        }
    }
    struct array *markers = marker->kind == EVENT_END ? &skip->ends : &skip->begins;
    if (markers->count < MAX_MOVED_MARKERS)
        array_push(markers, &marker->object);
}

void skip_add_event(struct skip *skip, const struct stored_event *event)
{
    const struct signature *signature = &event->signature;
    struct tally tally = tally_of(signature);
    tally.last_ticks = stored_exit_ticks(event);
    if (signature->kind == EVENT_SKIP && signature->flags & FLAG_VALUES) {
        add_earlier_skip(skip, event);
    } else if (kind_nests(signature->kind)) {
        add_marker(skip, signature);
    } else if (signature->kind == EVENT_CANCEL) {
        struct open_request *request =
            table_find(&skip->shared->requests, &(uint64_t){request_of(signature, event->id)});
        if (request)
            request->is_cancelling = true;
    } else if (kind_refers_to_request(signature->kind)) {
        add_end_of_request(skip, (struct tally){signature->kind, signature->flags & FLAG_CANCELLED,
                                                .peer = signature->peer, signature->tag,
                                                request_of(signature, event->id)});
    } else {
        tally.flags |= signature->flags & FLAG_REQUEST;
        tally.request = signature->flags & FLAG_REQUEST ? event->id : 0;
        add_any_tally(skip, tally);
    }
}

static void take_open_requests(struct skip *skip)
{
    struct table *requests = &skip->shared->requests;
    for (size_t i = requests->entries.count; i--;) {
        struct open_request *request = array_at(&requests->entries, i);
        if (request->start_in != skip && request->end_in != skip)
            continue;
        request->start.flags |= request->is_cancelling ? FLAG_CANCELLED : 0;
        table_put(&skip->tallies, request->start_in ? &request->start : &request->end);
        table_remove(requests, request);
    }
}

static void put_marker(struct chunk_writer *writer, uint64_t id, enum event_kind kind,
                       uint64_t name, uint64_t ticks)
{
    chunk_writer_put(writer, &(struct stored_event){id,
                                                    {.object = name,
                                                     .peer = PEER_NONE,
                                                     .tag = TAG_NONE,
                                                     .kind = (uint16_t)kind,
                                                     .flags = FLAG_MOVED},
                                                    row_of(0, ticks, 0)});
}

static void put_tallies(struct skip *skip, uint64_t id, size_t part, struct chunk_writer *writer)
{
    struct array *values = &skip->shared->values;
    const size_t first = part * TALLIES_PER_EVENT;
    const size_t count = MIN(skip->tallies.entries.count - first, TALLIES_PER_EVENT);
    if (!array_reserve(values, 1 + count * TALLY_WORDS))
        return;
    uint64_t *words = values->items;
    *words = count * TALLY_WORDS;
    for (size_t i = 0; i < count; i++) {
        const struct tally stored =
            as_stored(*(struct tally *)array_at(&skip->tallies.entries, first + i), skip->to_ticks);
        memcpy(words + 1 + i * TALLY_WORDS, &stored, sizeof stored);
    }
    const uint64_t from_ticks = part ? skip->to_ticks : skip->from_ticks;
    chunk_writer_put(writer,
                     &(struct stored_event){id,
                                            {.object = !skip->communicates,
                                             .peer = PEER_NONE,
                                             .tag = TAG_NONE,
                                             .kind = EVENT_SKIP,
                                             .flags = FLAG_VALUES | (part ? FLAG_PART : 0U)},
                                            row_of(0, from_ticks, skip->to_ticks - from_ticks),
                                            words});
}

void skip_write(struct skip *skip, uint64_t until_ticks, struct chunk_writer *writer)
{
    take_open_requests(skip);
    if (skip->polls_from_ticks)
        table_put(&skip->tallies,
                  &(struct tally){EVENT_POLL, .last_ticks = skip->polls_from_ticks});
    skip->to_ticks = MAX(MIN(skip->to_ticks, until_ticks), skip->from_ticks);
    const size_t parts = 1 + (MAX(skip->tallies.entries.count, 1) - 1) / TALLIES_PER_EVENT;
    const size_t phases = skip->has_phase ? 1 + (skip->phase != 0) : 0;
    const uint64_t ids = skip->next_event - skip->first_event;
    const uint64_t spare_ids = ids - MIN(parts + phases, ids);
    skip->ends.count = MIN(skip->ends.count, spare_ids);
    skip->begins.count = MIN(skip->begins.count, spare_ids - skip->ends.count);

    uint64_t id = skip->next_event - parts - phases - skip->ends.count - skip->begins.count;
    ARRAY_EACH (const uint64_t, name, &skip->ends)
        put_marker(writer, id++, EVENT_END, *name, skip->from_ticks);
    if (phases)
        put_marker(writer, id++, EVENT_PHASE, 0, skip->from_ticks);
    for (size_t part = 0; part < parts; part++)
        put_tallies(skip, id++, part, writer);
    if (phases > 1)
        put_marker(writer, id++, EVENT_PHASE, skip->phase, skip->to_ticks);
    ARRAY_EACH (const uint64_t, name, &skip->begins)
        put_marker(writer, id++, EVENT_BEGIN, *name, skip->to_ticks);
    skip_free(skip);
    *skip = skip_for(skip->shared);
}
