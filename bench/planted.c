/* planted SEED MILLISECONDS THREADS [changed]: runs a program of tests/support/planted.h on one
 * node, and prints as JSON what its own timers say. With "changed", it runs each changed program
 * instead. */

#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../tests/support/planted.h"

#define PAUSES 40
#define SLEEP_NS 50000

/* What a rank holds for one step. */
struct stage {
    struct role role;
    MPI_Comm comm;
    MPI_Win window;
    MPI_Group partner;
    MPI_File file;
    MPI_Message message;
    MPI_Request persistent, requests[2];
    int request_count, bytes;
};

static char out[MAX_PLANTED_RANKS * LARGE_BYTES], in[sizeof out];

/* How long the rank has been kept off its core, other than by sleeping. */
static int64_t lost_ns;

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

static int64_t off_core_ns(void)
{
    return (int64_t)(now_ns() - read_ns(CLOCK_THREAD_CPUTIME_ID));
}

/* Work goes by the clock, so that a changed program differs by the change and not by the speed that
 * the processor happens to have. Each function mentions its name, or the compiler would merge them.
 */
#define AS_DEFINITION(name)                                                                        \
    __attribute__((noinline)) static void name(uint64_t ns, MPI_Request *tested)                   \
    {                                                                                              \
        for (const uint64_t end_ns = now_ns() + ns; now_ns() < end_ns;) {                          \
            for (int i = 0; i < 10000; i++)                                                        \
                __asm__ volatile("" : : "r"(#name));                                               \
            if (tested && *tested != MPI_REQUEST_NULL)                                             \
                MPI_Test(tested, &(int){0}, MPI_STATUS_IGNORE);                                    \
        }                                                                                          \
    }
#define AS_POINTER(name) name,

EACH_FUNCTION(AS_DEFINITION)

static void (*const functions[])(uint64_t, MPI_Request *) = {EACH_FUNCTION(AS_POINTER)};

static void share_of_loop(const struct plan *plan, enum change change, struct turn turn,
                          MPI_Request *tested)
{
    const bool has_more =
        plan->cause.shape == ON_ONE_THREAD && plan->cause.thread == omp_get_thread_num();
    for (int function = 0; function <= EXTRA_FUNCTION; function++) {
        const uint64_t ns = plan_work_ns(plan, change, turn, function) -
                            (has_more ? 0 : plan_shaped_ns(plan, change, turn, function));
        if (ns)
            functions[function](ns, tested);
    }
}

static void work(const struct plan *plan, enum change change, struct turn turn, MPI_Request *tested)
{
    const struct delay *cause = &plan->cause;
    const uint64_t shaped_ns = plan_shaped_ns(plan, change, turn, cause->function);
    if (plan->threads == 1) {
        share_of_loop(plan, change, turn, tested);
        return;
    }
    if (shaped_ns && cause->shape == IN_SERIAL)
        functions[cause->function](shaped_ns, NULL);
#pragma omp parallel num_threads(plan->threads)
    {
        share_of_loop(plan, change, turn, NULL);
        if (shaped_ns && cause->shape == IN_CRITICAL) {
#pragma omp critical
            functions[cause->function](shaped_ns / (uint64_t)plan->threads, NULL);
        } else if (shaped_ns && cause->shape == IN_ONE_TASK &&
                   omp_get_thread_num() == cause->thread) {
#pragma omp task
            functions[cause->function](shaped_ns, NULL);
        }
    }
}

static bool has_verb(const struct move *script, enum verb verb)
{
    while (script->verb && script->verb != verb)
        script++;
    return script->verb;
}

static void open_window(struct stage *stage)
{
    void *base;
    MPI_Group all;
    MPI_Win_allocate(stage->bytes, 1, MPI_INFO_NULL, stage->comm, &base, &stage->window);
    MPI_Comm_group(stage->comm, &all);
    MPI_Group_incl(all, 1, &stage->role.next, &stage->partner);
    MPI_Group_free(&all);
    if (has_verb(stage->role.script, DO_FENCE))
        MPI_Win_fence(0, stage->window);
}

static void open_stage(struct stage *stage, const struct plan *plan, int step, int rank)
{
    const struct pattern *pattern = plan->steps[step].pattern;
    const struct role role = plan_role(plan, step, rank);
    *stage = (struct stage){role,
                            MPI_COMM_WORLD,
                            MPI_WIN_NULL,
                            MPI_GROUP_NULL,
                            MPI_FILE_NULL,
                            .persistent = MPI_REQUEST_NULL,
                            .bytes = (int)pattern_bytes(pattern)};
    if (plan->steps[step].grouping != GROUP_WORLD)
        MPI_Comm_split(MPI_COMM_WORLD, role.colour, role.place, &stage->comm);
    if (pattern->flags & ON_RING)
        MPI_Cart_create(stage->comm, 1, &role.size, (int[]){true}, false, &stage->comm);
    if (pattern->flags & ON_WINDOW)
        open_window(stage);
    if (pattern->flags & ON_FILE) {
        char name[32];
        snprintf(name, sizeof name, "file-%d-%d", step, role.colour);
        MPI_File_open(stage->comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                      &stage->file);
    }
    if (has_verb(role.script, DO_START_SEND))
        MPI_Send_init(out, stage->bytes, MPI_BYTE, role.next, step, stage->comm,
                      &stage->persistent);
    if (has_verb(role.script, DO_START_RECV))
        MPI_Recv_init(in, stage->bytes, MPI_BYTE, role.previous, step, stage->comm,
                      &stage->persistent);
}

static void close_stage(struct stage *stage)
{
    if (stage->window != MPI_WIN_NULL) {
        MPI_Group_free(&stage->partner);
        MPI_Win_free(&stage->window);
    }
    if (stage->file != MPI_FILE_NULL)
        MPI_File_close(&stage->file);
    if (stage->persistent != MPI_REQUEST_NULL)
        MPI_Request_free(&stage->persistent);
}

static MPI_Request *new_request(struct stage *stage)
{
    return &stage->requests[stage->request_count++];
}

static void back_off(void)
{
#ifdef __x86_64__
    for (int i = 0; i < PAUSES; i++)
        __builtin_ia32_pause();
#else
    sched_yield();
#endif
}

static int test_until_done(struct stage *stage, enum verb verb)
{
    stage->request_count = 0;
    for (int done;;) {
        const int result = MPI_Test(stage->requests, &done, MPI_STATUS_IGNORE);
        if (done || result)
            return result;
        if (verb == DO_SLEEP_AND_TEST)
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
        if (verb == DO_PAUSE_AND_TEST)
            back_off();
    }
}

static int probe_until_found(const struct stage *stage, int tag)
{
    int found = false;
    int result = MPI_SUCCESS;
    while (!found && !result)
        result = MPI_Iprobe(stage->role.previous, tag, stage->comm, &found, MPI_STATUS_IGNORE);
    return result;
}

static int complete_all(struct stage *stage)
{
    MPI_Status statuses[2];
    const int count = stage->request_count;
    stage->request_count = 0;
    return MPI_Waitall(count, stage->requests, statuses);
}

#define OUT out, stage->bytes, MPI_BYTE
#define IN in, stage->bytes, MPI_BYTE
#define TO stage->role.next, tag, stage->comm
#define FROM stage->role.previous, tag, stage->comm
#define FROM_ANY MPI_ANY_SOURCE, tag, stage->comm
#define COMBINED out, IN, MPI_BOR
#define ROOT stage->role.leader, stage->comm

static int communicate(struct stage *stage, enum verb verb, int tag)
{
    switch (verb) {
    case DO_SEND:
        return MPI_Send(OUT, TO);
    case DO_SSEND:
        return MPI_Ssend(OUT, TO);
    case DO_ISEND:
        return MPI_Isend(OUT, TO, new_request(stage));
    case DO_ISSEND:
        return MPI_Issend(OUT, TO, new_request(stage));
    case DO_START_SEND:
    case DO_START_RECV:
        *new_request(stage) = stage->persistent;
        return MPI_Start(stage->requests);
    case DO_RECV:
        return MPI_Recv(IN, FROM, MPI_STATUS_IGNORE);
    case DO_RECV_ANY:
        return MPI_Recv(IN, FROM_ANY, MPI_STATUS_IGNORE);
    case DO_IRECV:
        return MPI_Irecv(IN, FROM, new_request(stage));
    case DO_IRECV_ANY:
        return MPI_Irecv(IN, FROM_ANY, new_request(stage));
    case DO_SENDRECV:
        return MPI_Sendrecv(OUT, stage->role.next, tag, IN, FROM, MPI_STATUS_IGNORE);
    case DO_PROBE:
        return MPI_Probe(FROM, MPI_STATUS_IGNORE);
    case DO_MPROBE:
        return MPI_Mprobe(FROM, &stage->message, MPI_STATUS_IGNORE);
    case DO_MRECV:
        return MPI_Mrecv(IN, &stage->message, MPI_STATUS_IGNORE);
    case DO_WAITALL:
        return complete_all(stage);
    case DO_SPIN_ON_TEST:
    case DO_PAUSE_AND_TEST:
    case DO_SLEEP_AND_TEST:
        return test_until_done(stage, verb);
    case DO_SPIN_ON_IPROBE:
        return probe_until_found(stage, tag);
    case DO_BARRIER:
        return MPI_Barrier(stage->comm);
    case DO_ALLREDUCE:
        return MPI_Allreduce(COMBINED, stage->comm);
    case DO_ALLGATHER:
        return MPI_Allgather(OUT, IN, stage->comm);
    case DO_ALLTOALL:
        return MPI_Alltoall(OUT, IN, stage->comm);
    case DO_BCAST:
        return MPI_Bcast(IN, ROOT);
    case DO_SCATTER:
        return MPI_Scatter(OUT, IN, ROOT);
    case DO_REDUCE:
        return MPI_Reduce(COMBINED, ROOT);
    case DO_GATHER:
        return MPI_Gather(OUT, IN, ROOT);
    case DO_SCAN:
        return MPI_Scan(COMBINED, stage->comm);
    case DO_IBARRIER:
        return MPI_Ibarrier(stage->comm, new_request(stage));
    case DO_IALLREDUCE:
        return MPI_Iallreduce(COMBINED, stage->comm, new_request(stage));
    case DO_IBCAST:
        return MPI_Ibcast(IN, ROOT, new_request(stage));
    case DO_NEIGHBOR_ALLTOALL:
        return MPI_Neighbor_alltoall(OUT, IN, stage->comm);
    case DO_PUT:
        return MPI_Put(OUT, stage->role.next, 0, stage->bytes, MPI_BYTE, stage->window);
    case DO_FENCE:
        return MPI_Win_fence(0, stage->window);
    case DO_WIN_POST:
        return MPI_Win_post(stage->partner, 0, stage->window);
    case DO_WIN_START:
        return MPI_Win_start(stage->partner, 0, stage->window);
    case DO_WIN_COMPLETE:
        return MPI_Win_complete(stage->window);
    case DO_WIN_WAIT:
        return MPI_Win_wait(stage->window);
    case DO_LOCK:
        return MPI_Win_lock(MPI_LOCK_EXCLUSIVE, stage->role.leader, 0, stage->window);
    case DO_UNLOCK:
        return MPI_Win_unlock(stage->role.leader, stage->window);
    case DO_WRITE_AT_ALL:
        return MPI_File_write_at_all(stage->file, (MPI_Offset)stage->role.place * stage->bytes, OUT,
                                     MPI_STATUS_IGNORE);
    case DO_SET_VIEW:
        return MPI_File_set_view(stage->file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    case DO_SET_SIZE:
        return MPI_File_set_size(stage->file, stage->bytes);
    default:
        return MPI_ERR_OTHER;
    }
}

static void take_turn(const struct plan *plan, enum change change, struct turn turn,
                      struct stage *stage, struct timing *timing)
{
    for (int move = 0; stage->role.script[move].verb; move++) {
        const enum verb verb = stage->role.script[move].verb;
        lost_ns += verb == DO_SLEEP_AND_TEST ? off_core_ns() : 0;
        timing->enter_ns[move] = now_ns();
        if (verb_works(verb))
            work(plan, change, turn, verb == DO_WORK_AND_TEST ? stage->requests : NULL);
        else if (communicate(stage, verb, turn.step))
            MPI_Abort(MPI_COMM_WORLD, 1);
        timing->exit_ns[move] = now_ns();
        lost_ns -= verb == DO_SLEEP_AND_TEST ? off_core_ns() : 0;
    }
}

/* Gives every rank the timings of all. Returns how long the program took. */
static double run_s(const struct plan *plan, enum change change, int rank, struct stage *stages,
                    struct timing *timings)
{
    const int turns = plan->laps * plan->step_count;
    MPI_Barrier(MPI_COMM_WORLD);
    lost_ns -= off_core_ns();
    const uint64_t start_ns = now_ns();
    for (int i = 0; i < turns; i++) {
        const struct turn turn = {i / plan->step_count, i % plan->step_count, rank};
        take_turn(plan, change, turn, &stages[turn.step], &timings[timing_index(plan, turn)]);
    }
    lost_ns += off_core_ns();
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, timings, turns * (int)sizeof *timings, MPI_BYTE,
                  MPI_COMM_WORLD);
    return 1e-9 * (double)(plan_end_ns(plan, timings, NOBODY) - start_ns);
}

static void print_truth(const struct plan *plan, const struct timing *timings, double length_s)
{
    const struct delay *cause = &plan->cause;
    printf(
        "{\"program\": \"%s\", \"function\": \"%s\", \"rank\": %d, \"run_s\": %.9f, \"waits_s\": ",
        plan_text(plan), cause->ns ? function_name(cause->function) : "",
        cause->moves_on ? NOBODY : cause->rank, length_s);
    for (int rank = 0; rank < plan->ranks; rank++)
        printf("%s%.9f", rank ? ", " : "[", 1e-9 * (double)plan_waited_ns(plan, timings, rank));
    printf("], \"efficiency\": %.6f, ",
           1e-9 * (double)plan_all_work_ns(plan) / length_s / plan->ranks / plan->threads);
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc < 4 || ranks > MAX_PLANTED_RANKS) {
        fprintf(stderr, "usage: planted SEED MILLISECONDS THREADS [changed], on up to %d ranks\n",
                MAX_PLANTED_RANKS);
        MPI_Abort(MPI_COMM_WORLD, 2);
        return 2;
    }
    const bool is_changed = argc > 4;
    const uint64_t seed = strtoull(argv[1], NULL, 10);
    const uint64_t work_ns = 1000000 * strtoull(argv[2], NULL, 10);
    const int threads = (int)strtol(argv[3], NULL, 10);
    const struct plan plan = threads > 1 ? plan_create_hybrid(seed, ranks, threads, work_ns)
                                         : plan_create(seed, ranks, work_ns);
    struct timing *timings =
        calloc((size_t)timing_index(&plan, (struct turn){.rank = ranks}), sizeof *timings);
    static struct stage stages[MAX_STEPS];
    double lengths_s[CHANGES] = {0};
    for (int step = 0; step < plan.step_count; step++)
        open_stage(&stages[step], &plan, step, rank);
    for (enum change change = is_changed ? BALANCED : UNCHANGED;
         change < (is_changed ? CHANGES : BALANCED); change++)
        lengths_s[change] = run_s(&plan, change, rank, stages, timings);
    MPI_Allreduce(MPI_IN_PLACE, &lost_ns, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    for (int step = 0; step < plan.step_count; step++)
        close_stage(&stages[step]);
    MPI_Finalize();

    if (rank == 0 && is_changed)
        printf("{\"balanced_s\": %.9f, \"faster_s\": %.9f, ", lengths_s[BALANCED],
               lengths_s[TWICE_AS_FAST]);
    else if (rank == 0)
        print_truth(&plan, timings, lengths_s[UNCHANGED]);
    if (rank == 0)
        printf("\"lost_share\": %.4f}\n",
               1e-9 * (double)lost_ns /
                   (lengths_s[UNCHANGED] + lengths_s[BALANCED] + lengths_s[TWICE_AS_FAST]));
    free(timings);
    return 0;
}
