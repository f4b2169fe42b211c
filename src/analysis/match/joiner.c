#include "analysis/match/joiner.h"

#include "trace/heartbeat.h"
#include "trace/skips.h"

#define KEPT_COMEBACKS 64
#define MAX_EVENTS_BEFORE_POST 16
#define RECENT_REQUESTS 64
#define MAX_BUFFERED 4096
#define PLAIN_FLAGS (uint32_t)(OPERATION_LEFT_ALONE | OPERATION_SYNCHRONOUS)

/* Most requests are completed soon, and by their own thread. Those never enter a table. */
struct recent_request {
    struct signature signature;
    struct step posted;
    bool is_open, untimed;
};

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

/* The latest buffered send of a channel, which a drain may yet have to wait for. */
struct buffered {
    uint64_t communicator, peer, tag;
    struct operation operation;
};

struct joiner {
    const struct rank *rank;
    const struct operation_visitor *visitor;
    struct matcher *matcher;
    uint32_t plain_peers; /* The ranks of the job, if a matcher takes plain messages. Else zero. */
    struct table open, probes, buffered;
    uint32_t flags; /* Those that all operations get from here on. */
    uint32_t communicator_flags;
    uint64_t communicator;                  /* The latest. */
    const struct call_record *posting_call; /* The same. */

    /* Of the thread that is being read. */
    uint32_t thread;
    uint64_t left_ticks, absence_ticks;
    uint64_t comeback_count;
    struct comeback comebacks[KEPT_COMEBACKS];
    struct recent_request recent[RECENT_REQUESTS]; /* By the low bits of their events. */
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
           (rank->several_threads ? OPERATION_OF_THREADS : 0U) |
           (rank->limited && rank->windowed ? OPERATION_NEAR_CUT : 0U);
}

/* Returns what the receive's `probed_by` becomes. */
static uint64_t claim_probe(struct joiner *joiner, struct probe receive, uint64_t probed_by)
{
    struct probe *probe = table_find(&joiner->probes, &receive);
    if (probe && probe->step.exit_ticks <= receive.step.enter_ticks) {
        probed_by = probe->step.event + 1;
        table_remove(&joiner->probes, probe);
    }
    return probed_by;
}

static void emit(struct joiner *joiner, struct operation *operation)
{
    if (UNLIKELY(operation->kind != EVENT_COLLECTIVE && operation->peer == PEER_NONE))
        return;
    if (UNLIKELY(operation->communicator != joiner->communicator))
        change_communicator(joiner, operation->communicator);
    operation->flags |= joiner->flags | joiner->communicator_flags;
    if (UNLIKELY(operation->kind == EVENT_RECEIVE && joiner->probes.entries.count) &&
        !(operation->flags & OPERATION_SKIPPED))
        operation->probed_by =
            claim_probe(joiner,
                        (struct probe){operation->communicator, (uint64_t)operation->peer,
                                       (uint64_t)operation->tag, operation->posted},
                        operation->probed_by);
    if (!joiner->matcher)
        joiner->visitor->visit(joiner->visitor->context, operation);
    else if (operation->kind == EVENT_COLLECTIVE)
        instances_add(joiner->visitor->instances, joiner->rank, operation);
    else
        matcher_add(joiner->matcher, joiner->rank->number, operation);
}

static void hold_buffered(struct joiner *joiner, struct operation send)
{
    const struct buffered latest = {send.communicator, (uint64_t)send.peer, (uint64_t)send.tag,
                                    send};
    struct buffered *earlier = table_find(&joiner->buffered, &latest);
    if (earlier)
        send = earlier->operation;
    if (earlier || joiner->buffered.entries.count == MAX_BUFFERED)
        emit(joiner, &send);
    if (earlier || joiner->buffered.entries.count < MAX_BUFFERED)
        table_put(&joiner->buffered, &latest);
}

/* A drain that was held up is what completes them. */
static void release_buffered(struct joiner *joiner, struct step drain)
{
    TABLE_EACH (struct buffered, held, &joiner->buffered) {
        struct operation *send = &held->operation;
        if (drain.enter_ticks >= send->posted.exit_ticks &&
            drain.exit_ticks > drain.enter_ticks + joiner->absence_ticks) {
            send->completed = drain;
            send->flags = (send->flags & ~(uint32_t)OPERATION_BUFFERED) | OPERATION_LEFT_ALONE;
        }
        emit(joiner, send);
    }
    table_free(&joiner->buffered);
}

