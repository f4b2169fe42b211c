#include "trace/message_counters.h"

#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

#define MAX_CHANNELS 32768
#define MAX_REQUESTS 65536
#define FEW_RECORDS 512

/* Either half may come first, when another thread completes the request. */
struct open_request {
    struct request_record record;
    bool posted, ended;
    struct signature ending;
};

enum action {
    ACTION_NONE,
    ACTION_COUNT,
    ACTION_COUNT_AND_OPEN,
    ACTION_OPEN, /* A receive, which counts when it completes. */
    ACTION_COMPLETE,
    ACTION_FOLLOW, /* Anything else that refers to a request. */
};

/* What the rows of one signature do. */
struct role {
    enum action action;
    uint32_t channel; /* Its place in the table. */
    uint32_t posting; /* For a completion: one more than the wildcard that `channel` is for. */
};

/* Most requests end in the chunk that they began in, and never reach the table. */
struct message_counters_work {
    struct role roles[CHUNK_SIGNATURES];
    uint32_t uses[CHUNK_SIGNATURES];
    uint64_t ordinals[CHUNK_ROWS]; /* Zero unless the row is an open request. */
    uint32_t open_rows;
    struct channel_record spare; /* Takes the counts of NO_CHANNEL. */
};

enum {
    NO_CHANNEL = MAX_CHANNELS
};

void message_counters_init(struct message_counters *counters)
{
    *counters = (struct message_counters){
        .channels = TABLE_OF(struct channel_record, CHANNEL_KEY_WORDS),
        .requests = TABLE_OF(struct open_request, 1),
    };
}

void message_counters_free(struct message_counters *counters)
{
    table_free(&counters->channels);
    table_free(&counters->requests);
    free(counters->work);
    counters->work = NULL;
}

void message_counters_copy(struct message_counters *copy, const struct message_counters *counters)
{
    copy->crowded = counters->crowded;
    copy->lost = counters->lost || !table_copy(&copy->channels, &counters->channels) ||
                 !table_copy(&copy->requests, &counters->requests);
}

static struct channel_record *channel_at(const struct message_counters *counters, uint32_t place)
{
    return place == NO_CHANNEL ? &counters->work->spare
                               : (struct channel_record *)counters->channels.entries.items + place;
}

/* A channel that finds no room never will, so the counts of those that have it stay exact. */
static uint32_t use_channel(struct message_counters *counters, uint64_t kind, uint64_t communicator,
                            const struct signature *use, uint64_t thread)
{
    if (kind != EVENT_COLLECTIVE && (use->peer < 0 || use->tag < 0))
        return NO_CHANNEL;
    const struct channel_record key = channel_key(kind, communicator, use->peer, use->tag);
    struct table *channels = &counters->channels;
    const size_t known = channels->entries.count;
    struct channel_record *channel = counters->crowded || known == MAX_CHANNELS
                                         ? table_find(channels, &key)
                                         : table_get(channels, &key);
    counters->crowded |= !channel;
    if (!channel)
        return NO_CHANNEL;
    if (channels->entries.count > known) {
        channel->tag = use->tag;
        channel->thread = thread;
    }
    channel->disordered |= channel->tag != use->tag || channel->thread != thread;
    channel->tag = channel->tag == use->tag ? use->tag : TAG_ANY;
    channel->max_bytes = MAX(channel->max_bytes, use->bytes);
    return (uint32_t)(channel - (struct channel_record *)channels->entries.items);
}

static uint64_t kind_of_channel(const struct signature *signature)
{
    return signature->kind == EVENT_POST ? EVENT_RECEIVE : signature->kind;
}

