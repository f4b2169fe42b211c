#include "support/simulator.h"

#include <stdlib.h>

#include "support/team_story.h"
#include "support/testing.h"

#define SAMPLE_PERIOD_NS NS_PER_MS
#define FIRST_CALL_ID 100
#define IDLING (EXTRA_FUNCTION + 1) /* Stands for the code that pauses or sleeps between polls. */

/* Whether the call may also be held up by a rank that it does not await. If that one entered while
 * the call went on, no trace could tell whether it was. Such calls are free, so that every wait has
 * one right end. For a halo's MPI_Isend, that rank is the partner in its MPI_Waitall. */
static bool is_free(const struct move *move, uint64_t ready_ns)
{
    if (move->verb >= DO_BCAST && move->verb <= DO_GATHER)
        return !ready_ns;
    return move->is_optional || move->verb == DO_ISEND || move->verb == DO_SENDRECV ||
           move->awaited == DO_IBCAST;
}

static uint64_t cost_ns(const struct plan *plan, enum change change, struct turn turn,
                        const struct move *move, uint64_t ready_ns)
{
    if (!verb_works(move->verb))
        return is_free(move, ready_ns) ? 0 : CALL_NS;
    uint64_t ns = 0;
    for (int function = 0; function <= EXTRA_FUNCTION; function++)
        ns += plan_work_ns(plan, change, turn, function);
    return ns;
}

/* Takes the rank as far as the others let it. Returns whether it has ended its turn. */
static bool advance(const struct plan *plan, enum change change, struct turn turn,
                    struct timing *timings, uint64_t *now_ns)
{
    const struct move *script = plan_role(plan, turn.step, turn.rank).script;
    struct timing *timing = &timings[timing_index(plan, turn)];
    for (int move = 0; script[move].verb; move++) {
        if (timing->exit_ns[move])
            continue;
        timing->enter_ns[move] = *now_ns;
        const uint64_t ready_ns =
            script[move].is_optional ? 0 : plan_ready_ns(plan, timings, turn, move);
        if (ready_ns == UINT64_MAX)
            return false;
        *now_ns = timing->exit_ns[move] =
            MAX(*now_ns, ready_ns) + cost_ns(plan, change, turn, &script[move], ready_ns);
    }
    return true;
}

struct timing *simulate(const struct plan *plan, enum change change)
{
    struct timing *timings =
        calloc((size_t)timing_index(plan, (struct turn){.rank = plan->ranks}), sizeof *timings);
    uint64_t now_ns[MAX_PLANTED_RANKS];
    for (int rank = 0; rank < plan->ranks; rank++)
        now_ns[rank] = START_TICKS;
    for (int i = 0; i < plan->laps * plan->step_count; i++) {
        for (int ended = 0; ended < plan->ranks;) {
            ended = 0;
            for (struct turn turn = {i / plan->step_count, i % plan->step_count};
                 turn.rank < plan->ranks; turn.rank++)
                ended += advance(plan, change, turn, timings, &now_ns[turn.rank]);
        }
    }
    return timings;
}

enum peer {
    NO_PEER,
    TO_NEXT,
    FROM_PREVIOUS,
    FROM_ANY,
    AT_LEADER,
};