/* As emit, with a short way for a collective, and for a message with nothing odd about it. */
HOT void emit_quickly(struct joiner *joiner, struct operation *operation)
{
    if (LIKELY(operation->kind != EVENT_COLLECTIVE && !(operation->flags & ~PLAIN_FLAGS) &&
               (uint32_t)operation->peer < joiner->plain_peers &&
               operation->communicator == joiner->communicator &&
               (operation->kind == EVENT_SEND || !joiner->probes.entries.count))) {
        operation->flags |= joiner->flags | joiner->communicator_flags;
        matcher_add_plain(joiner->matcher, joiner->rank->number, operation);
    } else if (operation->kind == EVENT_COLLECTIVE && joiner->matcher) {
        instances_add(joiner->visitor->instances, joiner->rank, operation);
    } else {
        struct operation copy = *operation; /* So that the original can stay in registers. */
        if (copy.flags & OPERATION_BUFFERED)
            hold_buffered(joiner, copy);
        else
            emit(joiner, &copy);
    }
}

/* A small message may be taken in, and its sender set free, by a call just before the post. */
HOT bool leads_to_post(struct comeback comeback, const struct operation *operation)
{
    return operation->kind == EVENT_RECEIVE &&
           operation->posted.event - comeback.event - 1 < MAX_EVENTS_BEFORE_POST;
}

HOT struct comeback first_comeback(const struct joiner *joiner, const struct operation *operation)
{
    struct comeback first = {0};
    if (event_thread(operation->posted.event) != joiner->thread)
        return first;
    for (uint64_t back = 1; back <= MIN(joiner->comeback_count, KEPT_COMEBACKS); back++) {
        struct comeback comeback =
            joiner->comebacks[(joiner->comeback_count - back) % KEPT_COMEBACKS];
        if (comeback.event <= operation->posted.event)
            return !first.enter_ticks && leads_to_post(comeback, operation) ? comeback : first;
        if (comeback.enter_ticks < operation->completed.enter_ticks)
            first = comeback;
    }
    return first;
}

/* A receive is timed if its completion is, and anything else if its start is. */
HOT void complete(const struct joiner *joiner, struct open_request *request)
{
    struct operation *operation = &request->operation;
    if (operation->kind == EVENT_RECEIVE && request->end_untimed)
        operation->flags |= OPERATION_UNTIMED;
    else if (operation->kind == EVENT_RECEIVE &&
             (operation->flags & (OPERATION_UNTIMED | OPERATION_SKIPPED)) == OPERATION_UNTIMED)
        operation->flags ^= OPERATION_UNTIMED | OPERATION_POST_UNTIMED;
    if (request->end_untimed && operation->kind != EVENT_RECEIVE)
        return;
    operation->completed = request->completed;
    operation->comeback = first_comeback(joiner, operation);
    if (operation->completed.enter_ticks >= operation->posted.exit_ticks + joiner->absence_ticks)
        operation->flags |= OPERATION_LEFT_ALONE;
}

HOT void settle(struct joiner *joiner, struct open_request *request)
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
    emit_quickly(joiner, operation);
}

static void settle_slowly(struct joiner *joiner, struct open_request *request)
{
    settle(joiner, request);
}

static void settle_if_whole(struct joiner *joiner, struct open_request *request)
{
    if (request->posted && request->ended) {
        settle_slowly(joiner, request);
        table_remove(&joiner->open, request);
    }
}

HOT struct step step_of(const struct event *event)
{
    return (struct step){event->enter_ticks, event->id, event->exit_ticks};
}

HOT bool is_probe(struct joiner *joiner, uint16_t call)
{
    if (UNLIKELY(!joiner->posting_call || joiner->posting_call->id != call))
        joiner->posting_call = rank_call(joiner->rank, call);
    return joiner->posting_call->class == CLASS_PROBE;
}

/* Field by field, since an initialiser clears it first, and slowly. */
HOT void describe(struct joiner *joiner, struct operation *operation,
                  const struct signature *signature, enum event_kind kind, struct step posted,
                  bool untimed)
{
    const bool is_post = kind == EVENT_POST;
    operation->kind = is_post ? EVENT_RECEIVE : kind;
    operation->flags = (untimed ? OPERATION_UNTIMED : 0U) |
                       (signature->flags & FLAG_SYNCHRONOUS ? OPERATION_SYNCHRONOUS : 0U) |
                       (signature->flags & FLAG_BUFFERED ? OPERATION_BUFFERED : 0U);
    operation->call = signature->call;
    operation->peer = signature->peer;
    operation->tag = signature->tag;
    operation->communicator = signature->object;
    operation->bytes = signature->bytes;
    operation->posted = posted;
    operation->completed = (struct step){0};
    operation->probed_by = is_post && is_probe(joiner, signature->call) ? posted.event + 1 : 0;
    operation->comeback = (struct comeback){0};
}

