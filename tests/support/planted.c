#include "planted.h"

#include <stdio.h>

#define WORK                                                                                       \
    {                                                                                              \
        DO_WORK                                                                                    \
    }
#define COLLECTIVE(verb, whom)                                                                     \
    {                                                                                              \
        WORK,                                                                                      \
        {                                                                                          \
            verb, verb, whom                                                                       \
        }                                                                                          \
    }
#define UNHINDERED(verb)                                                                           \
    {                                                                                              \
        WORK,                                                                                      \
        {                                                                                          \
            verb                                                                                   \
        }                                                                                          \
    }
#define POLLED(loop)                                                                               \
    UNHINDERED(DO_SEND),                                                                           \
    {                                                                                              \
        WORK, {DO_IRECV},                                                                          \
        {                                                                                          \
            loop, DO_SEND                                                                          \
        }                                                                                          \
    }
#define HALO                                                                                       \
    {                                                                                              \
        {DO_IRECV}, WORK, {DO_ISEND},                                                              \
        {                                                                                          \
            DO_WAITALL, DO_ISEND                                                                   \
        }                                                                                          \
    }

/* The first two hold up all ranks, and may end a lap. */
static const struct pattern patterns[] = {
    {"barrier", 0, COLLECTIVE(DO_BARRIER, OF_ALL)},
    {"allreduce", 0, COLLECTIVE(DO_ALLREDUCE, OF_ALL)},
    {"allgather", 0, COLLECTIVE(DO_ALLGATHER, OF_ALL)},
    {"alltoall", IS_LARGE, COLLECTIVE(DO_ALLTOALL, OF_ALL)},
    {"bcast", 0, COLLECTIVE(DO_BCAST, OF_LEADER)},
    {"scatter", 0, COLLECTIVE(DO_SCATTER, OF_LEADER)},
    {"reduce", 0, COLLECTIVE(DO_REDUCE, OF_ALL), UNHINDERED(DO_REDUCE)},
    {"gather", 0, COLLECTIVE(DO_GATHER, OF_ALL), UNHINDERED(DO_GATHER)},
    {"scan", 0, COLLECTIVE(DO_SCAN, OF_LOWER)},
    {"ibarrier", 0, {WORK, {DO_IBARRIER}, {DO_WAITALL, DO_IBARRIER, OF_ALL}}},
    {"iallreduce", 0, {WORK, {DO_IALLREDUCE}, {DO_WAITALL, DO_IALLREDUCE, OF_ALL}}},
    {"polled_iallreduce", 0, {WORK, {DO_IALLREDUCE}, {DO_SPIN_ON_TEST, DO_IALLREDUCE, OF_ALL}}},
    {"ibcast", 0, {WORK, {DO_IBCAST}, {DO_WAITALL, DO_IBCAST, OF_LEADER}}},
    {"neighbours", ON_RING, COLLECTIVE(DO_NEIGHBOR_ALLTOALL, OF_NEIGHBOURS)},

    {"send", IN_PAIRS, UNHINDERED(DO_SEND), {WORK, {DO_RECV, DO_SEND}}},
    {"large_send", IN_PAIRS | IS_LARGE, {WORK, {DO_SEND, DO_RECV}}, {WORK, {DO_RECV, DO_SEND}}},
    {"ssend", IN_PAIRS, {WORK, {DO_SSEND, DO_RECV}}, {WORK, {DO_RECV, DO_SSEND}}},
    {"wildcard", IN_PAIRS, UNHINDERED(DO_SEND), {WORK, {DO_RECV_ANY, DO_SEND}}},
    {"probe", IN_PAIRS, UNHINDERED(DO_SEND), {WORK, {DO_PROBE, DO_SEND}, {DO_RECV}}},
    {"mprobe", IN_PAIRS, UNHINDERED(DO_SEND), {WORK, {DO_MPROBE, DO_SEND}, {DO_MRECV}}},
    {"issend",
     IN_PAIRS,
     {WORK, {DO_ISSEND}, {DO_WAITALL, DO_IRECV_ANY}},
     {WORK, {DO_IRECV_ANY}, {DO_WAITALL, DO_ISSEND}}},
    {"persistent",
     IN_PAIRS,
     {WORK, {DO_START_SEND}, {DO_WAITALL, DO_WAITALL, .is_optional = true}},
     {{DO_START_RECV}, WORK, {DO_WAITALL, DO_START_SEND}}},
    {"halo", IN_PAIRS, HALO},
    {"large_halo", IN_PAIRS | IS_LARGE, HALO},
    {"shift", 0, COLLECTIVE(DO_SENDRECV, OF_PREVIOUS)},
    {"chain", 0, {WORK, {DO_SEND}, {DO_RECV, DO_SEND}}, {WORK, {DO_RECV, DO_SEND}, {DO_SEND}}},

    {"spin", IN_PAIRS, POLLED(DO_SPIN_ON_TEST)},
    {"paused_spin", IN_PAIRS, POLLED(DO_PAUSE_AND_TEST)},
    {"sleepy_spin", IN_PAIRS, POLLED(DO_SLEEP_AND_TEST)},
    {"overlap",
     IN_PAIRS,
     UNHINDERED(DO_SEND),
     {{DO_IRECV}, {DO_WORK_AND_TEST}, {DO_WAITALL, DO_SEND}}},
    {"iprobe", IN_PAIRS, UNHINDERED(DO_SEND), {WORK, {DO_SPIN_ON_IPROBE, DO_SEND}, {DO_RECV}}},

    {"fence", ON_WINDOW, {WORK, {DO_PUT}, {DO_FENCE, DO_FENCE, OF_ALL}}},
    {"post_start",
     IN_PAIRS | ON_WINDOW,
     {WORK, {DO_WIN_START, DO_WIN_POST}, {DO_PUT}, {DO_WIN_COMPLETE, DO_WIN_POST}},
     {WORK, {DO_WIN_POST}, {DO_WIN_WAIT, DO_WIN_COMPLETE}}},
    /* The leader works while it holds the lock. The messages keep the two in order. */
    {"lock",
     IN_PAIRS | ON_WINDOW,
     {{DO_LOCK}, {DO_SEND}, WORK, {DO_UNLOCK}, {DO_RECV, DO_SEND}},
     {{DO_RECV, DO_SEND}, WORK, {DO_LOCK, DO_UNLOCK}, {DO_UNLOCK, DO_UNLOCK}, {DO_SEND}}},

    {"write_at_all", ON_FILE, COLLECTIVE(DO_WRITE_AT_ALL, OF_ALL)},
    {"set_view", ON_FILE, COLLECTIVE(DO_SET_VIEW, OF_ALL)},
    {"set_size", ON_FILE, COLLECTIVE(DO_SET_SIZE, OF_ALL)},
};

