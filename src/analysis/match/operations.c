#include "analysis/match/operations.h"

#define KEPT_COMEBACKS 64

/* Either half may be read first, when another thread completes the request. */
struct open_request {
    uint64_t event;
    struct operation operation;
    bool posted, ended;
    bool cancel_asked, cancelled, released, end_untimed;
    int32_t matched_peer, matched_tag;
    uint64_t matched_bytes;
    struct step completed;
};

/* The first probe that found the oldest message of a channel. */
struct probe {
    uint64_t communicator, peer, tag;
    struct step step;
};

struct joiner {
    const struct rank *rank;
    const struct operation_visitor *visitor;
    struct table open, probes;
    uint32_t flags; /* Those that all operations get from here on. */
    uint32_t communicator_flags;
    uint64_t communicator; /* The latest. */

    /* Of the thread that is being read. */
    uint32_t thread;
    uint64_t left_ticks, absence_ticks;
    uint64_t comeback_count;
    struct comeback comebacks[KEPT_COMEBACKS];
};

static void change_communicator(struct joiner *joiner, uint64_t communicator)
{
    const struct communicator_record *record =
        table_find(&joiner->rank->communicators, &communicator);
    const bool overtakes =
        record && record->flags & (COMMUNICATOR_OVERTAKING | COMMUNICATOR_ADOPTED);
    joiner->communicator = communicator;
    joiner->communicator_flags = overtakes ? OPERATION_DOUBTFUL : 0;
}

static uint32_t flags_of_rank(const struct rank *rank)
{
    /* Where threads' events end at different times, one may have used a channel unseen. */
    const bool uneven =
        rank->several_threads && ((rank->limited && !rank->windowed) || rank->damage);
    return (uneven ? OPERATION_DOUBTFUL : 0U) |
           (rank->limited && rank->windowed ? OPERATION_NEAR_CUT : 0U);
}

static void claim_probe(struct joiner *joiner, struct operation *receive)
{
    struct probe *probe =
        table_find(&joiner->probes, &(struct probe){receive->communicator, (uint64_t)receive->peer,
                                                    (uint64_t)receive->tag});
    if (probe && probe->step.exit_ticks <= receive->posted.enter_ticks) {
        receive->probed_by = probe->step.event + 1;
        table_remove(&joiner->probes, probe);
    }
}

HOT void emit(struct joiner *joiner, struct operation *operation)
{
    if (operation->kind != EVENT_COLLECTIVE && operation->peer == PEER_NONE)
        return;
    if (operation->communicator != joiner->communicator)
        change_communicator(joiner, operation->communicator);
    operation->flags |= joiner->flags | joiner->communicator_flags;
    if (operation->kind == EVENT_RECEIVE && joiner->probes.entries.count)
        claim_probe(joiner, operation);
    joiner->visitor->visit(joiner->visitor->context, operation);
}

static struct comeback first_comeback(const struct joiner *joiner,
                                      const struct operation *operation)
{
    struct comeback first = {0};
    if (event_thread(operation->posted.event) != joiner->thread)
        return first;
    for (uint64_t back = 1; back <= MIN(joiner->comeback_count, KEPT_COMEBACKS); back++) {
        struct comeback comeback =
            joiner->comebacks[(joiner->comeback_count - back) % KEPT_COMEBACKS];
        if (comeback.event <= operation->posted.event)
            break;
        if (comeback.enter_ticks < operation->completed.enter_ticks)
            first = comeback;
    }
    return first;
}

/* A receive is timed if its completion is, and anything else if its start is. */
static void complete(const struct joiner *joiner, struct open_request *request)
{
    struct operation *operation = &request->operation;
    if (operation->kind == EVENT_RECEIVE && request->end_untimed)
        operation->flags |= OPERATION_UNTIMED;
    else if (operation->kind == EVENT_RECEIVE && operation->flags & OPERATION_UNTIMED)
        operation->flags ^= OPERATION_UNTIMED | OPERATION_POST_UNTIMED;
    if (request->end_untimed && operation->kind != EVENT_RECEIVE)
        return;
    operation->completed = request->completed;
    operation->comeback = first_comeback(joiner, operation);
    if (operation->completed.enter_ticks >= operation->posted.exit_ticks + joiner->absence_ticks)
        operation->flags |= OPERATION_LEFT_ALONE;
}

static void settle(struct joiner *joiner, struct open_request *request)
{
    struct operation *operation = &request->operation;
    if (request->cancelled)
        return;
    bool has_status = request->ended && !request->released;
    if (has_status)
        complete(joiner, request);
    if (operation->kind == EVENT_RECEIVE && has_status) {
        operation->peer = request->matched_peer;
        operation->tag = request->matched_tag;
        operation->bytes = request->matched_bytes;
    }
    bool undecided = request->cancel_asked && !has_status;
    if (undecided || operation->peer == PEER_ANY || operation->tag == TAG_ANY)
        operation->flags |= OPERATION_UNKNOWN;
    emit(joiner, operation);
}

static void settle_if_whole(struct joiner *joiner, struct open_request *request)
{
    if (request->posted && request->ended) {
        settle(joiner, request);
        table_remove(&joiner->open, request);
    }
}

static struct step step_of(const struct event *event)
{
    return (struct step){event->enter_ticks, event->id, event->exit_ticks};
}

