#include "analysis/match/matcher.h"

#include <stdlib.h>

#include "analysis/match/carry.h"
#include "util/common.h"
#include "util/memory.h"

#define CHANNEL_WORDS (sizeof(struct channel) / sizeof(uint64_t))
#define SIDE_ROWS (MAX_LISTED_ROWS + 1)
#define CHECK_EVERY 65536

struct unknown_receive {
    struct channel pattern;
    uint64_t earliest_ticks;
};

/* One sorted side, a list of rows at a time. Whether threads raced for their places shows only in
 * the row after, so the last of a list is held back for the next. */
struct side {
    struct sorter *sorter;
    size_t next, count; /* Of those that have been judged. */
    bool holds_one;
    bool shifted; /* An earlier one on this channel may not have counted. */
    uint64_t busy_until_ticks,
        busy_event; /* Of the earlier calls on it, the one that ended last. */
    const uint64_t *rows[SIDE_ROWS];
    bool doubtful[SIDE_ROWS];
    bool goes_on[SIDE_ROWS]; /* The next is on the same channel. */
    uint64_t held[sizeof(struct message_end) / sizeof(uint64_t) * COLUMN_WORDS];
};

static void take_over(struct array *carried, struct sorter *sorter)
{
    ARRAY_EACH (const struct message_end, end, carried)
        sorter_put(sorter, end);
    array_free(carried);
    *carried = ARRAY_OF(struct message_end);
}

void matcher_open(struct matcher *matcher, struct worker *worker)
{
    *matcher = (struct matcher){
        .worker = worker,
        .unknown = TABLE_OF(struct unknown_receive, CHANNEL_WORDS),
    };
    sorter_open(&matcher->sends, worker, sizeof(struct message_end), MESSAGE_KEY_WORDS);
    sorter_open(&matcher->receives, worker, sizeof(struct message_end), MESSAGE_KEY_WORDS);
    if (worker->carry) {
        take_over(&worker->carry->lone_sends, &matcher->sends);
        take_over(&worker->carry->lone_receives, &matcher->receives);
    }
}

void matcher_close(struct matcher *matcher)
{
    sorter_close(&matcher->sends);
    sorter_close(&matcher->receives);
    table_free(&matcher->unknown);
}

void matcher_add_unknown(struct matcher *matcher, const struct message_end *receive)
{
    struct unknown_receive *unknown = table_get(&matcher->unknown, &receive->channel);
    if (unknown &&
        (!unknown->earliest_ticks || receive->posted.enter_ticks < unknown->earliest_ticks))
        unknown->earliest_ticks = receive->posted.enter_ticks;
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
HOT bool races(uint64_t exit_ticks, uint64_t event, const uint64_t *later)
{
    return UNLIKELY(END_FIELD(later, posted.enter_ticks) < exit_ticks) &&
           event_thread(event) != event_thread(END_FIELD(later, posted.event));
}

static void judge(struct side *side, size_t listed)
{
    const size_t count = side->count;
    const size_t known_to_go_on =
        compare_channels(side->rows[0], side->rows[listed - 1]) ? 0 : listed - 1;
    uint64_t busy_until_ticks = side->busy_until_ticks;
    uint64_t busy_event = side->busy_event;
    uint64_t doubts = side->shifted ? OPERATION_UNKNOWN : 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *row = side->rows[i];
        const uint64_t exit_ticks = END_FIELD(row, posted.exit_ticks);
        const uint64_t event = END_FIELD(row, posted.event);
        const bool goes_on = LIKELY(i < known_to_go_on) ||
                             (i + 1 < listed && !compare_channels(row, side->rows[i + 1]));
        doubts = (doubts & OPERATION_UNKNOWN) | END_FIELD(row, flags);
        const bool doubtful = UNLIKELY(doubts & (OPERATION_UNKNOWN | OPERATION_DOUBTFUL)) ||
                              races(busy_until_ticks, busy_event, row) ||
                              (goes_on && races(exit_ticks, event, side->rows[i + 1]));
        side->doubtful[i] = doubtful;
        side->goes_on[i] = goes_on;
        if (UNLIKELY(!goes_on)) {
            busy_until_ticks = doubts = 0;
        } else if (LIKELY(exit_ticks > busy_until_ticks)) {
            busy_until_ticks = exit_ticks;
            busy_event = event;
        }
    }
    side->busy_until_ticks = busy_until_ticks;
    side->busy_event = busy_event;
    side->shifted = doubts & OPERATION_UNKNOWN;
}