static struct role role_of(struct message_counters *counters, const struct signature *signature,
                           uint64_t thread)
{
    const uint64_t kind = kind_of_channel(signature);
    if (kind == EVENT_COMPLETE && !(signature->flags & (FLAG_FOREIGN | FLAG_CANCELLED)) &&
        signature->peer != PEER_ANY && signature->tag != TAG_ANY)
        return (struct role){ACTION_COMPLETE};
    if (kind_refers_to_request(signature->kind))
        return (struct role){ACTION_FOLLOW};
    if (kind != EVENT_SEND && kind != EVENT_RECEIVE && kind != EVENT_COLLECTIVE)
        return (struct role){ACTION_NONE};
    struct role role = {ACTION_COUNT,
                        use_channel(counters, kind, signature->object, signature, thread)};
    if (signature->flags & FLAG_REQUEST)
        role.action = kind == EVENT_RECEIVE ? ACTION_OPEN : ACTION_COUNT_AND_OPEN;
    return role;
}

static void count_receive(struct message_counters *counters, uint64_t communicator,
                          const struct signature *ending, uint64_t event)
{
    uint32_t place =
        use_channel(counters, EVENT_RECEIVE, communicator, ending, event_thread(event));
    channel_at(counters, place)->count++;
}

/* A receive whose message will never be known stays open: it stands for the one that it takes. */
static void settle(struct message_counters *counters, struct open_request *request)
{
    const struct request_record *record = &request->record;
    const struct signature *ending = &request->ending;
    if (!request->posted)
        return;
    const bool cancelled = ending->flags & FLAG_CANCELLED;
    if (record->kind == EVENT_SEND && record->cancelling) {
        struct channel_record key =
            channel_key(record->kind, record->communicator, record->peer, record->tag);
        struct channel_record *channel = table_find(&counters->channels, &key);
        if (channel) {
            channel->disordered = true;
            channel->count -= cancelled;
        }
    }
    if (!request->ended)
        return;
    if (record->kind == EVENT_RECEIVE && !cancelled) {
        if (ending->kind == EVENT_RELEASE || ending->peer == PEER_ANY || ending->tag == TAG_ANY)
            return;
        count_receive(counters, record->communicator, ending, record->event);
    }
    table_remove(&counters->requests, request);
}

static struct open_request *request_of_event(struct message_counters *counters, uint64_t event)
{
    struct open_request *request = counters->requests.entries.count < MAX_REQUESTS
                                       ? table_get(&counters->requests, &event)
                                       : NULL;
    counters->lost |= !request;
    return request;
}

static void move_to_table(struct message_counters *counters, const struct chunk *chunk,
                          uint32_t row)
{
    const struct signature *signature = &chunk->signatures[row_signature(chunk->rows[row])];
    struct open_request *request = request_of_event(counters, chunk->first_event + row);
    if (request) {
        request->posted = true;
        request->record = (struct request_record){
            .event = chunk->first_event + row,
            .kind = kind_of_channel(signature),
            .flags = signature->flags,
            .call = signature->call,
            .communicator = signature->object,
            .peer = signature->peer,
            .tag = signature->tag,
            .bytes = signature->bytes,
            .ordinal = counters->work->ordinals[row],
            .cancelling = request->record.cancelling,
        };
        settle(counters, request);
    }
    counters->work->ordinals[row] = 0;
    counters->work->open_rows--;
}

static void follow_slowly(struct message_counters *counters, const struct chunk *chunk,
                          uint32_t row)
{
    const struct signature *signature = &chunk->signatures[row_signature(chunk->rows[row])];
    const uint64_t event = request_of(signature, chunk->first_event + row);
    const uint64_t posting_row = event - chunk->first_event;
    if (posting_row < row && counters->work->ordinals[posting_row])
        move_to_table(counters, chunk, (uint32_t)posting_row);
    struct open_request *request = request_of_event(counters, event);
    if (!request)
        return;
    if (signature->kind == EVENT_CANCEL) {
        request->record.cancelling = true;
    } else {
        request->ended = true;
        request->ending = *signature;
    }
    settle(counters, request);
}

