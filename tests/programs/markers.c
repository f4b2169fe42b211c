/* Uses pair markers, and prints the times that it measures itself. Usage: markers SCENARIO */

#include <errno.h>
#include <pthread.h>

#include <mpiprof.h>

#include "common.h"

/* Prints the time just inside the markers, and just outside them. */
static void stage(const char *name, int calls, double seconds)
{
    for (int i = 0; i < calls; i++) {
        char reused[64];
        snprintf(reused, sizeof reused, "%s", name);
        double outside = now();
        mpiprof_begin(reused);
        double inside = now();
        memset(reused, 'x', sizeof reused - 1);
        rest(seconds);
        inside = now() - inside;
        mpiprof_end(name);
        printf("%s %.9f %.9f\n", name, inside, now() - outside);
    }
}

static void stages(void)
{
    if (rank_in(WORLD) == 0) {
        stage("align", 3, 0.02);
        stage("dedup", 5, 0.002);
    } else {
        stage("dedup", 2, 0.03);
        stage("align", 4, 0.001);
    }
    if (rank_in(WORLD) == 2)
        stage("alone", 1, 0.01);
}

static void recursion(void)
{
    double start = now();
    for (int depth = 0; depth < 4; depth++) {
        mpiprof_begin("descend");
        rest(0.01);
    }
    stage("leaf", 2, 0.02);
    for (int depth = 0; depth < 4; depth++)
        mpiprof_end("descend");
    printf("whole %.9f\n", now() - start);
}

static void mistakes(void)
{
    mpiprof_begin("first");
    mpiprof_begin("second");
    rest(0.02);
    mpiprof_end("first");
    rest(0.02);
    mpiprof_end("second");
    mpiprof_end("never begun");
    mpiprof_begin("never ended");
    rest(0.02);
}

static void *worker(void *unused)
{
    stage("threaded", 2, 0.01);
    return unused;
}

static void threads(void)
{
    pthread_t workers[3];
    mpiprof_begin("waiting");
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&workers[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
    mpiprof_end("waiting");
}

static void odd_names(void)
{
    static char very_long[5000];
    memset(very_long, 'n', sizeof very_long - 1);
    const char *names[] = {NULL, "", "a,\"b\"\nc", "=1+1", "caf\xc3\xa9", "bad\xff", very_long};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        errno = EDOM;
        mpiprof_begin(names[i]);
        mpiprof_end(names[i]);
        REQUIRE(errno == EDOM);
    }
}

static void many(void)
{
    for (int i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "region %d", i);
        mpiprof_begin(name);
        mpiprof_end(name);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"stages", stages},
        {"recursion", recursion},
        {"mistakes", mistakes},
        {"threads", threads},
        {"odd_names", odd_names},
        {"many", many},
        {0},
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    mpiprof_begin("over before init");
    mpiprof_end("over before init");
    mpiprof_begin("main");
    MPI_Init(&argc, &argv);
    play(scenarios, argv[1]);
    MPI_Finalize();
    mpiprof_end("main");
    mpiprof_begin("after finalize");
    return 0;
}
