/* OpenMP programs that check their own results, and count their own constructs. The scenario is the
 * first argument. Each count is of one thread's passages, summed over the threads. */

#include <omp.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define THREADS 3
#define DELAY_S 0.04

static long regions, shares, barriers, criticals, locks, ordereds, tasks, taskwaits;

#define COUNT(counter) __atomic_add_fetch(&(counter), 1, __ATOMIC_RELAXED)

static void count_share(void)
{
    if (omp_get_num_threads() == 1)
        return;
    COUNT(shares);
    if (omp_get_thread_num() == 0)
        COUNT(regions);
}

static void count_barrier(void)
{
    if (omp_get_num_threads() > 1)
        COUNT(barriers);
}

// NOLINTNEXTLINE(misc-unused-parameters): the checker does not read the directives.
static void empty_region(int threads)
{
#pragma omp parallel num_threads(threads)
    count_share();
}

static void work_sharing(void)
{
    long sum = 0;
    long next = 0;
#pragma omp parallel num_threads(THREADS)
    {
        count_share();
#pragma omp barrier
        count_barrier();
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 10; i++)
            COUNT(sum);
        count_barrier();
#pragma omp sections
        {
#pragma omp section
            COUNT(sum);
#pragma omp section
            COUNT(sum);
        }
        count_barrier();
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 10; i++) {
#pragma omp ordered
            REQUIRE(next++ == i);
            COUNT(ordereds);
        }
        count_barrier();
    }
    REQUIRE(sum == 12);
}

/* gcc starts each of these with one call. */
static void combined(void)
{
    static long sum;
    sum = 0;
#pragma omp parallel for schedule(dynamic) num_threads(THREADS)
    for (int i = 0; i < 10; i++)
        COUNT(sum);
#pragma omp parallel for schedule(guided) num_threads(THREADS)
    for (int i = 0; i < 10; i++)
        COUNT(sum);
#pragma omp parallel for schedule(runtime) num_threads(THREADS)
    for (int i = 0; i < 10; i++)
        COUNT(sum);
#pragma omp parallel sections num_threads(THREADS)
    {
#pragma omp section
        COUNT(sum);
#pragma omp section
        COUNT(sum);
    }
    REQUIRE(sum == 32);
    regions += 4;
    shares += 4L * THREADS;
}

static void exclusion(void)
{
    long sums[4] = {0};
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(THREADS)
    {
        count_share();
#pragma omp critical
        sums[0]++;
        COUNT(criticals);
#pragma omp critical(named)
        sums[1]++;
        COUNT(criticals);
        omp_set_lock(&lock);
        COUNT(locks);
        sums[2]++;
        REQUIRE(!omp_test_lock(&lock));
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest);
        COUNT(locks);
        REQUIRE(omp_test_nest_lock(&nest) == 2);
        COUNT(locks);
        sums[3]++;
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
    }
    for (int i = 0; i < 4; i++)
        REQUIRE(sums[i] == THREADS);
}

static long fibonacci(int n)
{
    long first;
    long second;
    if (n < 2)
        return n;
#pragma omp task shared(first)
    first = fibonacci(n - 1), COUNT(tasks);
#pragma omp task shared(second) untied
    second = fibonacci(n - 2), COUNT(tasks);
#pragma omp taskwait
    COUNT(taskwaits);
    return first + second;
}

static void tasks_with_data(int length)
{
    struct {
        _Alignas(256) char bytes[5000];
    } large = {{[4999] = 7}};
    int chain = 0;
    long sum = 0;
#pragma omp task firstprivate(large)
    REQUIRE(large.bytes[4999] == 7 && COUNT(tasks));
#pragma omp task if (0)
    REQUIRE(length == 5 && COUNT(tasks));
#ifndef __clang__
    int varying[length];
    varying[length - 1] = 9;
#pragma omp task firstprivate(varying)
    REQUIRE(varying[length - 1] == 9 && COUNT(tasks));
#endif
    for (int i = 0; i < length; i++) {
#pragma omp task depend(inout : chain) shared(chain)
        REQUIRE(chain++ == i && COUNT(tasks));
    }
    omp_event_handle_t event = 0;
#pragma omp task detach(event)
    omp_fulfill_event(event), COUNT(tasks);
#pragma omp taskwait
    COUNT(taskwaits);
#pragma omp taskloop num_tasks(4) reduction(+ : sum)
    for (int i = 0; i < 100; i++)
        sum += i;
    REQUIRE(sum == 4950);
    __atomic_add_fetch(&tasks, 4, __ATOMIC_RELAXED);
    COUNT(taskwaits);
#pragma omp taskgroup
    {
#pragma omp task
        COUNT(tasks);
    }
    COUNT(taskwaits);
}