/* The side's next row, or NULL at its end. */
static const uint64_t *peek(struct side *side)
{
    while (side->next == side->count) {
        size_t listed = side->holds_one;
        if (side->holds_one)
            row_store(side->held, ROW_AS(struct message_end, side->rows[side->count]),
                      sizeof(struct message_end));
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
        judge(side, listed);
    }
    return side->rows[side->next];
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

static void end_pair(const struct pair *pair, const struct match_visitor *visitor)
{
    if (pair->messages && visitor->pair)
        visitor->pair(visitor->context, pair);
}

/* Counts messages on the channel of this row. */
static void count_in_pair(struct pair *pair, const uint64_t *send, uint64_t messages,
                          uint64_t bytes, const struct match_visitor *visitor)
{
    const uint64_t sender = END_FIELD(send, channel.sender);
    const uint64_t receiver = END_FIELD(send, channel.receiver);
    if (sender != pair->sender || receiver != pair->receiver) {
        end_pair(pair, visitor);
        *pair = (struct pair){sender, receiver};
    }
    pair->messages += messages;
    pair->bytes += bytes;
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

static void tell_unlinked(const struct message_end *receive, unsigned flags,
                          const struct match_visitor *visitor)
{
    const uint64_t rank = receive->channel.receiver;
    if (visitor->unlinked && receive->completed.exit_ticks)
        visitor->unlinked(visitor->context, rank, receive->completed.event, flags);
    if (visitor->unlinked && receive->probed_by)
        visitor->unlinked(visitor->context, rank, receive->probed_by - 1, flags);
}

/* Links the next rows, as long as they are timed and on one channel. Returns how many there were.
 */
static size_t add_links(struct matcher *matcher, struct side *sends, struct side *receives,
                        struct pair *pair, const struct match_visitor *visitor)
{
    bool ambiguous[SIDE_ROWS];
    struct link_batch links = {sends->rows + sends->next, receives->rows + receives->next,
                               ambiguous, 0};
    const size_t first_send = sends->next;
    const size_t first_receive = receives->next;
    size_t count = MIN(sends->count - first_send, receives->count - first_receive);
    const bool *last = memchr(sends->goes_on + first_send, false, count);
    count = last ? (size_t)(last - sends->goes_on) - first_send + 1 : count;
    last = memchr(receives->goes_on + first_receive, false, count);
    count = last ? (size_t)(last - receives->goes_on) - first_receive + 1 : count;
    uint64_t bytes = 0;
    uint64_t doubts = 0;
    size_t i = 0;
    for (; i < count; i++) {
        const uint64_t *send = links.sends[i];
        if (UNLIKELY((END_FIELD(send, flags) | END_FIELD(links.receives[i], flags)) &
                     OPERATION_UNTIMED))
            break;
        bytes += END_FIELD(send, bytes);
        doubts += ambiguous[i] =
            sends->doubtful[first_send + i] | receives->doubtful[first_receive + i];
    }
    if (!(links.count = i))
        return 0;
    for (i = 0; matcher->unknown.entries.count && i < links.count; i++)
        if (!ambiguous[i])
            doubts += ambiguous[i] =
                is_behind_unknown(matcher, ROW_AS(struct message_end, links.receives[i]));
    matcher->counts.linked += links.count;
    matcher->counts.linked_bytes += bytes;
    matcher->counts.ambiguous += doubts;
    count_in_pair(pair, *links.sends, links.count, bytes, visitor);
    if (visitor->links)
        visitor->links(visitor->context, &links);
    sends->next += links.count;
    receives->next += links.count;
    return links.count;
}

/* For a row that has no partner, which is then NULL, or for two of which one is untimed. */
static void add_unlinked(struct matcher *matcher, const uint64_t *send_row,
                         const uint64_t *receive_row, struct pair *pair,
                         const struct match_visitor *visitor)
{
    const struct message_end *send = send_row ? ROW_AS(struct message_end, send_row) : NULL;
    const struct message_end *receive =
        receive_row ? ROW_AS(struct message_end, receive_row) : NULL;
    if (send && receive)
        matcher->counts.half_traced += is_timed(send) || is_timed(receive);
    else if (send || receive)
        add_lone(matcher, send ? send : receive, send);
    if (receive)
        tell_unlinked(receive, send ? UNLINKED_IN_THE_DARK : 0, visitor);
    if (send && is_timed(send))
        count_in_pair(pair, send_row, 1, send->bytes, visitor);
}

static void match_sides(struct matcher *matcher, struct side *sends, struct side *receives,
                        const struct match_visitor *visitor)
{
    struct pair pair = {0};
    for (size_t unchecked = CHECK_EVERY;; unchecked++) {
        if (unchecked >= CHECK_EVERY && !worker_may_go_on(matcher->worker))
            return;
        unchecked %= CHECK_EVERY;
        const uint64_t *send = peek(sends);
        const uint64_t *receive = peek(receives);
        if (!send && !receive)
            break;
        const int order = send && receive ? compare_channels(send, receive) : !send - !receive;
        const size_t linked = order ? 0 : add_links(matcher, sends, receives, &pair, visitor);
        unchecked += linked;
        if (linked)
            continue;
        add_unlinked(matcher, order <= 0 ? send : NULL, order >= 0 ? receive : NULL, &pair,
                     visitor);
        sends->next += order <= 0;
        receives->next += order >= 0;
    }
    end_pair(&pair, visitor);
}

void matcher_run(struct matcher *matcher, const struct match_visitor *visitor)
{
    struct side *sides = memory_allocate(2, sizeof *sides);
    if (!sides)
        return;
    sides[0].sorter = &matcher->sends;
    sides[1].sorter = &matcher->receives;
    match_sides(matcher, &sides[0], &sides[1], visitor);
    free(sides);
}
