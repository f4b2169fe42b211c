#include "analysis/match/matcher.h"

#include <stdlib.h>

#include "analysis/match/carry.h"
#include "trace/heartbeat.h"
#include "util/common.h"
#include "util/memory.h"

#define CHANNEL_WORDS (sizeof(struct channel) / sizeof(uint64_t))
#define SIDE_ROWS (MAX_LISTED_ROWS + 1)
#define OWN_TAG_SHIFT 32
#define CAUSES_OF_DOUBT (OPERATION_UNKNOWN | OPERATION_DOUBTFUL | OPERATION_OF_THREADS)

struct unknown_receive {
    struct channel pattern;
    uint64_t earliest_ticks;
};

/* One sorted side, a list of rows at a time. Whether threads raced for their places shows only in
 * the row after, so the last of a list is held back for the next. */
struct side {
    struct sorter *sorter;
    size_t next, count;
    bool holds_one;   /* It follows the `count` others. */
    bool shifted;     /* An earlier one on this channel may not have counted. */
    uint64_t taken;   /* Of the messages that its next row stands for. */
    struct step busy; /* Of the earlier calls on it, the one that ended last. */
    const uint64_t *rows[SIDE_ROWS];
    uint64_t held[sizeof(struct message_end) / sizeof(uint64_t) * COLUMN_WORDS];
};

static void take_over(struct array *carried, struct sorter *sorter)
{
    ARRAY_EACH (const struct message_end, end, carried)
        sorter_put(sorter, end);
    array_free(carried);
    *carried = ARRAY_OF(struct message_end);
}

void matcher_open(struct matcher *matcher, struct worker *worker,
                  const struct link_visitor *visitor)
{
    *matcher = (struct matcher){worker, visitor,
                                .unknown = TABLE_OF(struct unknown_receive, CHANNEL_WORDS)};
    sorter_open(&matcher->sends, worker, sizeof(struct message_end), MESSAGE_KEY_WORDS);
    sorter_open(&matcher->receives, worker, sizeof(struct message_end), MESSAGE_KEY_WORDS);
    shuffle_open(&matcher->shuffle, worker, sizeof(struct message_end), sorter_put_rows,
                 &matcher->sends);
    if (worker->carry) {
        take_over(&worker->carry->lone_sends, &matcher->sends);
        take_over(&worker->carry->lone_receives, &matcher->receives);
    }
}

static void tell_unlinked(const struct matcher *matcher, uint64_t rank, uint64_t event,
                          unsigned flags)
{
    if (matcher->visitor->unlinked)
        matcher->visitor->unlinked(matcher->visitor->context, rank, event, flags);
}

/* Skips may count several tags together. Their messages then share a channel, and are linked only
 * where their own tags agree. */
static uint64_t tag_of_channel(const struct matcher *matcher, int32_t tag)
{
    return (uint64_t)(matcher->worker->thinning.folds_tags && tag >= 0 ? tag % TAG_BUCKETS : tag);
}

static void add_unknown(struct matcher *matcher, uint32_t rank, const struct operation *receive)
{
    struct unknown_receive *unknown = table_get(
        &matcher->unknown, &(struct channel){rank, (uint64_t)receive->peer, receive->communicator,
                                             tag_of_channel(matcher, receive->tag)});
    if (unknown &&
        (!unknown->earliest_ticks || receive->posted.enter_ticks < unknown->earliest_ticks))
        unknown->earliest_ticks = receive->posted.enter_ticks;
}