static void tasking(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        count_share();
#pragma omp single
        REQUIRE(fibonacci(9) == 34);
        count_barrier();
#pragma omp master
        {
            tasks_with_data(5);
            for (int i = 0; i < 10; i++) {
#pragma omp task
                COUNT(tasks);
            }
        }
    }
}

/* None of these waits for another thread. */
static void alone(void)
{
#pragma omp parallel num_threads(1)
    {
#pragma omp barrier
#pragma omp critical
        count_share();
#pragma omp task
        count_share();
#pragma omp taskwait
    }
#pragma omp parallel num_threads(2)
    {
        count_share();
#pragma omp parallel num_threads(2)
        {
            REQUIRE(omp_get_num_threads() == 1);
#pragma omp barrier
            count_share();
        }
    }
}

static void every(void)
{
    omp_set_max_active_levels(1);
    for (int i = 0; i < 5; i++) {
        work_sharing();
        combined();
        exclusion();
        tasking();
        alone();
    }
}

/* The compilers make different calls of these, so only the results count. */
static void unusual(void)
{
    long sum = 0;
    long double wide = 0;
#pragma omp parallel num_threads(THREADS) reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 2;
    }
    REQUIRE(sum == 2L * THREADS);
#pragma omp parallel num_threads(THREADS)
    {
        int copied = 0;
#pragma omp single copyprivate(copied)
        copied = 5;
#pragma omp atomic
        wide += copied;
#pragma omp for reduction(task, + : sum)
        for (int i = 0; i < 4; i++) {
#pragma omp task in_reduction(+ : sum)
            sum++;
        }
    }
    REQUIRE(wide == 5 * THREADS && sum == 2L * THREADS + 4);
    REQUIRE(omp_get_cancellation());
#pragma omp parallel num_threads(THREADS)
    {
        if (omp_get_thread_num() == 1) {
            rest(0.005);
#pragma omp cancel parallel
        }
#pragma omp barrier
        abort();
    }
#pragma omp parallel num_threads(THREADS)
#pragma omp single
#pragma omp taskgroup
    for (int i = 0; i < 300; i++) {
#pragma omp task
        {
#pragma omp cancel taskgroup
        }
    }
    empty_region(THREADS);
}

/* In each step one thread holds up the others. Sleeping makes that so on any number of cores. */
static void delays(void)
{
    int is_held = 0;
    int has_begun = 0;
    empty_region(THREADS);
    rest(DELAY_S);
#pragma omp parallel num_threads(THREADS) /* the region of delays */
    {
        const int thread = omp_get_thread_num();
        count_share();
        if (thread == 0)
            rest(DELAY_S);
#pragma omp barrier /* the barrier of delays */
        while (thread && !__atomic_load_n(&is_held, __ATOMIC_ACQUIRE))
            rest(0.0001);
        if (thread < 2) {
#pragma omp critical
            if (!__atomic_exchange_n(&is_held, 1, __ATOMIC_ACQ_REL))
                rest(DELAY_S);
        }
#pragma omp barrier
        if (thread == 0) {
            rest(DELAY_S);
#pragma omp task
            __atomic_store_n(&has_begun, 1, __ATOMIC_RELEASE), rest(DELAY_S);
            while (!__atomic_load_n(&has_begun, __ATOMIC_ACQUIRE))
                rest(0.0001);
#pragma omp taskwait
            rest(DELAY_S);
        }
    }
    rest(DELAY_S);
}

/* It never has more than four threads in teams at once. */
static void nested(void)
{
    omp_set_max_active_levels(2);
    for (int i = 0; i < 20; i++) {
        empty_region(2 + i % 3);
#pragma omp parallel num_threads(2)
        {
            count_share();
#pragma omp parallel num_threads(2)
            {
                count_share();
                BURN(0.002)
#pragma omp barrier
                count_barrier();
            }
#pragma omp barrier
            count_barrier();
        }
    }
}

static void tiny(void)
{
    for (int i = 0; i < 2000; i++)
        empty_region(2);
#pragma omp parallel num_threads(2)
    {
        count_share();
        for (int i = 0; i < 100000; i++) {
#pragma omp task if (i % 2)
            COUNT(tasks);
        }
#pragma omp master
        for (int i = 0; i < 100000; i++) {
#pragma omp critical
            COUNT(criticals);
        }
    }
}