/* What the wrappers make of each verb. That of a loop is its last poll. */
static const struct call {
    const char *name;
    enum call_class class;
    enum event_kind kind;
    enum peer peer;
    uint32_t flags;
    enum event_kind part; /* Of a second event, if there is one. */
} calls[VERBS] = {
    [DO_WORK_AND_TEST] = {"MPI_Test", CLASS_COMPLETION, EVENT_COMPLETE},
    [DO_SEND] = {"MPI_Send", CLASS_SEND, EVENT_SEND, TO_NEXT},
    [DO_SSEND] = {"MPI_Ssend", CLASS_SEND, EVENT_SEND, TO_NEXT, FLAG_SYNCHRONOUS},
    [DO_ISEND] = {"MPI_Isend", CLASS_SEND, EVENT_SEND, TO_NEXT, FLAG_REQUEST},
    [DO_ISSEND] = {"MPI_Issend", CLASS_SEND, EVENT_SEND, TO_NEXT, FLAG_REQUEST | FLAG_SYNCHRONOUS},
    [DO_START_SEND] = {"MPI_Start", CLASS_START, EVENT_SEND, TO_NEXT, FLAG_REQUEST},
    [DO_RECV] = {"MPI_Recv", CLASS_RECEIVE, EVENT_RECEIVE, FROM_PREVIOUS},
    [DO_RECV_ANY] = {"MPI_Recv", CLASS_RECEIVE, EVENT_RECEIVE, FROM_PREVIOUS, FLAG_WILDCARD},
    [DO_IRECV] = {"MPI_Irecv", CLASS_RECEIVE, EVENT_POST, FROM_PREVIOUS, FLAG_REQUEST},
    [DO_IRECV_ANY] = {"MPI_Irecv", CLASS_RECEIVE, EVENT_POST, FROM_ANY,
                      FLAG_REQUEST | FLAG_WILDCARD},
    [DO_START_RECV] = {"MPI_Start", CLASS_START, EVENT_POST, FROM_PREVIOUS, FLAG_REQUEST},
    [DO_SENDRECV] = {"MPI_Sendrecv", CLASS_SEND_RECEIVE, EVENT_SEND, TO_NEXT,
                     .part = EVENT_RECEIVE},
    [DO_PROBE] = {"MPI_Probe", CLASS_PROBE, EVENT_PROBE, FROM_PREVIOUS},
    [DO_MPROBE] = {"MPI_Mprobe", CLASS_PROBE, EVENT_POST, FROM_PREVIOUS, FLAG_REQUEST},
    [DO_MRECV] = {"MPI_Mrecv", CLASS_RECEIVE, EVENT_COMPLETE},
    [DO_WAITALL] = {"MPI_Waitall", CLASS_COMPLETION, EVENT_COMPLETE},
    [DO_SPIN_ON_TEST] = {"MPI_Test", CLASS_COMPLETION, EVENT_COMPLETE},
    [DO_PAUSE_AND_TEST] = {"MPI_Test", CLASS_COMPLETION, EVENT_COMPLETE},
    [DO_SLEEP_AND_TEST] = {"MPI_Test", CLASS_COMPLETION, EVENT_COMPLETE},
    [DO_SPIN_ON_IPROBE] = {"MPI_Iprobe", CLASS_PROBE, EVENT_PROBE, FROM_PREVIOUS},
    [DO_BARRIER] = {"MPI_Barrier", CLASS_BARRIER, EVENT_COLLECTIVE},
    [DO_ALLREDUCE] = {"MPI_Allreduce", CLASS_ALL_TO_ALL, EVENT_COLLECTIVE},
    [DO_ALLGATHER] = {"MPI_Allgather", CLASS_ALL_TO_ALL, EVENT_COLLECTIVE},
    [DO_ALLTOALL] = {"MPI_Alltoall", CLASS_ALL_TO_ALL, EVENT_COLLECTIVE},
    [DO_BCAST] = {"MPI_Bcast", CLASS_ONE_TO_ALL, EVENT_COLLECTIVE, AT_LEADER},
    [DO_SCATTER] = {"MPI_Scatter", CLASS_ONE_TO_ALL, EVENT_COLLECTIVE, AT_LEADER},
    [DO_REDUCE] = {"MPI_Reduce", CLASS_ALL_TO_ONE, EVENT_COLLECTIVE, AT_LEADER},
    [DO_GATHER] = {"MPI_Gather", CLASS_ALL_TO_ONE, EVENT_COLLECTIVE, AT_LEADER},
    [DO_SCAN] = {"MPI_Scan", CLASS_PREFIX, EVENT_COLLECTIVE},
    [DO_IBARRIER] = {"MPI_Ibarrier", CLASS_BARRIER, EVENT_COLLECTIVE, NO_PEER, FLAG_REQUEST},
    [DO_IALLREDUCE] = {"MPI_Iallreduce", CLASS_ALL_TO_ALL, EVENT_COLLECTIVE, NO_PEER, FLAG_REQUEST},
    [DO_IBCAST] = {"MPI_Ibcast", CLASS_ONE_TO_ALL, EVENT_COLLECTIVE, AT_LEADER, FLAG_REQUEST},
    [DO_NEIGHBOR_ALLTOALL] = {"MPI_Neighbor_alltoall", CLASS_NEIGHBOURS, EVENT_COLLECTIVE},
    [DO_PUT] = {"MPI_Put", CLASS_ONE_SIDED, EVENT_PUT, TO_NEXT},
    [DO_FENCE] = {"MPI_Win_fence", CLASS_WINDOW_SYNC, EVENT_COLLECTIVE},
    [DO_WIN_POST] = {"MPI_Win_post", CLASS_WINDOW_SYNC, EVENT_EPOCH_OPEN, NO_PEER, FLAG_EXPOSURE,
                     EVENT_EPOCH_OPEN},
    [DO_WIN_START] = {"MPI_Win_start", CLASS_WINDOW_SYNC, EVENT_EPOCH_OPEN,
                      .part = EVENT_EPOCH_OPEN},
    [DO_WIN_COMPLETE] = {"MPI_Win_complete", CLASS_WINDOW_SYNC, EVENT_EPOCH_CLOSE},
    [DO_WIN_WAIT] = {"MPI_Win_wait", CLASS_WINDOW_SYNC, EVENT_EPOCH_CLOSE, NO_PEER, FLAG_EXPOSURE},
    [DO_LOCK] = {"MPI_Win_lock", CLASS_WINDOW_SYNC, EVENT_EPOCH_OPEN, AT_LEADER, FLAG_EXCLUSIVE},
    [DO_UNLOCK] = {"MPI_Win_unlock", CLASS_WINDOW_SYNC, EVENT_EPOCH_CLOSE, AT_LEADER},
    [DO_WRITE_AT_ALL] = {"MPI_File_write_at_all", CLASS_FILE, EVENT_WRITE,
                         .part = EVENT_COLLECTIVE},
    [DO_SET_VIEW] = {"MPI_File_set_view", CLASS_FILE, EVENT_COLLECTIVE},
    [DO_SET_SIZE] = {"MPI_File_set_size", CLASS_FILE, EVENT_COLLECTIVE},
};

