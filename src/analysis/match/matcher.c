#include "analysis/match/matcher.h"

#include "analysis/match/carry.h"
#include "util/common.h"

#define CHANNEL_WORDS (sizeof(struct channel) / sizeof(uint64_t))
#define KEY_WORDS (CHANNEL_WORDS + 2)

struct unknown_receive {
    struct channel pattern;
    uint64_t earliest_ticks;
};

/* One sorted side, read one ahead, to see whether threads raced for their places. */
struct side {
    struct sorter *sorter;
    struct message_end end;
    const struct message_end *next;
    bool valid, doubtful;
    bool goes_on;             /* The next is on the same channel. */
    bool shifted;             /* An earlier one on this channel may or may not have counted. */
    struct step busy_longest; /* Of the earlier calls on this channel, the one that ended last. */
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
    sorter_open(&matcher->sends, worker, sizeof(struct message_end), KEY_WORDS);
    sorter_open(&matcher->receives, worker, sizeof(struct message_end), KEY_WORDS);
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

void matcher_add_send(struct matcher *matcher, const struct message_end *send)
{
    sorter_put_sized(&matcher->sends, send, sizeof *send, KEY_WORDS);
}

void matcher_add_receive(struct matcher *matcher, const struct message_end *receive)
{
    if (!(receive->flags & OPERATION_UNKNOWN)) {
        sorter_put_sized(&matcher->receives, receive, sizeof *receive, KEY_WORDS);
        return;
    }
    struct unknown_receive *unknown = table_get(&matcher->unknown, &receive->channel);
    if (unknown &&
        (!unknown->earliest_ticks || receive->posted.enter_ticks < unknown->earliest_ticks))
        unknown->earliest_ticks = receive->posted.enter_ticks;
}

static int compare_channels(const struct message_end *a, const struct message_end *b)
{
    return compare_words(&a->channel.receiver, &b->channel.receiver, CHANNEL_WORDS);
}

static bool race(const struct step *earlier, const struct step *later)
{
    return later->enter_ticks < earlier->exit_ticks &&
           event_thread(earlier->event) != event_thread(later->event);
}

HOT bool same_channel(const struct message_end *a, const struct message_end *b)
{
    return memcmp(&a->channel, &b->channel, sizeof a->channel) == 0;
}

HOT void advance(struct side *side)
{
    if (!(side->valid = side->next))
        return;
    if (!side->goes_on) {
        side->busy_longest = (struct step){0};
        side->shifted = false;
    } else if (side->end.posted.exit_ticks > side->busy_longest.exit_ticks) {
        side->busy_longest = side->end.posted;
    }
    side->end = *side->next;
    side->next = sorter_next(side->sorter);
    side->goes_on = side->next && same_channel(&side->end, side->next);
    side->shifted |= (side->end.flags & OPERATION_UNKNOWN) != 0;
    side->doubtful = side->shifted || side->end.flags & OPERATION_DOUBTFUL ||
                     race(&side->busy_longest, &side->end.posted) ||
                     (side->goes_on && race(&side->end.posted, &side->next->posted));
}

static void start(struct side *side, struct sorter *sorter)
{
    *side = (struct side){.sorter = sorter, .next = sorter_next(sorter)};
    advance(side);
}

static bool is_behind_unknown(const struct matcher *matcher, const struct message_end *receive)
{
    for (int wildcards = 0; matcher->unknown.entries.count && wildcards < 4; wildcards++) {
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

static void count_in_pair(struct pair *pair, const struct message_end *send,
                          const struct match_visitor *visitor)
{
    if (!send || send->channel.sender != pair->sender || send->channel.receiver != pair->receiver) {
        if (pair->messages && visitor->pair)
            visitor->pair(visitor->context, pair);
        if (!send)
            return;
        *pair = (struct pair){.sender = send->channel.sender, .receiver = send->channel.receiver};
    }
    pair->messages++;
    pair->bytes += send->bytes;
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

static void add_link(struct matcher *matcher, const struct side *sends, const struct side *receives,
                     const struct match_visitor *visitor)
{
    const struct message_end *receive = &receives->end;
    if (UNLIKELY(!is_timed(&sends->end) || !is_timed(receive))) {
        matcher->counts.half_traced += is_timed(&sends->end) || is_timed(receive);
        tell_unlinked(receive, UNLINKED_IN_THE_DARK, visitor);
        return;
    }
    struct link link = {
        .send = &sends->end,
        .receive = &receives->end,
        .ambiguous =
            sends->doubtful || receives->doubtful || is_behind_unknown(matcher, &receives->end),
    };
    matcher->counts.linked++;
    matcher->counts.linked_bytes += link.send->bytes;
    matcher->counts.ambiguous += link.ambiguous;
    if (visitor->link)
        visitor->link(visitor->context, &link);
}

void matcher_run(struct matcher *matcher, const struct match_visitor *visitor)
{
    struct side sends;
    struct side receives;
    struct pair pair = {0};
    start(&sends, &matcher->sends);
    start(&receives, &matcher->receives);
    bool level = false; /* Both sides are known to be on one channel. */
    for (uint64_t steps = 0; sends.valid || receives.valid;) {
        if (!worker_may_step(matcher->worker, &steps))
            return;
        const int order = level ? 0
                          : sends.valid && receives.valid
                              ? compare_channels(&sends.end, &receives.end)
                              : receives.valid - sends.valid;
        level = order == 0 && sends.goes_on && receives.goes_on;
        if (order == 0)
            add_link(matcher, &sends, &receives, visitor);
        else
            add_lone(matcher, order < 0 ? &sends.end : &receives.end, order < 0);
        if (order > 0)
            tell_unlinked(&receives.end, 0, visitor);
        if (order <= 0) {
            if (is_timed(&sends.end))
                count_in_pair(&pair, &sends.end, visitor);
            advance(&sends);
        }
        if (order >= 0)
            advance(&receives);
    }
    count_in_pair(&pair, NULL, visitor);
}