void matcher_add(struct matcher *matcher, uint32_t rank, const struct operation *operation)
{
    struct message_counts *counts = &matcher->counts;
    const bool sends = operation->kind == EVENT_SEND;
    const bool is_unknown = !sends && operation->flags & OPERATION_UNKNOWN;
    const bool has_received = !sends && operation->completed.exit_ticks;
    if (has_received && (operation->peer == PEER_OUTSIDE || is_unknown))
        tell_unlinked(matcher, rank, operation->completed.event, 0);
    if (operation->peer == PEER_OUTSIDE) {
        counts->leaving += sends && !(operation->flags & OPERATION_UNTIMED);
        counts->entering += has_received && !(operation->flags & OPERATION_UNTIMED);
    } else if (is_unknown) {
        add_unknown(matcher, rank, operation);
    } else if (sends && (uint32_t)operation->peer >= matcher->worker->run->ranks) {
        counts->unmatched_sends++;
    } else {
        const uint64_t tag = tag_of_channel(matcher, operation->tag);
        matcher_put(matcher, rank, operation, tag,
                    ((uint64_t)operation->tag - tag) << OWN_TAG_SHIFT);
    }
}

HOT int compare_channels(const uint64_t *a, const uint64_t *b)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < CHANNEL_WORDS * COLUMN_WORDS; i += COLUMN_WORDS)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

/* Whether another thread began the call of this row before an earlier one had ended. */
static bool races(struct step earlier, const uint64_t *later)
{
    return END_FIELD(later, posted.enter_ticks) < earlier.exit_ticks &&
           event_thread(earlier.event) != event_thread(END_FIELD(later, posted.event));
}

/* Moves past some rows of one channel, whose flags are among `flags`. Marks those whose place in it
 * is not certain. */
static void pass_rows(struct side *side, size_t count, uint64_t flags, bool *doubtful)
{
    const uint64_t *const *rows = side->rows + side->next;
    side->next += count;
    const bool goes_on =
        side->next < side->count + side->holds_one && !compare_channels(*rows, rows[count]);
    for (size_t i = 0; (flags & CAUSES_OF_DOUBT || side->shifted) && i < count; i++) {
        const struct message_end *end = ROW_AS(struct message_end, rows[i]);
        side->shifted |= end->flags & OPERATION_UNKNOWN;
        doubtful[i] |= side->shifted || end->flags & OPERATION_DOUBTFUL ||
                       races(side->busy, rows[i]) ||
                       ((goes_on || i + 1 < count) && races(end->posted, rows[i + 1]));
        if (end->posted.exit_ticks > side->busy.exit_ticks)
            side->busy = end->posted;
    }
    if (!goes_on) {
        side->shifted = false;
        side->busy = (struct step){0};
    }
}

/* The side's next row, or NULL at its end. */
static const uint64_t *peek(struct side *side)
{
    while (side->next == side->count) {
        size_t listed = side->holds_one;
        if (side->holds_one)
            row_copy(side->held, side->rows[side->count], side->sorter->words);
        side->rows[0] = side->held;
        if ((side->holds_one = sorter_next_rows(side->sorter))) {
            const struct row_list rows = side->sorter->rows;
            memcpy(side->rows + listed, rows.next,
                   (size_t)(rows.end - rows.next) * sizeof *rows.next);
            listed += (size_t)(rows.end - rows.next);
        }
        if (!listed)
            return NULL;
        side->next = 0;
        side->count = listed - side->holds_one;
    }
    return side->rows[side->next];
}

/* How many of the side's next rows lie on one channel, up to a limit. */
static size_t count_channel(const struct side *side, size_t limit)
{
    const uint64_t *const *rows = side->rows + side->next;
    const size_t most = MIN(limit, side->count - side->next);
    size_t count = compare_channels(*rows, rows[most - 1]) ? 1 : most;
    while (count < most && !compare_channels(*rows, rows[count]))
        count++;
    return count;
}

static bool is_behind_unknown(const struct matcher *matcher, const struct message_end *receive)
{
    for (int wildcards = 0; wildcards < 4; wildcards++) {
        struct channel pattern = receive->channel;
        if (wildcards & 1)
            pattern.sender = (uint64_t)PEER_ANY;
        if (wildcards & 2)
            pattern.tag = (uint64_t)TAG_ANY;
        const struct unknown_receive *unknown = table_find(&matcher->unknown, &pattern);
        if (unknown && unknown->earliest_ticks <= receive->posted.exit_ticks)
            return true;
    }
    return false;
}