/* One rank's stream, as it is being written. */
struct writer {
    const struct plan *plan;
    const struct timing *timings;
    struct built_thread *thread;
    struct turn turn;
    struct role role;
    struct {
        uint64_t event;
        struct signature signature;
    } requests[2];
    size_t request_count;
    struct built_team team;
};

static uint64_t function_address(int function)
{
    return code_address_of(MODULE_SCRIPT, 1 + (uint64_t)function);
}

/* That of its critical section is the next. */
static uint64_t loop_site(int step)
{
    return code_address_of(MODULE_SCRIPT, 100 + 2 * (uint64_t)step);
}

static uint64_t communicator_of(const struct writer *writer)
{
    const struct step_plan *step = &writer->plan->steps[writer->turn.step];
    if (step->grouping == GROUP_WORLD && !(step->pattern->flags & (ON_RING | ON_WINDOW | ON_FILE)))
        return COMMUNICATOR_WORLD;
    return 100 + 2 * (uint64_t)writer->turn.step + (uint64_t)writer->role.colour;
}

static void define_communicator(const struct writer *writer)
{
    const struct role *role = &writer->role;
    const unsigned flags = writer->plan->steps[writer->turn.step].pattern->flags;
    struct communicator_record record = {communicator_of(writer), COMMUNICATOR_WORLD,
                                         .rank = (uint64_t)role->place,
                                         .members = (uint64_t)role->size};
    record.flags = (flags & ON_WINDOW ? COMMUNICATOR_CHANNEL | COMMUNICATOR_WINDOW : 0U) |
                   (flags & ON_FILE ? COMMUNICATOR_CHANNEL | COMMUNICATOR_FILE : 0U);
    if (record.identity != COMMUNICATOR_WORLD)
        put_record(writer->thread->rank, &communicator_layout, &record);
    for (int place = 0; flags & ON_RING && place < role->size; place++)
        if (place == role->previous || place == role->next)
            put_record(writer->thread->rank, &neighbour_layout,
                       &(struct neighbour_record){record.identity, (uint64_t)role->ranks[place]});
}

