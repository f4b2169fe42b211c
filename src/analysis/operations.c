#include "analysis/operations.h"

/* Either half may be read first, when another thread completes the request. */
struct open_request {
    uint64_t event;
    struct operation operation;
    bool posted, ended;
    bool cancel_asked, cancelled, released;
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
    bool has_polled;
    uint64_t last_communicator;
    bool last_keeps_order;
};

static bool keeps_order(struct joiner *joiner, uint64_t communicator)
{
    if (communicator != joiner->last_communicator) {
        const struct communicator_record *record =
            table_find(&joiner->rank->communicators, &communicator);
        joiner->last_communicator = communicator;
        joiner->last_keeps_order =
            !record || !(record->flags & (COMMUNICATOR_OVERTAKING | COMMUNICATOR_ADOPTED));
    }
    return joiner->last_keeps_order;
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

static void emit(struct joiner *joiner, struct operation *operation)
{
    if (operation->kind != EVENT_COLLECTIVE && operation->peer == PEER_NONE)
        return;
    /* Where threads' events end at different times, one of them may have used the channel unseen.
     */
    const struct rank *rank = joiner->rank;
    if (!keeps_order(joiner, operation->communicator) ||
        (rank->several_threads && (rank->limited || rank->damage)))
        operation->flags |= OPERATION_DOUBTFUL;
    if (joiner->has_polled)
        operation->flags |= OPERATION_POLLED;
    if (operation->kind == EVENT_RECEIVE && joiner->probes.entries.count)
        claim_probe(joiner, operation);
    joiner->visitor->visit(joiner->visitor->context, operation);
}

static void settle(struct joiner *joiner, struct open_request *request)
{
    struct operation *operation = &request->operation;
    if (request->cancelled)
        return;
    bool has_status = request->ended && !request->released;
    if (has_status)
        operation->completed = request->completed;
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

static void post(struct joiner *joiner, const struct event *event, enum event_kind kind)
{
    const struct signature *signature = event->signature;
    struct operation operation = {
        .kind = kind,
        .call = signature->call,
        .peer = signature->peer,
        .tag = signature->tag,
        .communicator = signature->object,
        .bytes = signature->bytes,
        .posted = step_of(event),
    };
    if (signature->kind == EVENT_POST &&
        rank_call(joiner->rank, signature->call)->class == CLASS_PROBE)
        operation.probed_by = event->id + 1;
    if (!(signature->flags & FLAG_REQUEST)) {
        operation.completed = operation.posted;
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

static void visit(void *context, const struct event *event)
{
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
        ((struct joiner *)context)->has_polled |= (event->signature->flags & FLAG_POLLING) != 0;
        break;
    default:
        break;
    }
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
        .last_keeps_order = true,
    };
    if (rank_walk_events(run, rank, &(struct walker){visit, go_on, &joiner}))
        TABLE_EACH (struct open_request, request, &joiner.open)
            if (request->posted)
                settle(&joiner, request);
    table_free(&joiner.open);
    table_free(&joiner.probes);
}
