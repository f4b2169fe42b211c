/* Two ranks that use every kind of annotation. They print the times that their own timers give. */

#include <errno.h>
#include <math.h>
#include <mpiprof.h>
#include <pthread.h>

#include "common.h"

#define ODD "=a,\"b\"\n<i>&</script> \xc3\xa9\xff"
#define STEPS 3

static int rank;

static __attribute__((noinline)) void solve(void)
{
    BURN(rank ? 0.02 : 0.08);
}

static void iterate(void)
{
    mpiprof_handle kernel = mpiprof_region("kernel");
    const double start = now();
    for (int step = 0; step < STEPS; step++) {
        mpiprof_phase("step");
        mpiprof_enter(kernel);
        solve();
        mpiprof_leave(kernel);
        mpiprof_value("residual", 10 * rank + step - 0.5);
        mpiprof_event("stepped", NULL);
        MPI_Barrier(WORLD);
    }
    mpiprof_phase(NULL);
    printf("step %.6f\n", now() - start);
    mpiprof_value("residual", NAN);
}

static void *end_elsewhere(void *start)
{
    rest(0.05);
    mpiprof_end_id("to thread", 7, NULL);
    printf("to_thread %.6f\n", now() - *(double *)start);
    return NULL;
}

static void pair_up(void)
{
    pthread_t thread;
    double start = now();
    mpiprof_begin_id("to thread", 7, NULL);
    REQUIRE(pthread_create(&thread, NULL, end_elsewhere, &start) == 0 &&
            pthread_join(thread, NULL) == 0);

    start = now();
    mpiprof_begin_id("overlapping", 1, "first");
    mpiprof_begin_id("overlapping", UINT64_MAX, NULL);
    rest(0.02);
    mpiprof_end_id("overlapping", 1, NULL);
    printf("overlapping %.6f\n", now() - start);
    rest(0.03);
    mpiprof_end_id("overlapping", UINT64_MAX, NULL);
    printf("overlapping %.6f\n", now() - start);

    start = now();
    if (rank == 0) {
        mpiprof_begin_id("to rank", 3, NULL);
        mpiprof_hand_off("parcel", 3);
        rest(0.05);
    }
    MPI_Bcast(&start, 1, MPI_DOUBLE, 0, WORLD);
    if (rank == 1) {
        mpiprof_pick_up("parcel", 3);
        mpiprof_end_id("to rank", 3, NULL);
        printf("to_rank %.6f\n", now() - start);
    }

    const double begin_s = mpiprof_now();
    rest(0.03);
    mpiprof_interval("afterwards", begin_s, begin_s + 0.025, "given");
}

static void name_oddly(void)
{
    static char longest[5000];
    memset(longest, 'x', sizeof longest - 1);
    mpiprof_begin_with("with text", ODD);
    mpiprof_end_with("with text", "done");
    mpiprof_note(ODD);
    mpiprof_event(ODD, longest);
    mpiprof_event(NULL, "");
    mpiprof_value(ODD, 1);
    mpiprof_hand_off(ODD, 1);
    mpiprof_pick_up(ODD, 1);
    mpiprof_phase(ODD);
    rest(0.001);
    mpiprof_phase(NULL);
}

static void use_memory(void)
{
    const size_t size = 64 << 20;
    volatile char *block = malloc(size);
    for (size_t i = 0; rank && i < size; i += 4096)
        block[i] = 1;
    rest(0.6);
    free((char *)block);
}

static void everything(void)
{
    iterate();
    pair_up();
    name_oddly();
    use_memory();
    mpiprof_pause();
    mpiprof_event("unseen", NULL);
    MPI_Barrier(WORLD);
    mpiprof_resume();
}

static void mistakes(void)
{
    mpiprof_begin_id("twice", 1, NULL);
    mpiprof_begin_id("twice", 1, NULL);
    mpiprof_end_id("twice", 1, NULL);
    mpiprof_end_id("twice", 1, NULL);
    mpiprof_begin_id("endless", 1, NULL);
    mpiprof_end_id("unbegun", 1, NULL);
    mpiprof_pick_up("stray", 1);
    mpiprof_interval("backwards", mpiprof_now(), mpiprof_now() - 0.001, NULL);
    mpiprof_interval("foreign", NAN, 0, NULL);
    mpiprof_enter(NULL);
    mpiprof_leave(NULL);
}

static void millions(void)
{
    char name[32];
    for (int i = 0; i < 2000000; i++) {
        snprintf(name, sizeof name, "event %d", i);
        mpiprof_event(name, NULL);
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    mpiprof_phase("setup");
    mpiprof_note("before MPI_Init");
    REQUIRE(!mpiprof_folder());
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    errno = EDOM;
    mpiprof_flush();
    REQUIRE(errno == EDOM);
    play(
        (struct scenario[]){
            {"everything", everything}, {"mistakes", mistakes}, {"millions", millions}, {0}},
        argv[1]);
    MPI_Finalize();
    mpiprof_value("after MPI_Finalize", 1);
    mpiprof_flush();
    return 0;
}