/* Verbs that make the same call share its id. */
static uint16_t call_id(enum verb verb)
{
    enum verb first = DO_WORK_AND_TEST;
    while (strcmp(calls[first].name, calls[verb].name) != 0)
        first++;
    return (uint16_t)(FIRST_CALL_ID + first);
}

static void define_names(struct built_rank *rank)
{
    for (enum verb verb = DO_WORK_AND_TEST; verb < VERBS; verb++)
        put_record(rank, &call_layout,
                   &(struct call_record){call_id(verb), calls[verb].class, calls[verb].name});
    for (int function = 0; function <= EXTRA_FUNCTION; function++)
        put_record(rank, &script_layout,
                   &(struct script_record){function_address(function), 0, 1,
                                           function_name(function), "planted.c"});
    for (uint64_t i = 0; i < UINT64_C(2) * MAX_STEPS; i++)
        put_record(rank, &script_layout,
                   &(struct script_record){loop_site(0) + i, 10 + i, 2, "work", "planted.c"});
    put_record(rank, &script_layout,
               &(struct script_record){function_address(IDLING), 0, 1, "[sleep]", ""});
}

/* `poll_site` is that of the polls that go on meanwhile, or zero. */
static void put_function(const struct writer *writer, uint32_t thread, int function,
                         uint64_t poll_site, uint64_t from_ns, uint64_t ns)
{
    put_samples(writer->thread->rank,
                (struct sample){thread, .poll_site = poll_site, .depth = 1,
                                .frames = {function_address(function)}},
                from_ns, ns);
}

static struct signature signature_of(const struct writer *writer, int move)
{
    const struct role *role = &writer->role;
    const enum verb verb = role->script[move].verb;
    const struct call *call = &calls[verb];
    const int32_t peers[] = {PEER_NONE, role->ranks[role->next], role->ranks[role->previous],
                             PEER_ANY, role->ranks[role->leader]};
    return (struct signature){
        .site = 0x1000 * (uint64_t)(1 + writer->turn.step) + verb,
        .object = communicator_of(writer),
        .bytes = call->class == CLASS_BARRIER || call->class == CLASS_WINDOW_SYNC
                     ? 0
                     : pattern_bytes(writer->plan->steps[writer->turn.step].pattern),
        .peer = peers[call->peer],
        .tag = call->kind <= EVENT_PROBE ? writer->turn.step : TAG_NONE,
        .call = call_id(verb),
        .kind = (uint16_t)call->kind,
        .flags = call->flags,
    };
}

static struct signature failed_poll(struct signature call)
{
    return (struct signature){call.site, .peer = PEER_NONE, .tag = TAG_NONE,
                              call.call, EVENT_POLL,        FLAG_POLLING};
}

static void put_fold(const struct writer *writer, struct signature call, uint64_t from_ns,
                     uint64_t to_ns, uint64_t lap_ns, uint64_t polling_ns)
{
    const uint64_t polls = 1 + (to_ns - from_ns) / lap_ns;
    const uint64_t values[FOLD_VALUES] = {polls, polling_ns, polling_ns / polls,
                                          polling_ns / polls};
    put_event_with(writer->thread, failed_poll(call), from_ns, to_ns, values, FOLD_VALUES);
}

/* The polls of a loop that sleeps are too far apart to be folded, and it uses little CPU time. */
static void put_polls(const struct writer *writer, enum verb verb, struct signature call,
                      uint64_t from_ns, uint64_t to_ns)
{
    const uint64_t ns = to_ns - from_ns;
    if (!ns)
        return;
    if (verb == DO_SLEEP_AND_TEST) {
        for (uint64_t poll_ns = from_ns; poll_ns < to_ns; poll_ns += 250 * NS_PER_US)
            put_event(writer->thread, failed_poll(call), poll_ns, MIN(poll_ns + 40, to_ns));
        put_function(writer, 0, IDLING, call.site, from_ns + ns / 2, ns / 50);
    } else if (verb == DO_PAUSE_AND_TEST) {
        put_fold(writer, call, from_ns, to_ns, NS_PER_US, ns / 25);
        put_function(writer, 0, IDLING, call.site, from_ns, ns - ns / 25);
    } else {
        put_fold(writer, call, from_ns, to_ns, 60, ns - ns / 3);
    }
}