/* For the plain completion of a request in the same chunk. False for anything else. */
HOT bool follow_quickly(struct message_counters *counters, const struct chunk *chunk, uint32_t row,
                        const struct signature *ending)
{
    struct message_counters_work *work = counters->work;
    if (UNLIKELY(ending->object > row || !work->ordinals[row - ending->object]))
        return false;
    const uint32_t posting = row_signature(chunk->rows[row - ending->object]);
    const struct role role = work->roles[posting];
    if (role.action == ACTION_OPEN && LIKELY(role.channel != NO_CHANNEL)) {
        channel_at(counters, role.channel)->count++;
    } else if (role.action == ACTION_OPEN) {
        struct role *found = &work->roles[ending - chunk->signatures];
        if (UNLIKELY(found->posting != posting + 1))
            found->channel = use_channel(counters, EVENT_RECEIVE, chunk->signatures[posting].object,
                                         ending, event_thread(chunk->first_event));
        found->posting = posting + 1;
        channel_at(counters, found->channel)->count++;
    }
    work->ordinals[row - ending->object] = 0;
    work->open_rows--;
    return true;
}

static bool opens(struct role role)
{
    return role.action == ACTION_OPEN || role.action == ACTION_COUNT_AND_OPEN;
}

static bool completes_earlier_chunk(const struct message_counters_work *work,
                                    const struct chunk *chunk, uint32_t row)
{
    const uint32_t signature = row_signature(chunk->rows[row]);
    return work->roles[signature].action == ACTION_COMPLETE &&
           chunk->signatures[signature].object > row;
}

/* The length of the longest start of the chunk that completes every request that it posts. Leaves
 * in `uses` how many of those rows each signature has. No completion from `reach` on refers to an
 * earlier chunk. */
static uint32_t count_settled_rows(struct message_counters_work *work, const struct chunk *chunk,
                                   uint32_t reach)
{
    uint32_t end = chunk->row_count;
    memset(work->uses, 0, chunk->signature_count * sizeof *work->uses);
#pragma GCC unroll 4
    for (uint32_t row = 0; row < end; row++)
        work->uses[row_signature(chunk->rows[row])]++;

    uint32_t open = 0;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        open += opens(work->roles[i]) ? work->uses[i] : 0;
        open -= work->roles[i].action == ACTION_COMPLETE ? work->uses[i] : 0;
    }
    for (uint32_t row = 0; row < reach; row++)
        open += completes_earlier_chunk(work, chunk, row);
    while (open && end) {
        const uint32_t signature = row_signature(chunk->rows[--end]);
        work->uses[signature]--;
        open -= opens(work->roles[signature]);
        open += work->roles[signature].action == ACTION_COMPLETE &&
                chunk->signatures[signature].object <= end;
    }
    return end;
}

/* Without wildcards, cancels and other threads' requests, most rows need only be counted. Returns
 * how many it has dealt with. */
static uint32_t add_in_bulk(struct message_counters *counters, const struct chunk *chunk,
                            uint64_t *idle_rows)
{
    struct message_counters_work *work = counters->work;
    uint64_t reach = 0;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        const struct role role = work->roles[i];
        if (role.action == ACTION_FOLLOW ||
            (role.action == ACTION_OPEN && role.channel == NO_CHANNEL))
            return 0;
        if (role.action == ACTION_COMPLETE)
            reach = MAX(reach, chunk->signatures[i].object);
    }
    const uint32_t end = count_settled_rows(work, chunk, (uint32_t)MIN(reach, chunk->row_count));
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        if (work->roles[i].action == ACTION_NONE)
            *idle_rows += work->uses[i];
        else if (work->roles[i].action != ACTION_COMPLETE)
            channel_at(counters, work->roles[i].channel)->count += work->uses[i];
    }
    for (uint32_t row = 0; row < MIN(reach, end); row++)
        if (completes_earlier_chunk(work, chunk, row))
            follow_slowly(counters, chunk, row);
    return end;
}