#define PATTERNS (int)(sizeof patterns / sizeof *patterns)

/* Work comes in multiples of this, so that it can be halved and shared out without a remainder. */
#define GRAIN_NS UINT64_C(840)

/* A number from `low` to `high`, by SplitMix64. */
static int draw(uint64_t *state, int low, int high)
{
    uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return low + (int)((word ^ word >> 31) % (uint64_t)(high - low + 1));
}

static uint64_t percent_of(uint64_t ns, int percent)
{
    return ns * (uint64_t)percent / 100 / GRAIN_NS * GRAIN_NS;
}

/* The cause lies in the step whose pattern the seed picks in turn, so that all get their share. */
struct plan plan_create(uint64_t seed, int ranks, uint64_t work_ns)
{
    uint64_t state = seed;
    struct plan plan = {seed, ranks, .laps = (int[]){4, 8, 16, 48}[draw(&state, 0, 3)],
                        .threads = 1};
    const uint64_t lap_ns = work_ns / (uint64_t)plan.laps;
    const int working = draw(&state, 1, MAX_STEPS - 1);
    const int chosen = draw(&state, 0, working - 1);
    for (; plan.step_count < working; plan.step_count++) {
        struct step_plan *step = &plan.steps[plan.step_count];
        step->pattern = &patterns[plan.step_count == chosen ? (int)(seed % PATTERNS)
                                                            : draw(&state, 0, PATTERNS - 1)];
        step->grouping = draw(&state, GROUP_WORLD, ranks < 4 ? GROUP_REVERSED : GROUP_BY_PARITY);
        step->leader = draw(&state, 0, ranks - 1);
        step->work_ns = percent_of(lap_ns / (uint64_t)working, draw(&state, 70, 130));
    }
    const bool laps_end_together = draw(&state, 0, 2);
    if (laps_end_together)
        plan.steps[plan.step_count++].pattern = &patterns[draw(&state, 0, 1)];
    plan.jitters = draw(&state, 0, 1);
    if (!draw(&state, 0, 3))
        return plan;