static void put_completions(struct writer *writer, struct signature call, uint64_t enter_ns,
                            uint64_t exit_ns)
{
    for (size_t i = 0; i < writer->request_count; i++) {
        const struct signature *posted = &writer->requests[i].signature;
        call.peer =
            posted->peer == PEER_ANY ? writer->role.ranks[writer->role.previous] : posted->peer;
        call.tag = posted->tag;
        call.flags = i ? FLAG_PART : 0;
        put_follow_up(writer->thread, writer->requests[i].event, call, i ? exit_ns : enter_ns,
                      exit_ns);
    }
    if (!writer->request_count)
        put_event(writer->thread,
                  (struct signature){call.site, .peer = PEER_NONE, .tag = TAG_NONE, call.call},
                  enter_ns, exit_ns);
    writer->request_count = 0;
}

/* The threads take the lock in the order in which they come. Moves each one's time to its release.
 */
static void put_critical(struct writer *writer, uint64_t site, uint64_t ns, uint64_t *now_ns)
{
    struct built_team *team = &writer->team;
    struct built_sync acquire = {CALL_OMP_CRITICAL, site, .flags = FLAG_IN_TEAM | FLAG_HOLDING};
    for (uint32_t thread = 0; thread < team->size; thread++) {
        acquire.enter_ticks = now_ns[thread];
        acquire.exit_ticks = MAX(now_ns[thread], acquire.cause_ticks);
        team_call(team, thread, acquire);
        put_function(writer, thread, EXTRA_FUNCTION, 0, acquire.exit_ticks, ns / team->size);
        acquire.cause_ticks = now_ns[thread] = acquire.exit_ticks + ns / team->size;
        acquire.cause_event = team_call(team, thread,
                                        (struct built_sync){CALL_OMP_RELEASE, site, now_ns[thread],
                                                            now_ns[thread], .flags = FLAG_IN_TEAM});
    }
}

static void put_team_work(struct writer *writer, uint64_t from_ns)
{
    const struct plan *plan = writer->plan;
    const struct delay *cause = &plan->cause;
    const uint64_t site = loop_site(writer->turn.step);
    const uint64_t shaped_ns = plan_shaped_ns(plan, UNCHANGED, writer->turn, cause->function);
    uint64_t now_ns[MAX_BUILT_THREADS] = {0};
    if (cause->shape == IN_SERIAL) {
        put_function(writer, 0, cause->function, 0, from_ns, shaped_ns);
        from_ns += shaped_ns;
    }
    team_fork(&writer->team, site, from_ns);
    for (uint32_t thread = 0; thread < writer->team.size; thread++) {
        now_ns[thread] = from_ns;
        for (int function = 0; function <= EXTRA_FUNCTION; function++) {
            const bool has_it = cause->shape == ON_ONE_THREAD && (int)thread == cause->thread;
            const uint64_t ns =
                plan_work_ns(plan, UNCHANGED, writer->turn, function) -
                (has_it ? 0 : plan_shaped_ns(plan, UNCHANGED, writer->turn, function));
            put_function(writer, thread, function, 0, now_ns[thread], ns);
            now_ns[thread] += ns;
        }
    }
    if (shaped_ns && cause->shape == IN_CRITICAL)
        put_critical(writer, site + 1, shaped_ns, now_ns);
    if (shaped_ns && cause->shape == IN_ONE_TASK) {
        const uint32_t thread = (uint32_t)cause->thread;
        team_task(&writer->team, thread, site, now_ns[thread], shaped_ns);
        put_function(writer, thread, cause->function, 0, now_ns[thread], shaped_ns);
        now_ns[thread] += shaped_ns;
    }
    team_barrier(&writer->team, CALL_OMP_JOIN, site, now_ns);
}

