/* The prospects of sends, receives and probes.
 *
 * Messages of a channel are matched in order. So a receive that has a message leaves one unreceived
 * for itself and for each like receive before it, and a send that has a receive finds one for
 * itself and for each send before it. Where the counts fall short of that, it has none. */

#include <stdlib.h>

#include "live/accounts.h"
#include "trace/message_counters.h"
#include "util/common.h"
#include "util/memory.h"

#define SIZE_UNKNOWN UINT64_MAX

/* Messages that were sent, or are being sent, and whose receives have not completed. */
struct mail {
    uint64_t communicator, sender, bucket;
    int64_t tag; /* As in a channel. */
    uint64_t count, max_bytes;
};

/* Open receives. `owner` is a rank, or a thread while its own are being counted. */
struct pattern {
    uint64_t owner, communicator;
    int64_t peer, tag;
    uint64_t count;
};

struct office {
    const struct accounts *accounts;
    struct table *mail;    /* For each receiver. */
    struct table receives; /* struct pattern, of all ranks. */
};

static const struct watched *watched_of(const struct office *office, int64_t rank)
{
    const struct watch *watch = office->accounts->watch;
    return rank >= 0 && rank < watch->run.ranks ? &watch->ranks[rank] : NULL;
}

static const struct channel_record *channel_of(const struct watched *watched, uint64_t kind,
                                               uint64_t communicator, int64_t peer, int64_t tag)
{
    const struct channel_record key = channel_key(kind, communicator, peer, tag);
    return table_find(&watched->channels, &key);
}

/* Whether the rank's count for the channel is known, be it zero. */
static bool has_count(const struct watched *watched, const struct channel_record *channel)
{
    return watched && watched->heartbeat.flags & HEARTBEAT_MESSAGES &&
           (channel || !(watched->heartbeat.flags & HEARTBEAT_CROWDED));
}

static uint64_t count_of(const struct channel_record *channel)
{
    return channel ? channel->count : 0;
}

static uint64_t count_like(const struct table *patterns, struct pattern key)
{
    const struct pattern *pattern = table_find(patterns, &key);
    return pattern ? pattern->count : 0;
}

static void count_pattern(struct table *patterns, uint64_t owner,
                          const struct request_record *receive)
{
    struct pattern *pattern = table_get(
        patterns, &(struct pattern){owner, receive->communicator, receive->peer, receive->tag});
    if (pattern)
        pattern->count++;
}

static void post(struct office *office, int64_t receiver, struct mail more)
{
    struct mail *mail =
        watched_of(office, receiver) ? table_get(&office->mail[receiver], &more) : NULL;
    if (!mail)
        return;
    mail->tag = !mail->count || mail->tag == more.tag ? more.tag : TAG_ANY;
    mail->count += more.count;
    mail->max_bytes = MAX(mail->max_bytes, more.max_bytes);
}

static void post_all(struct office *office, uint32_t rank)
{
    TABLE_EACH (const struct channel_record, sent, &watched_of(office, rank)->channels)
        if (sent->kind == EVENT_SEND)
            post(office, sent->peer,
                 (struct mail){sent->communicator, rank, sent->bucket, sent->tag, sent->count,
                               sent->max_bytes});
    ARRAY_EACH (const struct open_operation, operation, &office->accounts->ranks[rank].operations) {
        const struct request_record *record = &operation->record;
        if (record->kind == EVENT_RECEIVE)
            count_pattern(&office->receives, rank, record);
        else if (record->kind == EVENT_SEND && is_current_call(record))
            post(office, record->peer,
                 (struct mail){record->communicator, rank, (uint64_t)record->tag % TAG_BUCKETS,
                               record->tag, 1, SIZE_UNKNOWN});
    }
}

static void take_received(struct office *office, uint32_t rank)
{
    struct table *box = &office->mail[rank];
    TABLE_EACH (const struct channel_record, received, &watched_of(office, rank)->channels) {
        const struct watched *sender = watched_of(office, received->peer);
        if (received->kind != EVENT_RECEIVE || !sender)
            continue;
        struct mail *mail =
            table_find(box, &(struct mail){received->communicator, (uint64_t)received->peer,
                                           received->bucket});
        if (received->count > (mail ? mail->count : 0) &&
            has_count(sender, channel_of(sender, EVENT_SEND, received->communicator, rank,
                                         (int64_t)received->bucket)))
            office->accounts->ranks[received->peer].outdated = true;
        if (mail)
            mail->count -= MIN(received->count, mail->count);
        if (mail && !mail->count)
            table_remove(box, mail);
    }
}

static bool knows_senders(const struct office *office, uint32_t rank, const struct group *group,
                          const struct request_record *receive)
{
    const struct watched *sender = watched_of(office, receive->peer);
    if (receive->peer == PEER_ANY)
        return !group->any_crowded;
    return sender && has_count(sender, receive->tag == TAG_ANY
                                           ? NULL
                                           : channel_of(sender, EVENT_SEND, receive->communicator,
                                                        rank, receive->tag));
}