    struct delay *cause = &plan.cause;
    *cause = (struct delay){percent_of(lap_ns, draw(&state, 60, 140)), chosen};
    cause->function = draw(&state, 0, 2) ? chosen : EXTRA_FUNCTION;
    cause->rank = draw(&state, 0, ranks - 1);
    cause->moves_on = laps_end_together && !draw(&state, 0, 4);
    if (working > 1 && draw(&state, 0, 1)) {
        struct delay *decoy = &plan.decoy;
        decoy->ns = percent_of(cause->ns, draw(&state, 5, 20));
        decoy->step = decoy->function = (chosen + draw(&state, 1, working - 1)) % working;
        decoy->rank = (cause->rank + draw(&state, 1, ranks - 1)) % ranks;
    }
    return plan;
}

/* The cause takes at most the same share of the run as before. */
static void plan_lengthen(struct plan *plan, int laps, enum course course)
{
    struct delay *cause = &plan->cause;
    plan->laps = laps;
    if (course == IN_LATER_PART) {
        plan->decoy.lap_count = cause->first_lap = laps * 2 / 5;
    } else if (course == PERIODICALLY) {
        cause->every = 256;
        cause->ns *= 64;
    } else if (course == ONCE) {
        cause->first_lap = laps / 3;
        cause->lap_count = 1;
        cause->ns *= (uint64_t)laps / 4;
    }
    if (course >= PERIODICALLY) {
        cause->moves_on = false;
        plan->decoy.ns = percent_of(plan->decoy.ns, 25);
    }
}

/* Work that tests a request cannot be a parallel loop. Neither can one rank be late for itself. */
struct plan plan_create_hybrid(uint64_t seed, int ranks, int threads, uint64_t work_ns)
{
    uint64_t state = ~seed;
    struct plan plan = plan_create(seed, ranks > 1 ? ranks : 2, work_ns);
    struct delay *cause = &plan.cause;
    plan.ranks = ranks;
    plan.threads = threads;
    for (struct step_plan *step = plan.steps; step < plan.steps + plan.step_count; step++)
        if (ranks == 1 || step->pattern->others[1].verb == DO_WORK_AND_TEST)
            step->pattern = patterns;
    cause->shape = draw(&state, ranks > 1 ? ON_ALL_THREADS : ON_ONE_THREAD, SHAPES - 1);
    cause->thread = draw(&state, 0, threads - 1);
    cause->rank %= ranks;
    cause->moves_on &= cause->shape == ON_ALL_THREADS;
    if (cause->shape >= IN_SERIAL) {
        cause->function = EXTRA_FUNCTION;
        cause->rank = NOBODY;
        plan.steps[cause->step].pattern = patterns;
    }
    if (ranks == 1)
        plan.decoy.ns = 0;
    return plan;
}

#define AS_TEXT(name) #name,

const char *function_name(int function)
{
    return (const char *[]){EACH_FUNCTION(AS_TEXT)}[function];
}