static void move_to_table(struct joiner *joiner, struct recent_request *recent)
{
    struct open_request *request = table_get(&joiner->open, &recent->posted.event);
    recent->is_open = false;
    if (request) {
        describe(joiner, &request->operation, &recent->signature, recent->signature.kind,
                 recent->posted, recent->untimed);
        request->posted = true;
        settle_if_whole(joiner, request);
    }
}

HOT void follow_absences(struct joiner *joiner, const struct event *event, unsigned kind)
{
    const struct signature *signature = event->signature;
    if (kind == EVENT_CALL || !kind_is_call(kind) || kind_is_sync(kind) ||
        signature->flags & FLAG_PART || (kind == EVENT_POLL && !(signature->flags & FLAG_POLLING)))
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

HOT void post(struct joiner *joiner, const struct event *event, enum event_kind kind)
{
    follow_absences(joiner, event, kind);
    if (!(event->signature->flags & FLAG_REQUEST)) {
        struct operation operation;
        describe(joiner, &operation, event->signature, kind, step_of(event), event->untimed);
        operation.completed = operation.posted;
        emit_quickly(joiner, &operation);
        return;
    }
    struct recent_request *recent = &joiner->recent[event->id % RECENT_REQUESTS];
    if (UNLIKELY(recent->is_open))
        move_to_table(joiner, recent);
    recent->signature = *event->signature;
    recent->posted = step_of(event);
    recent->is_open = true;
    recent->untimed = event->untimed;
    if (UNLIKELY(joiner->open.entries.count) && table_find(&joiner->open, &recent->posted.event))
        move_to_table(joiner, recent);
}

HOT void end_request(struct open_request *request, const struct event *event, unsigned kind)
{
    const struct signature *signature = event->signature;
    request->ended = true;
    request->end_untimed = event->untimed;
    request->released = kind == EVENT_RELEASE;
    request->cancelled = signature->flags & FLAG_CANCELLED;
    request->matched_peer = signature->peer;
    request->matched_tag = signature->tag;
    request->matched_bytes = signature->bytes;
    request->completed = step_of(event);
}

static void follow_up_in_table(struct joiner *joiner, struct event event)
{
    const uint64_t id = request_of(event.signature, event.id);
    struct recent_request *recent = &joiner->recent[id % RECENT_REQUESTS];
    if (recent->is_open)
        move_to_table(joiner, recent);
    struct open_request *request = table_get(&joiner->open, &id);
    if (request && event.signature->kind == EVENT_CANCEL) {
        request->cancel_asked = true;
    } else if (request) {
        end_request(request, &event, event.signature->kind);
        settle_if_whole(joiner, request);
    }
}

HOT void complete_recent(struct joiner *joiner, struct recent_request *recent,
                         const struct event *event, enum event_kind kind)
{
    struct open_request request;
    recent->is_open = request.cancel_asked = false;
    describe(joiner, &request.operation, &recent->signature, kind, recent->posted, recent->untimed);
    end_request(&request, event, EVENT_COMPLETE);
    settle(joiner, &request);
}

HOT void follow_completion(struct joiner *joiner, const struct event *event)
{
    const uint64_t id = request_of(event->signature, event->id);
    struct recent_request *recent = &joiner->recent[id % RECENT_REQUESTS];
    const unsigned kind =
        recent->is_open && recent->posted.event == id ? recent->signature.kind : EVENT_CALL;
    follow_absences(joiner, event, EVENT_COMPLETE);
    if (kind == EVENT_POST)
        complete_recent(joiner, recent, event, EVENT_POST);
    else if (kind == EVENT_SEND)
        complete_recent(joiner, recent, event, EVENT_SEND);
    else
        follow_up_in_table(joiner, *event);
}

static void note_probe(struct joiner *joiner, const struct signature *found, struct step step)
{
    struct probe *probe =
        table_get(&joiner->probes,
                  &(struct probe){found->object, (uint64_t)found->peer, (uint64_t)found->tag});
    if (probe && !probe->step.exit_ticks)
        probe->step = step;
}

static void end_skipped_request(struct joiner *joiner, const struct event *skip,
                                const struct tally *end)
{
    const struct signature signature = {.object = end->request,
                                        .peer = (int32_t)end->peer,
                                        .tag = (int32_t)end->tag,
                                        .kind = (uint16_t)end->kind,
                                        .flags = FLAG_FOREIGN | (end->flags & FLAG_CANCELLED)};
    struct event event = *skip;
    event.signature = &signature;
    event.untimed = true;
    follow_up_in_table(joiner, event);
}

/* Whether a receive that a skip leaves open comes after all that it counts on the same channel. */
static bool has_known_place(const struct event *skip, const struct tally *open)
{
    if (open->kind != EVENT_RECEIVE || skip->signature->flags & FLAG_PART)
        return false;
    TALLY_EACH (other, skip)
        if (other.kind == EVENT_RECEIVE && !other.request && other.object == open->object &&
            other.last_ticks >= open->last_ticks &&
            (other.peer == open->peer || other.peer == PEER_ANY || open->peer == PEER_ANY) &&
            (other.tag % TAG_BUCKETS == open->tag % TAG_BUCKETS || other.tag == TAG_ANY ||
             open->tag == TAG_ANY))
            return false;
    return true;
}

static void add_skipped(struct joiner *joiner, const struct event *skip, const struct tally *tally)
{
    const bool is_cancelling = tally->flags & FLAG_CANCELLED;
    struct operation operation = {(enum event_kind)tally->kind,
                                  OPERATION_UNTIMED | OPERATION_SKIPPED |
                                      (rank_has_gaps(joiner->rank) ? OPERATION_MAY_BE_PAUSED : 0U),
                                  (uint16_t)tally->call,
                                  (int32_t)tally->peer,
                                  (int32_t)tally->tag,
                                  tally->object,
                                  tally->bytes,
                                  step_of(skip),
                                  .skipped = tally->count};
    struct open_request *request =
        tally->flags & FLAG_REQUEST ? table_get(&joiner->open, &tally->request) : NULL;
    if (tally->flags & FLAG_REQUEST)
        operation.posted.enter_ticks = operation.posted.exit_ticks = tally->last_ticks;
    if (request && has_known_place(skip, tally)) {
        operation.flags = OPERATION_UNTIMED;
        operation.skipped = 0;
    }
    if (request) {
        request->operation = operation;
        request->posted = true;
        request->cancel_asked |= is_cancelling;
        settle_if_whole(joiner, request);
        return;
    }
    if (is_cancelling || operation.peer == PEER_ANY || operation.tag == TAG_ANY)
        operation.flags |= OPERATION_UNKNOWN;
    emit(joiner, &operation);
}

/* What the thread did in a skip may have taken any probed message, or moved any data. */
static void follow_skip(struct joiner *joiner, struct event skip)
{
    table_free(&joiner->probes);
    release_buffered(joiner, (struct step){0});
    joiner->thread = event_thread(skip.id);
    joiner->comeback_count = 0;
    joiner->left_ticks = skip.exit_ticks;
    TALLY_EACH (tally, &skip) {
        const uint64_t kind = tally.kind;
        if (kind == EVENT_COMPLETE || kind == EVENT_RELEASE)
            end_skipped_request(joiner, &skip, &tally);
        else if (tally.count &&
                 (kind == EVENT_SEND || kind == EVENT_RECEIVE || kind == EVENT_COLLECTIVE))
            add_skipped(joiner, &skip, &tally);
    }
}

/* Each frequent kind gets code of its own, in which the kind is known. */
HOT void visit(void *context, const struct event *event)
{
    struct joiner *joiner = context;
    const unsigned kind = event->signature->kind;
    if (kind == EVENT_SEND) {
        post(joiner, event, EVENT_SEND);
    } else if (kind == EVENT_RECEIVE) {
        post(joiner, event, EVENT_RECEIVE);
    } else if (kind == EVENT_COMPLETE) {
        follow_completion(joiner, event);
    } else if (kind == EVENT_POST) {
        post(joiner, event, EVENT_POST);
    } else if (kind == EVENT_COLLECTIVE) {
        post(joiner, event, EVENT_COLLECTIVE);
    } else {
        follow_absences(joiner, event, kind);
        if (kind_refers_to_request(kind))
            follow_up_in_table(joiner, *event);
        else if (kind == EVENT_PROBE)
            note_probe(joiner, event->signature, step_of(event));
        else if (kind == EVENT_DRAIN)
            release_buffered(joiner, step_of(event));
        else if (kind == EVENT_SKIP)
            follow_skip(joiner, *event);
        else if (event->signature->flags & FLAG_POLLING)
            joiner->flags |= OPERATION_POLLED;
    }
}

HOT bool is_blocking_message(const struct signature *signature)
{
    return (signature->kind == EVENT_SEND || signature->kind == EVENT_RECEIVE) &&
           !(signature->flags & ~(uint32_t)FLAG_WILDCARD);
}

/* As visit, for as long as the rows after this one are blocking messages with nothing odd about
 * them. Returns the last that it took. */
static const struct row *join_blocking_messages(struct joiner *joiner, const struct chunk *chunk,
                                                const struct row *row)
{
    struct matcher *const matcher = joiner->matcher;
    const struct row *const last = chunk->rows + chunk->row_count - 1;
    const uint32_t rank = joiner->rank->number;
    const uint32_t flags = joiner->flags | joiner->communicator_flags;
    uint64_t event = chunk->first_event + (uint64_t)(row - chunk->rows);
    uint64_t left_ticks = joiner->left_ticks;
    for (; row < last; row++) {
        const struct signature *signature = &chunk->signatures[row_signature(row[1])];
        const struct step step = {row[1].enter_ticks, ++event,
                                  row[1].enter_ticks + row_ticks(row[1])};
        if (UNLIKELY(!is_blocking_message(signature) ||
                     (uint32_t)signature->peer >= joiner->plain_peers ||
                     signature->object != joiner->communicator ||
                     step.enter_ticks >= left_ticks + joiner->absence_ticks))
            break;
        left_ticks = step.exit_ticks;
        matcher_add_plain(matcher, rank,
                          &(struct operation){signature->kind, flags, signature->call,
                                              signature->peer, signature->tag, signature->object,
                                              signature->bytes, step, step});
    }
    joiner->left_ticks = left_ticks;
    return row;
}

static void visit_slowly(void *context, const struct event *event)
{
    visit(context, event);
}

/* Only a skip has values that matter. */
static void visit_chunk(void *context, const struct chunk *chunk, struct event *latest)
{
    struct joiner *joiner = context;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        if (chunk->signatures[i].kind == EVENT_SKIP) {
            walk_chunk(chunk, latest, visit_slowly, joiner);
            return;
        }
    }
    struct event event = *latest;
    event.untimed = false;
    event.id = chunk->first_event;
    for (const struct row *row = chunk->rows, *end = row + chunk->row_count; row < end;
         row++, event.id++) {
        event_from_row(&event, chunk, *row);
        const bool may_begin_series = is_blocking_message(event.signature);
        visit(joiner, &event);
        if (may_begin_series && row + 1 < end &&
            is_blocking_message(&chunk->signatures[row_signature(row[1])]) &&
            !joiner->probes.entries.count) {
            row = join_blocking_messages(joiner, chunk, row);
            event.id = chunk->first_event + (uint64_t)(row - chunk->rows);
            event_from_row(&event, chunk, *row);
        }
    }
    *latest = event;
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
        .matcher = visitor->matcher,
        .plain_peers =
            visitor->matcher && !visitor->matcher->worker->thinning.folds_tags ? run->ranks : 0,
        .open = TABLE_OF(struct open_request, 1),
        .probes = TABLE_OF(struct probe, 3),
        .buffered = TABLE_OF(struct buffered, 3),
        .flags = flags_of_rank(rank),
        .absence_ticks = (uint64_t)((double)MIN_ABSENCE_NS / rank->ns_per_tick),
    };
    if (visitor->carried && visitor->carried->key_words)
        joiner.open = *visitor->carried;
    struct table still_open = TABLE_OF(struct open_request, 1);
    if (rank_walk_events(run, rank,
                         &(struct walker){visit, go_on, &joiner, .with_untimed = true,
                                          .visit_chunk = visit_chunk})) {
        for (size_t i = 0; i < RECENT_REQUESTS; i++)
            if (joiner.recent[i].is_open)
                move_to_table(&joiner, &joiner.recent[i]);
        TABLE_EACH (struct open_request, request, &joiner.open) {
            if (request->posted && visitor->carried && request->operation.kind == EVENT_RECEIVE)
                table_put(&still_open, request);
            else if (request->posted)
                settle_slowly(&joiner, request);
        }
    }
    release_buffered(&joiner, (struct step){0});
    if (visitor->carried)
        *visitor->carried = still_open;
    table_free(&joiner.open);
    table_free(&joiner.probes);
}
