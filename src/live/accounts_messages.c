/* The prospects of sends, receives and probes.
 *
 * Messages of a channel are matched in order, and a message goes to the first receive that it fits.
 * So a receive has a message only if each earlier receive that covers it has another, and a send
 * that has a receive finds one for itself and for each send before it. Where the counts fall short
 * of that, it has none. */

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

    /* While one thread's open receives take their messages, in the order they were posted: */
    uint64_t left;  /* Those that are not known to be taken. */
    bool contested; /* A receive may have taken one of them, or another message. */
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

static void count_pattern(struct table *patterns, struct pattern key)
{
    struct pattern *pattern = table_get(patterns, &key);
    if (pattern)
        pattern->count++;
}

static struct pattern pattern_of(uint64_t owner, const struct request_record *receive)
{
    return (struct pattern){owner, receive->communicator, receive->peer, receive->tag};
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
            count_pattern(&office->receives, pattern_of(rank, record));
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

/* The receive's own pattern, with its source or tag or both made wildcards. */
enum widening {
    WIDE_SOURCE = 1,
    WIDE_TAG = 2,
    WIDENINGS = 4
};

static struct pattern widened(struct pattern pattern, unsigned widening)
{
    pattern.peer = widening & WIDE_SOURCE ? PEER_ANY : pattern.peer;
    pattern.tag = widening & WIDE_TAG ? TAG_ANY : pattern.tag;
    return pattern;
}

static bool may_fit(struct pattern pattern, const struct mail *mail)
{
    return mail->communicator == pattern.communicator &&
           (pattern.peer == PEER_ANY || mail->sender == (uint64_t)pattern.peer) &&
           (pattern.tag == TAG_ANY || mail->tag == pattern.tag ||
            (mail->tag == TAG_ANY && mail->bucket == (uint64_t)pattern.tag % TAG_BUCKETS));
}

/* One thread's open receives so far. */
struct queue {
    uint64_t thread;
    struct table *mail;
    struct table undecided; /* struct pattern: those that may have any of several messages. */
    struct table diverted;  /* The same: senders whose mail may have gone to MPI_ANY_SOURCE. */
};

static void queue_restart(struct queue *queue, uint64_t thread)
{
    queue->thread = thread;
    table_free(&queue->undecided);
    table_free(&queue->diverted);
    TABLE_EACH (struct mail, mail, queue->mail) {
        mail->left = mail->count;
        mail->contested = false;
    }
}

/* Whether the undecided receives that cover `own` leave it a message of those that fit a wider
 * pattern. Only the receives that lie within that pattern must have theirs from there. */
static bool leaves_one(const struct queue *queue, struct pattern own, unsigned widening)
{
    const unsigned wild =
        (own.peer == PEER_ANY ? WIDE_SOURCE : 0U) | (own.tag == TAG_ANY ? WIDE_TAG : 0U);
    uint64_t rivals = 0;
    for (unsigned part = 0; part < WIDENINGS; part++)
        if (!(part & ~widening) && !(part & wild))
            rivals += count_like(&queue->undecided, widened(own, part));
    if (!rivals)
        return true;
    uint64_t supply = 0;
    TABLE_EACH (const struct mail, mail, queue->mail)
        supply += may_fit(widened(own, widening), mail) ? mail->left : 0;
    return supply > rivals;
}

static void judge_receive(const struct queue *queue, struct pattern own,
                          struct open_operation *operation)
{
    bool has_message = false;
    bool has_mail = false;
    TABLE_EACH (const struct mail, mail, queue->mail) {
        if (!may_fit(own, mail))
            continue;
        const struct pattern exact = {own.owner, own.communicator, (int64_t)mail->sender,
                                      own.tag == TAG_ANY ? mail->tag : own.tag};
        has_mail = true;
        has_message |= mail->left > count_like(&queue->undecided, exact);
        operation->moving_bytes = MAX(operation->moving_bytes, mail->max_bytes);
    }
    for (unsigned widening = 0; widening < WIDENINGS && has_message; widening++)
        has_message = leaves_one(queue, own, widening);
    operation->prospect = has_message ? PROSPECT_MATCHED : PROSPECT_NEEDS;
    operation->needs_any_member =
        !has_message && has_mail && count_like(&queue->diverted, widened(own, WIDE_TAG));
}

/* The receive takes a message if only one kind fits it, and no other receive may have that. */
static void queue_add(struct queue *queue, struct pattern own)
{
    struct mail *only = NULL;
    bool is_decided = true;
    TABLE_EACH (struct mail, mail, queue->mail) {
        if (!mail->left || !may_fit(own, mail))
            continue;
        is_decided = !only && !mail->contested && (own.tag == TAG_ANY || own.tag == mail->tag);
        if (only)
            only->contested = true;
        mail->contested = !is_decided;
        only = mail;
        if (own.peer == PEER_ANY)
            count_pattern(&queue->diverted, (struct pattern){own.owner, own.communicator,
                                                             (int64_t)mail->sender, TAG_ANY});
    }
    if (only && is_decided)
        only->left--;
    else if (only)
        count_pattern(&queue->undecided, own);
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
    const struct pattern exact = {(uint64_t)send->peer, communicator, rank, send->tag};
    for (unsigned widening = 0; widening < WIDENINGS; widening++)
        posted += count_like(&office->receives, widened(exact, widening));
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
    struct queue queue = {UINT64_MAX, &office->mail[rank], TABLE_OF(struct pattern, 4),
                          TABLE_OF(struct pattern, 4)};
    ARRAY_EACH (struct open_operation, operation, &office->accounts->ranks[rank].operations) {
        const struct request_record *record = &operation->record;
        const struct group *group = accounts_group(office->accounts, rank, record->communicator);
        if (record->kind == EVENT_COLLECTIVE || record->cancelling || !group_is_known(group) ||
            group->record.flags & COMMUNICATOR_OVERTAKING)
            continue;
        if (queue.thread != event_thread(record->event))
            queue_restart(&queue, event_thread(record->event));
        const struct pattern own = pattern_of(queue.thread, record);
        if (record->peer == PEER_NONE) {
            operation->prospect = PROSPECT_MATCHED;
        } else if (record->tag < 0 && record->tag != TAG_ANY) {
            operation->prospect = PROSPECT_UNKNOWN;
        } else if (record->kind == EVENT_SEND) {
            judge_send(office, rank, operation);
        } else if (knows_senders(office, rank, group, record)) {
            judge_receive(&queue, own, operation);
            if (record->kind == EVENT_RECEIVE)
                queue_add(&queue, own);
        }
    }
    table_free(&queue.undecided);
    table_free(&queue.diverted);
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