static void end_pair(const struct matcher *matcher)
{
    if (matcher->pair.messages && matcher->visitor->pair)
        matcher->visitor->pair(matcher->visitor->context, &matcher->pair);
}

/* Counts messages on the channel of this row. */
static void count_in_pair(struct matcher *matcher, const uint64_t *send, uint64_t messages,
                          uint64_t bytes)
{
    const uint64_t sender = END_FIELD(send, channel.sender);
    const uint64_t receiver = END_FIELD(send, channel.receiver);
    if (sender != matcher->pair.sender || receiver != matcher->pair.receiver) {
        end_pair(matcher);
        matcher->pair = (struct pair){sender, receiver};
    }
    matcher->pair.messages += messages;
    matcher->pair.bytes += bytes;
}

static bool is_timed(const struct message_end *end)
{
    return !(end->flags & OPERATION_UNTIMED);
}

/* A receive that never completed is no sign of a lost message. */
static void add_lone(struct matcher *matcher, const struct message_end *end, bool is_send)
{
    struct message_counts *counts = &matcher->counts;
    struct carry *carry = matcher->worker->carry;
    if (carry && carry->lone_sends.count + carry->lone_receives.count == MAX_CARRIED_MESSAGES)
        error_set(&matcher->worker->error, "too many messages are on their way");
    else if (carry)
        array_push(is_send ? &carry->lone_sends : &carry->lone_receives, end);
    if (!is_timed(end) || (!is_send && !end->completed.exit_ticks))
        return;
    counts->half_traced += is_send && end->flags & OPERATION_NEAR_CUT;
    counts->unmatched_sends += is_send && !(end->flags & OPERATION_NEAR_CUT);
    counts->unmatched_receives += !is_send;
}

static bool have_other_tags(const uint64_t *send, const uint64_t *receive)
{
    return (END_FIELD(send, flags) ^ END_FIELD(receive, flags)) >> OWN_TAG_SHIFT;
}

/* Links the next rows, as long as they are timed and on one channel. Returns their number. */
static size_t add_links(struct matcher *matcher, struct side *sends, struct side *receives)
{
    bool ambiguous[SIDE_ROWS];
    struct link_batch links = {sends->rows + sends->next, receives->rows + receives->next,
                               ambiguous};
    const size_t most = count_channel(receives, count_channel(sends, SIDE_ROWS));
    uint64_t bytes = 0;
    uint64_t flags = 0;
    size_t count = 0;
#pragma GCC unroll 4
    for (; count < most; count++) {
        flags |= END_FIELD(links.sends[count], flags) | END_FIELD(links.receives[count], flags);
        if (UNLIKELY(flags & OPERATION_UNTIMED ||
                     (flags >> OWN_TAG_SHIFT &&
                      have_other_tags(links.sends[count], links.receives[count]))))
            break;
        bytes += END_FIELD(links.sends[count], bytes);
    }
    if (!(links.count = count))
        return 0;
    memset(ambiguous, false, count);
    pass_rows(sends, count, flags, ambiguous);
    pass_rows(receives, count, flags, ambiguous);
    for (size_t i = 0; matcher->unknown.entries.count && i < count; i++)
        ambiguous[i] |= is_behind_unknown(matcher, ROW_AS(struct message_end, links.receives[i]));
    links.are_plain = !flags && !memchr(ambiguous, true, count);
    for (size_t i = 0; !links.are_plain && i < count; i++)
        matcher->counts.ambiguous += ambiguous[i];
    matcher->counts.linked += count;
    matcher->counts.linked_bytes += bytes;
    count_in_pair(matcher, *links.sends, count, bytes);
    if (matcher->visitor->links)
        matcher->visitor->links(matcher->visitor->context, &links);
    return count;
}

