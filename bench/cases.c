/* Small jobs for the benchmarks. Usage: cases NAME SIZE
 *
 * Each rank prints lines of a name and a figure: its calls, the seconds in MPI_Init, those from
 * there to the start and to the end of MPI_Finalize, its longest pause, and its peak memory. */

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    THREADS = 8,
    MAX_MESSAGE_BYTES = 1021, /* A prime, so that sizes do not keep step with anything. */
    MIN_TAG_BOUND = 32767,
};

static int rank, ranks;
static double longest_pause_s;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* getrusage would count what the launcher held before it became this program. */
static long peak_bytes(void)
{
    static const char label[] = "VmHWM:";
    long kib = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, sizeof label - 1) == 0)
            kib = strtol(line + sizeof label - 1, NULL, 10);
    if (status)
        fclose(status);
    return kib << 10;
}

static void *allocate(long count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return memory;
}

/* About a nanosecond a step. The work is fixed, so that whatever interrupts it adds to the time. */
static void compute(long steps)
{
    static volatile double sink;
    double sum = sink;
    for (long i = 0; i < steps; i++)
        sum += 1e-9;
    sink = sum;
}

static void round_trip(int bytes, int tag, MPI_Comm communicator)
{
    static char ball[MAX_MESSAGE_BYTES];
    if (rank == 0)
        MPI_Send(ball, bytes, MPI_BYTE, 1, tag, communicator);
    MPI_Recv(ball, bytes, MPI_BYTE, 1 - rank, tag, communicator, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(ball, bytes, MPI_BYTE, 0, tag, communicator);
}

static void to_self(MPI_Comm communicator)
{
    double out = 1;
    double in;
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, communicator, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, communicator);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Each case returns how many calls this rank made. */

static long ping_pong(long calls)
{
    for (long i = 0; i < calls / 2; i++)
        round_trip(8, 0, MPI_COMM_WORLD);
    return calls;
}

static long exchange(long calls)
{
    for (long i = 0; i < calls / 3; i++) {
        double out = 1;
        double in;
        MPI_Request handles[2];
        MPI_Irecv(&in, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &handles[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &handles[1]);
        MPI_Waitall(2, handles, MPI_STATUSES_IGNORE);
    }
    return calls;
}

static long new_tags(long calls)
{
    int *bound = NULL;
    int found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
    for (long i = 0; i < calls / 2; i++)
        round_trip((int)(i % MAX_MESSAGE_BYTES), (int)(i % (found ? *bound : MIN_TAG_BOUND)),
                   MPI_COMM_WORLD);
    return calls;
}

/* Ten times over, so that the first use of each handle is not all that is measured. */
static long requests(long count)
{
    enum {
        BATCHES = 10
    };
    MPI_Request *handles = allocate(count, sizeof(MPI_Request));
    long *items = allocate(count, sizeof *items);
    for (int batch = 0; batch < BATCHES; batch++) {
        for (long i = 0; i < count; i++)
            MPI_Irecv(&items[i], 1, MPI_LONG, 0, 0, MPI_COMM_SELF, &handles[i]);
        for (long i = 0; i < count; i++)
            MPI_Send(&i, 1, MPI_LONG, 0, 0, MPI_COMM_SELF);
        MPI_Waitall((int)count, handles, MPI_STATUSES_IGNORE);
    }
    free(items);
    free(handles);
    return BATCHES * (2 * count + 1);
}

static long communicators(long count)
{
    MPI_Comm *handles = allocate(count, sizeof(MPI_Comm));
    for (long i = 0; i < count; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &handles[i]);
    for (long i = 0; i < count; i++) {
        round_trip(8, 0, handles[i]);
        MPI_Barrier(handles[i]);
    }
    for (long i = 0; i < count; i++)
        MPI_Comm_free(&handles[i]);
    free(handles);
    return 5 * count;
}

static long master(long tasks)
{
    long task = 0;
    long calls = 0;
    if (rank == 0) {
        for (task = tasks; task > 1 - ranks; task--, calls += 2) {
            MPI_Status status;
            MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            MPI_Send(&task, 1, MPI_LONG, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
        }
        return calls;
    }
    do {
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(&task, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        calls += 2;
    } while (task > 0);
    return calls;
}

struct location {
    pthread_t thread;
    MPI_Comm communicator;
    long rounds;
};

static void *run_location(void *argument)
{
    const struct location *location = argument;
    for (long i = 0; i < location->rounds; i++)
        to_self(location->communicator);
    return NULL;
}

static long threads(long calls)
{
    struct location locations[THREADS];
    for (int i = 0; i < THREADS; i++) {
        locations[i].rounds = calls / 3 / THREADS;
        MPI_Comm_dup(MPI_COMM_SELF, &locations[i].communicator);
    }
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&locations[i].thread, NULL, run_location, &locations[i]) != 0)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    for (int i = 0; i < THREADS; i++)
        pthread_join(locations[i].thread, NULL);
    return calls;
}

/* The ranks take turns to work, so that every receive is long enough to get a stack. */
static __attribute__((noinline)) long deep_stack(long depth) // NOLINT(misc-no-recursion)
{
    enum {
        TURNS = 4000
    };
    if (depth > 0) {
        volatile long calls = deep_stack(depth - 1);
        return calls;
    }
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn % 2 == rank) {
            compute(100000);
            MPI_Send(NULL, 0, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(NULL, 0, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return TURNS;
}

static long pauses(long calls)
{
    double before_s = now_s();
    for (long i = 0; i < calls / 3; i++) {
        to_self(MPI_COMM_SELF);
        const double after_s = now_s();
        if (after_s - before_s > longest_pause_s)
            longest_pause_s = after_s - before_s;
        before_s = after_s;
    }
    return calls;
}

/* The same work in all, with a reduction after every so many steps. */
static long reductions(long steps)
{
    const long count = 500000000 / (steps + 300);
    for (long i = 0; i < count; i++) {
        double sum = 1;
        compute(steps);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return count;
}

static long ring(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        double item = 1;
        MPI_Sendrecv_replace(&item, 1, MPI_DOUBLE, (rank + 1) % ranks, 0,
                             (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &item, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return 2 * rounds;
}

static const struct job {
    const char *name;
    long (*run)(long size);
} jobs[] = {
    {"ping_pong", ping_pong},   {"new_tags", new_tags},
    {"requests", requests},     {"communicators", communicators},
    {"master", master},         {"threads", threads},
    {"deep_stack", deep_stack}, {"pauses", pauses},
    {"reductions", reductions}, {"ring", ring},
    {"exchange", exchange},
};

int main(int argc, char **argv)
{
    const struct job *job = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof jobs / sizeof jobs[0]; i++)
        if (strcmp(argv[1], jobs[i].name) == 0)
            job = &jobs[i];
    if (!job) {
        fprintf(stderr, "usage: cases NAME SIZE\n");
        return EXIT_FAILURE;
    }
    int level;
    const double init_s = now_s();
    MPI_Init_thread(NULL, NULL, job->run == threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &level);
    const double start_s = now_s();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long calls = job->run(strtol(argv[2], NULL, 10));
    const double run_s = now_s() - start_s;
    MPI_Finalize();
    printf("calls %ld\ninit_s %.6f\nrun_s %.6f\nwhole_s %.6f\npause_s %.6f\npeak_bytes %ld\n",
           calls, start_s - init_s, run_s, now_s() - start_s, longest_pause_s, peak_bytes());
    return 0;
}