/* Calls of MPI between short OpenMP calls, on each thread in turn. */
static void mixed(void)
{
#pragma omp parallel num_threads(2)
    {
        count_share();
        if (omp_get_thread_num() == 1)
            MPI_Barrier(MPI_COMM_SELF); /* The compiler jumps to it. */
    }
#pragma omp parallel num_threads(2)
    {
        count_share();
        for (int i = 0; i < 200; i++) {
#pragma omp critical
            {
                int sent = i;
                int received = -1;
                int is_done = 0;
                MPI_Request request;
                MPI_Irecv(&received, 1, MPI_INT, 0, i, MPI_COMM_SELF, &request);
                MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
#pragma omp critical(inner)
                criticals += 2;
                MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
                MPI_Send(&sent, 1, MPI_INT, 0, i, MPI_COMM_SELF);
                MPI_Wait(&request, MPI_STATUS_IGNORE);
                REQUIRE(received == i);
            }
        }
    }
}

static void uncounted_region(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2)
    {
        COUNT(threads);
#pragma omp barrier
        REQUIRE(threads == 2);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the type.
static void reduce_in_team(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    uncounted_region();
}

/* Inside a call of MPI, in a pause, and in a child. */
static void unrecorded(void)
{
    MPI_Op operation;
    int numbers[2] = {0};
    empty_region(2);
    MPI_Op_create(reduce_in_team, 1, &operation);
    MPI_Reduce_local(&numbers[0], &numbers[1], 1, MPI_INT, operation);
    empty_region(2);
    MPI_Pcontrol(0);
    rest(DELAY_S);
    for (int i = 0; i < 10; i++)
        uncounted_region();
    MPI_Pcontrol(1);
#pragma omp parallel num_threads(2)
    {
        count_share();
#pragma omp master
        {
            int status = -1;
            const pid_t child = fork();
            if (child == 0) {
                omp_lock_t lock;
                omp_init_lock(&lock);
                omp_set_lock(&lock);
                omp_unset_lock(&lock);
                _exit(0);
            }
            REQUIRE(waitpid(child, &status, 0) == child && status == 0);
        }
    }
}

static jmp_buf before_error;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the type.
static void jump_back(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator, (void)code;
    longjmp(before_error, 1);
}

static void fail_to_send(void)
{
    if (!setjmp(before_error))
        MPI_Send(NULL, 0, MPI_INT, 99, 0, WORLD);
}

/* An error handler leaves a call of MPI, as one that throws does. */
static void abandons(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_back, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    for (int i = 0; i < 8; i++) {
#pragma omp parallel num_threads(2)
        {
            count_share();
            if (omp_get_thread_num() == (i < 5))
                fail_to_send();
        }
    }
}

/* The list of mappings is long, and samples have met a library that is not described yet. */
static void many_mappings(void)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t count = 25000;
    char *pages = mmap(NULL, 2 * count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < count; i++)
        REQUIRE(mprotect(pages + 2 * i * page, page, PROT_READ) == 0);
    empty_region(2);
}

// NOLINTNEXTLINE(misc-no-recursion): that is the point.
static void descend(int levels, uintptr_t *lowest)
{
    *lowest = (uintptr_t)__builtin_frame_address(0);
    if (levels) {
#pragma omp task if (0)
        descend(levels - 1, lowest);
    }
}

static void deep(void)
{
    uintptr_t lowest = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
    descend(3000, &lowest);
    printf("stack_kib %ld\n", (long)((uintptr_t)&lowest - lowest) / 1024);
}

static void print_counts(void)
{
    printf("regions %ld\nshares %ld\nbarriers %ld\ncriticals %ld\nlocks %ld\nordereds %ld\n"
           "tasks %ld\ntaskwaits %ld\n",
           regions, shares, barriers, criticals, locks, ordereds, tasks, taskwaits);
    fflush(stdout);
}

static void killed(void)
{
    work_sharing();
    print_counts();
    rest(1.5);
    raise(SIGKILL);
}

static void exits(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        rest(DELAY_S);
        exit(3);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"every", every},
                                                {"unusual", unusual},
                                                {"delays", delays},
                                                {"nested", nested},
                                                {"tiny", tiny},
                                                {"unrecorded", unrecorded},
                                                {"killed", killed},
                                                {"exits", exits},
                                                {"mixed", mixed},
                                                {"abandons", abandons},
                                                {"deep", deep},
                                                {"many_mappings", many_mappings},
                                                {0}};
    int provided;
    if (argc > 2) /* The pool is there before MPI is. */
        uncounted_region();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    play(scenarios, argv[1]);
    MPI_Finalize();
    uncounted_region();
    print_counts();
    return 0;
}