HOT void post(struct joiner *joiner, const struct event *event, enum event_kind kind)
{
    const struct signature *signature = event->signature;
    const bool is_whole = !(signature->flags & FLAG_REQUEST);
    const bool probes = signature->kind == EVENT_POST &&
                        rank_call(joiner->rank, signature->call)->class == CLASS_PROBE;
    /* Field by field, since an initialiser clears it first, and slowly. */
    struct operation operation;
    operation.kind = kind;
    operation.flags = (event->untimed ? OPERATION_UNTIMED : 0U) |
                      (signature->flags & FLAG_SYNCHRONOUS ? OPERATION_SYNCHRONOUS : 0U);
    operation.call = signature->call;
    operation.peer = signature->peer;
    operation.tag = signature->tag;
    operation.communicator = signature->object;
    operation.bytes = signature->bytes;
    operation.posted = step_of(event);
    operation.completed = is_whole ? step_of(event) : (struct step){0};
    operation.probed_by = probes ? event->id + 1 : 0;
    operation.comeback = (struct comeback){0};
    if (is_whole) {
        emit(joiner, &operation);
        return;
    }
    struct open_request *request = table_get(&joiner->open, &event->id);
    if (request) {
        request->operation = operation;
        request->posted = true;
        settle_if_whole(joiner, request);
    }
}

static void follow_up(struct joiner *joiner, const struct event *event)
{
    const struct signature *signature = event->signature;
    struct open_request *request =
        table_get(&joiner->open, &(uint64_t){request_of(signature, event->id)});
    if (!request)
        return;
    if (signature->kind == EVENT_CANCEL) {
        request->cancel_asked = true;
        return;
    }
    request->ended = true;
    request->end_untimed = event->untimed;
    request->released = signature->kind == EVENT_RELEASE;
    request->cancelled = signature->flags & FLAG_CANCELLED;
    request->matched_peer = signature->peer;
    request->matched_tag = signature->tag;
    request->matched_bytes = signature->bytes;
    request->completed = step_of(event);
    settle_if_whole(joiner, request);
}

static void note_probe(struct joiner *joiner, const struct event *event)
{
    const struct signature *found = event->signature;
    struct probe *probe =
        table_get(&joiner->probes,
                  &(struct probe){found->object, (uint64_t)found->peer, (uint64_t)found->tag});
    if (probe && !probe->step.exit_ticks)
        probe->step = step_of(event);
}

HOT void follow_absences(struct joiner *joiner, const struct event *event)
{
    const struct signature *signature = event->signature;
    if (signature->kind == EVENT_CALL || !kind_is_call(signature->kind) ||
        signature->flags & FLAG_PART ||
        (signature->kind == EVENT_POLL && !(signature->flags & FLAG_POLLING)))
        return;
    if (UNLIKELY(event_thread(event->id) != joiner->thread)) {
        joiner->thread = event_thread(event->id);
        joiner->comeback_count = 0;
    } else if (UNLIKELY(event->enter_ticks >= joiner->left_ticks + joiner->absence_ticks) &&
               !event->untimed) {
        joiner->comebacks[joiner->comeback_count++ % KEPT_COMEBACKS] =
            (struct comeback){event->enter_ticks, event->id};
    }
    joiner->left_ticks = event->exit_ticks;
}

HOT void visit(void *context, const struct event *event)
{
    follow_absences(context, event);
    switch (event->signature->kind) {
    case EVENT_SEND:
    case EVENT_RECEIVE:
    case EVENT_COLLECTIVE:
        post(context, event, event->signature->kind);
        break;
    case EVENT_POST:
        post(context, event, EVENT_RECEIVE);
        break;
    case EVENT_COMPLETE:
    case EVENT_CANCEL:
    case EVENT_RELEASE:
        follow_up(context, event);
        break;
    case EVENT_PROBE:
        note_probe(context, event);
        break;
    case EVENT_POLL:
        ((struct joiner *)context)->flags |=
            event->signature->flags & FLAG_POLLING ? OPERATION_POLLED : 0;
        break;
    default:
        break;
    }
}

static void visit_chunk(void *joiner, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, visit, joiner);
}

static bool go_on(void *context)
{
    const struct operation_visitor *visitor = ((struct joiner *)context)->visitor;
    return visitor->go_on(visitor->context);
}

void operations_walk(const struct run *run, struct rank *rank,
                     const struct operation_visitor *visitor)
{
    struct joiner joiner = {
        .rank = rank,
        .visitor = visitor,
        .open = TABLE_OF(struct open_request, 1),
        .probes = TABLE_OF(struct probe, 3),
        .flags = flags_of_rank(rank),
        .absence_ticks = (uint64_t)((double)MIN_ABSENCE_NS / rank->ns_per_tick),
    };
    if (visitor->carried && visitor->carried->key_words)
        joiner.open = *visitor->carried;
    struct table still_open = TABLE_OF(struct open_request, 1);
    if (rank_walk_events(run, rank,
                         &(struct walker){visit, go_on, &joiner, .with_untimed = true,
                                          .visit_chunk = visit_chunk})) {
        TABLE_EACH (struct open_request, request, &joiner.open) {
            if (request->posted && visitor->carried && request->operation.kind == EVENT_RECEIVE)
                table_put(&still_open, request);
            else if (request->posted)
                settle(&joiner, request);
        }
    }
    if (visitor->carried)
        *visitor->carried = still_open;
    table_free(&joiner.open);
    table_free(&joiner.probes);
}