static void tell_of_receive(const struct matcher *matcher, const struct message_end *receive,
                            unsigned flags)
{
    if (receive->completed.exit_ticks)
        tell_unlinked(matcher, receive->channel.receiver, receive->completed.event, flags);
    if (receive->probed_by && !(receive->flags & OPERATION_SKIPPED))
        tell_unlinked(matcher, receive->channel.receiver, receive->probed_by - 1, flags);
}

/* For a row that has no partner, which is then NULL, or for two that cannot be linked. */
static void add_unlinked(struct matcher *matcher, const uint64_t *send_row,
                         const uint64_t *receive_row)
{
    const struct message_end *send = send_row ? ROW_AS(struct message_end, send_row) : NULL;
    const struct message_end *receive =
        receive_row ? ROW_AS(struct message_end, receive_row) : NULL;
    if (send && receive)
        matcher->counts.half_traced += is_timed(send) || is_timed(receive);
    else if (send || receive)
        add_lone(matcher, send ? send : receive, send);
    if (receive)
        tell_of_receive(matcher, receive, send ? UNLINKED_IN_THE_DARK : 0);
    if (send && receive && send->completed.exit_ticks)
        tell_unlinked(matcher, send->channel.sender, send->completed.event,
                      UNLINKED_IN_THE_DARK | UNLINKED_SEND);
}

/* How many messages are left of the side's next row. */
static uint64_t messages_in(const struct side *side, const uint64_t *row)
{
    return END_FIELD(row, flags) & OPERATION_SKIPPED ? END_FIELD(row, skipped) - side->taken : 1;
}

/* Returns whether that was the last of the row. */
static bool take_messages(struct side *side, const uint64_t *row, uint64_t count)
{
    if (count < messages_in(side, row)) {
        side->taken += count;
        return false;
    }
    side->taken = 0;
    pass_rows(side, 1, CAUSES_OF_DOUBT, &(bool){false});
    return true;
}

static void count_unlinked_send(struct matcher *matcher, const uint64_t *send)
{
    const uint64_t messages = messages_sent(END_FIELD(send, flags), END_FIELD(send, skipped));
    if (messages)
        count_in_pair(matcher, send, messages, END_FIELD(send, bytes));
}

/* Moves past as many messages as the rows, of which one may be NULL, have in common. */
static void pass_unlinked(struct matcher *matcher, struct side *sends, const uint64_t *send,
                          struct side *receives, const uint64_t *receive)
{
    const uint64_t count = MIN(send ? messages_in(sends, send) : UINT64_MAX,
                               receive ? messages_in(receives, receive) : UINT64_MAX);
    add_unlinked(matcher, send, receive);
    if (send && receive &&
        !((END_FIELD(send, flags) | END_FIELD(receive, flags)) & OPERATION_UNTIMED))
        sends->shifted = true; /* Tags that were folded have overtaken each other. */
    if (send && take_messages(sends, send, count))
        count_unlinked_send(matcher, send);
    if (receive)
        take_messages(receives, receive, count);
}

static void match_sides(struct matcher *matcher, struct side *sends, struct side *receives)
{
    for (;;) {
        const uint64_t *send = peek(sends);
        const uint64_t *receive = peek(receives);
        if (!send && !receive)
            break;
        const int order = send && receive ? compare_channels(send, receive) : !send - !receive;
        if (order || !add_links(matcher, sends, receives))
            pass_unlinked(matcher, sends, order <= 0 ? send : NULL, receives,
                          order >= 0 ? receive : NULL);
    }
    end_pair(matcher);
}

void matcher_finish(struct matcher *matcher)
{
    shuffle_close(&matcher->shuffle);
    struct side *sides = memory_allocate(2, sizeof *sides);
    if (sides) {
        sides[0].sorter = &matcher->sends;
        sides[1].sorter = &matcher->receives;
        match_sides(matcher, &sides[0], &sides[1]);
    }
    free(sides);
    sorter_close(&matcher->sends);
    sorter_close(&matcher->receives);
    table_free(&matcher->unknown);
}