/* Tests take no time from the work. They find only a message that was there before it began. */
static void put_work(struct writer *writer, int move, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t poll_site = 0;
    if (writer->role.script[move].verb == DO_WORK_AND_TEST) {
        const struct signature test = signature_of(writer, move);
        if (plan_ready_ns(writer->plan, writer->timings, writer->turn, move + 1) < from_ns) {
            put_completions(writer, test, from_ns, from_ns);
        } else {
            put_fold(writer, test, from_ns, to_ns, 3 * NS_PER_US, 1);
            poll_site = test.site;
        }
    }
    for (int function = 0; function <= EXTRA_FUNCTION; function++) {
        const uint64_t ns = plan_work_ns(writer->plan, UNCHANGED, writer->turn, function);
        put_function(writer, 0, function, poll_site, from_ns, ns);
        from_ns += ns;
    }
    writer->thread->rank->latest_ticks = to_ns;
}

static void put_call(struct writer *writer, int move, uint64_t enter_ns, uint64_t exit_ns)
{
    const enum verb verb = writer->role.script[move].verb;
    struct signature signature = signature_of(writer, move);
    if (verb >= DO_SPIN_ON_TEST && verb <= DO_SPIN_ON_IPROBE) {
        put_polls(writer, verb, signature, enter_ns, exit_ns - CALL_NS);
        enter_ns = exit_ns - CALL_NS;
    }
    if (signature.kind == EVENT_COMPLETE) {
        put_completions(writer, signature, enter_ns, exit_ns);
        return;
    }
    const uint64_t event = put_event(writer->thread, signature, enter_ns, exit_ns);
    if (signature.flags & FLAG_REQUEST) {
        writer->requests[writer->request_count].event = event;
        writer->requests[writer->request_count++].signature = signature;
    }
    if (calls[verb].part) {
        signature.kind = (uint16_t)calls[verb].part;
        signature.peer = calls[verb].part == EVENT_COLLECTIVE
                             ? PEER_NONE
                             : writer->role.ranks[writer->role.previous];
        signature.flags |= FLAG_PART;
        put_event(writer->thread, signature, exit_ns, exit_ns);
    }
}

static void put_turn(struct writer *writer, const struct timing *timing)
{
    writer->role = plan_role(writer->plan, writer->turn.step, writer->turn.rank);
    if (!writer->turn.lap)
        define_communicator(writer);
    for (int move = 0; writer->role.script[move].verb; move++) {
        if (verb_works(writer->role.script[move].verb) && writer->team.size > 1)
            put_team_work(writer, timing->enter_ns[move]);
        else if (verb_works(writer->role.script[move].verb))
            put_work(writer, move, timing->enter_ns[move], timing->exit_ns[move]);
        else
            put_call(writer, move, timing->enter_ns[move], timing->exit_ns[move]);
    }
}

struct built_run *simulated_run(const struct plan *plan, const struct timing *timings)
{
    struct built_run *built = built_create((uint32_t)plan->ranks);
    for (int number = 0; number < plan->ranks; number++) {
        struct built_rank *rank = &built->ranks[number];
        struct writer writer = {plan, timings, rank->threads};
        rank->process.sample_period_ns = SAMPLE_PERIOD_NS;
        define_names(rank);
        writer.team = team_begin(rank, (uint32_t)plan->threads);
        put_sample(rank, &(struct sample){.kind = SAMPLE_START, .ticks = START_TICKS});
        for (int i = 0; i < plan->laps * plan->step_count; i++) {
            writer.turn = (struct turn){i / plan->step_count, i % plan->step_count, number};
            put_turn(&writer, &timings[timing_index(plan, writer.turn)]);
        }
        team_end(&writer.team);
        put_sample(rank, &(struct sample){.kind = SAMPLE_STOP, .ticks = rank->latest_ticks});
    }
    built_finalize(built, 0);
    return built;
}

int64_t simulated_ns(const struct plan *plan, enum change change)
{
    struct timing *timings = simulate(plan, change);
    const uint64_t end_ns = plan_end_ns(plan, timings, NOBODY);
    free(timings);
    return (int64_t)(end_ns - START_TICKS);
}