const char *plan_text(const struct plan *plan)
{
    static char text[256];
    FILE *out = fmemopen(text, sizeof text, "w");
    if (!out)
        return "";
    fprintf(out, "%d laps of", plan->laps);
    for (int step = 0; step < plan->step_count; step++)
        fprintf(out, " %s", plan->steps[step].pattern->name);
    const struct delay *delays[] = {&plan->cause, &plan->decoy};
    for (int i = 0; i < 2 && delays[i]->ns; i++)
        fprintf(out, "; %s %s rank %d at step %d", function_name(delays[i]->function),
                delays[i]->moves_on ? "by turns from" : "on", delays[i]->rank, delays[i]->step);
    if (plan->threads > 1 && plan->cause.ns)
        fprintf(out, "; %s of %d threads",
                (const char *[]){"on all", "on one", "before the loop", "in a critical section",
                                 "in a task"}[plan->cause.shape],
                plan->threads);
    fclose(out);
    return text;
}

static bool is_due(const struct delay *delay, int lap)
{
    lap -= delay->first_lap;
    return lap >= 0 && (!delay->lap_count || lap < delay->lap_count) &&
           (!delay->every || lap % delay->every == 0);
}

static uint64_t delay_ns(const struct plan *plan, const struct delay *delay, struct turn turn,
                         int function)
{
    const int rank = (delay->rank + (delay->moves_on ? turn.lap : 0)) % plan->ranks;
    const bool has_it = is_due(delay, turn.lap) && (turn.rank == rank || delay->rank == NOBODY);
    return turn.step == delay->step && function == delay->function && has_it ? delay->ns : 0;
}

uint64_t plan_work_ns(const struct plan *plan, enum change change, struct turn turn, int function)
{
    const struct delay *cause = &plan->cause;
    const bool is_causes_step = cause->ns && turn.step == cause->step;
    uint64_t ns = function == turn.step ? plan->steps[turn.step].work_ns : 0;
    if (plan->jitters && !is_causes_step) {
        uint64_t state = plan->seed << 32 | (uint64_t)timing_index(plan, turn);
        ns = ns * (uint64_t)draw(&state, 9800, 10200) / 10000;
    }
    ns += delay_ns(plan, &plan->decoy, turn, function);
    if (!is_causes_step || function != cause->function)
        return ns;
    if (change == BALANCED)
        return ns + (is_due(cause, turn.lap) ? cause->ns : 0) /
                        (uint64_t)(cause->rank == NOBODY ? 1 : plan->ranks) /
                        (uint64_t)(cause->shape == ON_ALL_THREADS ? 1 : plan->threads);
    return (ns + delay_ns(plan, cause, turn, function)) / (change == TWICE_AS_FAST ? 2 : 1);
}

uint64_t plan_shaped_ns(const struct plan *plan, enum change change, struct turn turn, int function)
{
    if (change == BALANCED || plan->cause.shape == ON_ALL_THREADS)
        return 0;
    return delay_ns(plan, &plan->cause, turn, function) / (change == TWICE_AS_FAST ? 2 : 1);
}

uint64_t plan_all_work_ns(const struct plan *plan)
{
    uint64_t all_ns = 0;
    for (int i = 0; i < plan->ranks * plan->laps * plan->step_count; i++) {
        const struct turn turn = {i % plan->laps, i / plan->laps % plan->step_count,
                                  i / plan->laps / plan->step_count};
        for (int function = 0; function <= EXTRA_FUNCTION; function++)
            all_ns +=
                plan_work_ns(plan, UNCHANGED, turn, function) * (uint64_t)plan->threads -
                plan_shaped_ns(plan, UNCHANGED, turn, function) * (uint64_t)(plan->threads - 1);
    }
    return all_ns;
}