static uint64_t add_rows(struct message_counters *counters, const struct chunk *chunk)
{
    struct message_counters_work *work = counters->work;
    uint64_t idle_rows = 0;
    for (uint32_t row = add_in_bulk(counters, chunk, &idle_rows); row < chunk->row_count; row++) {
        const uint32_t signature = row_signature(chunk->rows[row]);
        const struct role role = work->roles[signature];
        if (role.action == ACTION_COUNT) {
            channel_at(counters, role.channel)->count++;
        } else if (role.action == ACTION_NONE) {
            idle_rows++;
        } else if (opens(role)) {
            work->ordinals[row] =
                role.action == ACTION_OPEN ? 1 : ++channel_at(counters, role.channel)->count;
            work->open_rows++;
        } else if (role.action == ACTION_FOLLOW ||
                   !follow_quickly(counters, chunk, row, &chunk->signatures[signature])) {
            follow_slowly(counters, chunk, row);
        }
    }
    for (uint32_t row = chunk->row_count; work->open_rows;)
        if (work->ordinals[--row])
            move_to_table(counters, chunk, row);
    return chunk->row_count - idle_rows;
}

/* Goes back from the end of the chunk until it has met each of its collectives' signatures. */
static void note_latest_collectives(struct message_counters *counters, const struct chunk *chunk)
{
    uint32_t *unmet = counters->work->uses;
    uint32_t unmet_count = 0;
    for (uint32_t i = 0; i < chunk->signature_count; i++)
        unmet_count += unmet[i] = chunk->signatures[i].kind == EVENT_COLLECTIVE;
    for (uint32_t row = chunk->row_count; unmet_count && row--;) {
        const uint32_t i = row_signature(chunk->rows[row]);
        if (!unmet[i])
            continue;
        unmet[i] = false;
        unmet_count--;
        struct channel_record *channel = channel_at(counters, counters->work->roles[i].channel);
        if (channel->latest_ordinal == channel->count)
            continue;
        channel->latest_ordinal = channel->count;
        const struct signature *latest = &chunk->signatures[i];
        channel->latest_call = latest->flags & FLAG_NESTED ? 0 : latest->call + 1U;
        channel->latest_root = latest->peer;
    }
}

uint64_t message_counters_add_chunk(struct message_counters *counters, const struct chunk *chunk)
{
    if (!counters->work && !counters->lost)
        counters->work = memory_allocate(1, sizeof *counters->work);
    counters->lost |= !counters->work;
    if (counters->lost) {
        message_counters_free(counters);
        return chunk->row_count;
    }
    bool communicates = false;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        struct role role =
            role_of(counters, &chunk->signatures[i], event_thread(chunk->first_event));
        counters->work->roles[i] = role;
        communicates |= role.action != ACTION_NONE;
    }
    if (!communicates)
        return 0;
    const uint64_t active_rows = add_rows(counters, chunk);
    note_latest_collectives(counters, chunk);
    return active_rows;
}

struct request_record *message_counters_request(const struct message_counters *counters,
                                                uint64_t event)
{
    struct open_request *request = table_find(&counters->requests, &event);
    return request && request->posted ? &request->record : NULL;
}

uint64_t message_counters_write(const struct message_counters *counters, bool in_full,
                                struct buffer *out)
{
    size_t collectives = 0;
    TABLE_EACH (const struct channel_record, channel, &counters->channels)
        collectives += channel->kind == EVENT_COLLECTIVE;
    in_full |= counters->channels.entries.count + counters->requests.entries.count <= FEW_RECORDS;
    if (counters->lost || (!in_full && collectives > FEW_RECORDS))
        return 0;
    TABLE_EACH (const struct channel_record, channel, &counters->channels)
        if (in_full || channel->kind == EVENT_COLLECTIVE)
            record_write(out, &channel_layout, channel);
    TABLE_EACH (const struct open_request, request, &counters->requests)
        if (in_full && request->posted)
            record_write(out, &request_layout, request);
    return HEARTBEAT_COLLECTIVES | (in_full ? HEARTBEAT_MESSAGES : 0) |
           (counters->crowded ? HEARTBEAT_CROWDED : 0);
}