/* `ahead` counts the receives that its thread posted before it. */
static void judge_receive(const struct office *office, uint32_t rank, const struct table *ahead,
                          struct open_operation *operation)
{
    const struct request_record *receive = &operation->record;
    const uint64_t thread = event_thread(receive->event);
    uint64_t spare = 0;
    TABLE_EACH (const struct mail, mail, &office->mail[rank]) {
        const int64_t tag = receive->tag == TAG_ANY ? mail->tag : receive->tag;
        if (mail->communicator != receive->communicator ||
            (receive->peer != PEER_ANY && mail->sender != (uint64_t)receive->peer) ||
            (receive->tag != TAG_ANY && mail->bucket != (uint64_t)tag % TAG_BUCKETS) ||
            (mail->tag != TAG_ANY && mail->tag != tag))
            continue;
        const struct pattern exact = {thread, mail->communicator, (int64_t)mail->sender, tag};
        const uint64_t taken = tag == TAG_ANY ? 0 : count_like(ahead, exact);
        spare += mail->count - MIN(taken, mail->count);
        operation->moving_bytes = MAX(operation->moving_bytes, mail->max_bytes);
    }
    const bool wild = receive->peer == PEER_ANY || receive->tag == TAG_ANY;
    const struct pattern own = {thread, receive->communicator, receive->peer, receive->tag};
    operation->prospect =
        spare > (wild ? count_like(ahead, own) : 0) ? PROSPECT_MATCHED : PROSPECT_NEEDS;
}

static void judge_send(const struct office *office, uint32_t rank, struct open_operation *operation)
{
    const struct request_record *send = &operation->record;
    const uint64_t communicator = send->communicator;
    const struct watched *sender = watched_of(office, rank);
    const struct watched *receiver = watched_of(office, send->peer);
    if (!receiver)
        return;
    const struct channel_record *sent =
        channel_of(sender, EVENT_SEND, communicator, send->peer, send->tag);
    const struct channel_record *received =
        channel_of(receiver, EVENT_RECEIVE, communicator, rank, send->tag);
    if (!has_count(sender, sent) || !has_count(receiver, received))
        return;
    uint64_t posted = 0;
    for (int wild = 0; wild < 4; wild++)
        posted +=
            count_like(&office->receives, (struct pattern){(uint64_t)send->peer, communicator,
                                                           wild & 1 ? PEER_ANY : (int64_t)rank,
                                                           wild & 2 ? TAG_ANY : send->tag});
    const bool current = is_current_call(send);
    const bool in_order = !sent || (!sent->disordered && sent->tag == send->tag &&
                                    sent->thread == event_thread(send->event));
    /* Out of order, it is either without a receive or done with: the same as if it were buffered.
     */
    const bool unmatched =
        in_order ? (current ? count_of(sent) + 1 : send->ordinal) > count_of(received) + posted
                 : !posted && count_of(sent) + current > count_of(received);
    operation->moving_bytes = current ? SIZE_UNKNOWN : send->bytes;
    if (!unmatched)
        operation->prospect = PROSPECT_MATCHED;
    else if (in_order || operation->quiet_ns >= MIN_QUIET_NS)
        operation->prospect =
            in_order && send->flags & FLAG_SYNCHRONOUS ? PROSPECT_NEEDS : PROSPECT_MAY_NEED;
}

static void judge_rank(const struct office *office, uint32_t rank)
{
    struct table ahead = TABLE_OF(struct pattern, 4);
    ARRAY_EACH (struct open_operation, operation, &office->accounts->ranks[rank].operations) {
        const struct request_record *record = &operation->record;
        const struct group *group = accounts_group(office->accounts, rank, record->communicator);
        if (record->kind == EVENT_COLLECTIVE || record->cancelling || !group_is_known(group) ||
            group->record.flags & COMMUNICATOR_OVERTAKING)
            continue;
        if (record->peer == PEER_NONE)
            operation->prospect = PROSPECT_MATCHED;
        else if (record->tag < 0 && record->tag != TAG_ANY)
            operation->prospect = PROSPECT_UNKNOWN;
        else if (record->kind == EVENT_SEND)
            judge_send(office, rank, operation);
        else if (knows_senders(office, rank, group, record))
            judge_receive(office, rank, &ahead, operation);
        if (record->kind == EVENT_RECEIVE)
            count_pattern(&ahead, event_thread(record->event), record);
    }
    table_free(&ahead);
}

void accounts_judge_messages(struct accounts *accounts)
{
    const uint32_t ranks = accounts->watch->run.ranks;
    struct office office = {accounts, memory_allocate(ranks, sizeof(struct table)),
                            TABLE_OF(struct pattern, 4)};
    if (!office.mail)
        return;
    for (uint32_t rank = 0; rank < ranks; rank++)
        office.mail[rank] = TABLE_OF(struct mail, 3);
    for (uint32_t rank = 0; rank < ranks; rank++)
        post_all(&office, rank);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        take_received(&office, rank);
        if (accounts->watch->ranks[rank].heartbeat.flags & HEARTBEAT_MESSAGES)
            judge_rank(&office, rank);
        table_free(&office.mail[rank]);
    }
    free(office.mail);
    table_free(&office.receives);
}