struct role plan_role(const struct plan *plan, int step, int rank)
{
    static const struct move only_work[MAX_MOVES] = {WORK};
    const enum grouping grouping = plan->steps[step].grouping;
    const struct pattern *pattern = plan->steps[step].pattern;
    const int stride = grouping == GROUP_BY_PARITY ? 2 : 1;
    const int last = plan->ranks - 1;
    struct role role = {.colour = rank % stride};
    role.place = grouping == GROUP_REVERSED ? last - rank : rank / stride;
    role.size = 1 + (last - role.colour) / stride;
    for (int place = 0; place < role.size; place++)
        role.ranks[place] =
            grouping == GROUP_REVERSED ? last - place : role.colour + stride * place;
    role.leader = plan->steps[step].leader % role.size;
    role.previous = (role.place + role.size - 1) % role.size;
    role.next = (role.place + 1) % role.size;
    const int behind_leader = (role.place + role.size - role.leader) % role.size;
    if (pattern->flags & IN_PAIRS && behind_leader % 2) {
        role.leader = role.next = role.previous;
    } else if (pattern->flags & IN_PAIRS) {
        role.leader = role.place;
        role.previous = role.next;
    }
    role.script =
        role.place == role.leader || !pattern->others->verb ? pattern->leader : pattern->others;
    if (pattern->flags & IN_PAIRS && role.size % 2 && behind_leader == role.size - 1)
        role.script = only_work;
    return role;
}

static bool is_awaited(const struct role *role, enum whom whom, int place)
{
    switch (whom) {
    case OF_PREVIOUS:
        return place == role->previous;
    case OF_LEADER:
        return place == role->leader;
    case OF_LOWER:
        return place < role->place;
    case OF_NEIGHBOURS:
        return place == role->previous || place == role->next;
    default:
        return true;
    }
}

static uint64_t later(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

uint64_t plan_ready_ns(const struct plan *plan, const struct timing *timings, struct turn turn,
                       int move)
{
    const struct role role = plan_role(plan, turn.step, turn.rank);
    const struct move *own = &role.script[move];
    uint64_t ready_ns = 0;
    for (int place = 0; own->awaited && place < role.size; place++) {
        if (place == role.place || !is_awaited(&role, own->whom, place))
            continue;
        const struct turn other = {turn.lap, turn.step, role.ranks[place]};
        const struct move *script = plan_role(plan, turn.step, other.rank).script;
        int cause = 0;
        while (script[cause].verb != own->awaited)
            cause++;
        const uint64_t enter_ns = timings[timing_index(plan, other)].enter_ns[cause];
        ready_ns = later(ready_ns, enter_ns ? enter_ns : UINT64_MAX);
    }
    return ready_ns;
}

uint64_t plan_end_ns(const struct plan *plan, const struct timing *timings, int rank)
{
    uint64_t end_ns = 0;
    for (struct turn turn = {plan->laps - 1, plan->step_count - 1}; turn.rank < plan->ranks;
         turn.rank++)
        for (int move = 0; move < MAX_MOVES && (rank == NOBODY || rank == turn.rank); move++)
            end_ns = later(end_ns, timings[timing_index(plan, turn)].exit_ns[move]);
    return end_ns;
}

/* A real library may let a call return before what it awaits. That call has not waited for it. */
uint64_t plan_waited_ns(const struct plan *plan, const struct timing *timings, int rank)
{
    uint64_t waited_ns = plan_end_ns(plan, timings, NOBODY) - plan_end_ns(plan, timings, rank);
    for (int i = 0; i < plan->laps * plan->step_count; i++) {
        const struct turn turn = {i / plan->step_count, i % plan->step_count, rank};
        const struct timing *timing = &timings[timing_index(plan, turn)];
        for (int move = 0; move < MAX_MOVES; move++) {
            const uint64_t ready_ns = plan_ready_ns(plan, timings, turn, move);
            if (ready_ns > timing->enter_ns[move] && ready_ns <= timing->exit_ns[move])
                waited_ns += ready_ns - timing->enter_ns[move];
        }
    }
    return waited_ns;
}

struct plan plan_create_long(uint64_t seed, int laps, enum course course)
{
    const uint64_t lap_ns = 400000;
    const int ranks = 2 + (int)(seed % 3);
    const int few_laps = plan_create(seed, ranks, lap_ns).laps;
    struct plan plan = plan_create(seed, ranks, lap_ns * (uint64_t)few_laps);
    plan_lengthen(&plan, laps, course);
    return plan;
}
