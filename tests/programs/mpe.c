/* Programs written for MPE. Each instance of a state prints a time just inside its events and one
 * just outside, for its begin as `NAME-begin` and for its end as `NAME-end`. */

#include <errno.h>
#include <mpe.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common.h"

static int rank;

struct state {
    int begin, end;
};

static struct state new_state(void)
{
    struct state state;
    REQUIRE(MPE_Log_get_state_eventIDs(&state.begin, &state.end) == MPE_LOG_OK);
    return state;
}

static struct state described(const char *name)
{
    const struct state state = new_state();
    REQUIRE(MPE_Describe_state(state.begin, state.end, name, "red") == MPE_LOG_OK);
    return state;
}

static void log_timed(int number, const char *name, const char *side)
{
    const double before = now();
    MPE_Log_event(number, 0, NULL);
    printf("%s-%s %.9f %.9f\n", name, side, before, now());
}

static void run(struct state state, const char *name, int times)
{
    for (int i = 0; i < times; i++) {
        log_timed(state.begin, name, "begin");
        rest(0.002 * (1 + rank));
        log_timed(state.end, name, "end");
    }
}

/* Odd and even ranks give the same numbers to different states. */
static void same_numbers(void)
{
    const char *names[] = {"Alignment_stage", "Deduplication_stage"};
    const struct state first = described(names[rank % 2]);
    const struct state second = described(names[1 - rank % 2]);
    REQUIRE(first.begin == 600 && first.end == 601 && second.begin == 602);
    run(first, names[rank % 2], 3);
    run(second, names[1 - rank % 2], rank);
}

static void rank_zero_describes(void)
{
    const struct state outer = rank ? new_state() : described("outer");
    const struct state inner = rank ? new_state() : described("inner");
    log_timed(outer.begin, "outer", "begin");
    run(inner, "inner", 2);
    log_timed(outer.end, "outer", "end");
}

static void described_late(void)
{
    const struct state own = new_state();
    const struct state others = new_state();
    run(own, "late", 2);
    run(others, "late_elsewhere", 1);
    MPI_Barrier(WORLD);
    MPE_Describe_comm_state(WORLD, own.begin, own.end, "late", "red", NULL);
    if (rank == 3)
        MPE_Describe_info_state(others.begin, others.end, "late_elsewhere", "red", "");
}

/* The numbers travel as values. */
static void roam(struct state state, const char *name, int times)
{
    for (int i = 0; i < times; i++) {
        if (rank == 2 || rank == 3)
            MPI_Recv(&state, 2, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 2)
            log_timed(state.begin, name, "begin");
        rest(0.002);
        if (rank == 3)
            log_timed(state.end, name, "end");
        if (rank == 1 || rank == 2)
            MPI_Send(&state, 2, MPI_INT, rank + 1, 0, WORLD);
        MPI_Barrier(WORLD);
    }
}

static void roaming(void)
{
    roam(rank == 1 ? described("roaming") : new_state(), "roaming", 3);
}

/* Rank 0 begins one instance and ends another, so that it alone sees nothing odd. */
static void there_and_back(void)
{
    const struct state state = described("there_and_back");
    const int turns[] = {0, 1, 1, 0};
    for (int i = 0; i < 4; i++) {
        if (rank == turns[i])
            log_timed(i % 2 ? state.end : state.begin, "there_and_back", i % 2 ? "end" : "begin");
        rest(0.002);
        MPI_Barrier(WORLD);
    }
}

/* Any rank begins and any rank ends, as Swift/T's tasks do. All ranks draw the same numbers. */
static void at_random(void)
{
    const struct state state = rank ? new_state() : described("at_random");
    unsigned seed = 5;
    for (int begun = 0, ended = 0; ended < 12;) {
        const int begins = begun == ended || (begun < 12 && rand_r(&seed) % 2);
        if (rank == rand_r(&seed) % 4)
            log_timed(begins ? state.begin : state.end, "at_random", begins ? "begin" : "end");
        ++*(begins ? &begun : &ended);
        MPI_Barrier(WORLD);
    }
}

static void left_open(void)
{
    const struct state state = described("left_open");
    const struct state inside = described("inside");
    MPE_Log_bare_event(state.begin);
    run(inside, "inside", 1);
}

/* Also numbers that the program chooses, from zero. */
static void odd_numbers(void)
{
    MPE_Describe_state(0, -1, "from_zero", NULL);
    run((struct state){0, -1}, "from_zero", 2);
    MPE_Log_bare_event(77);
    MPE_Log_bare_event(77);
}

static void unset_numbers(void)
{
    MPE_Describe_state(0, 0, "unset", "red");
    MPE_Log_bare_event(0);
    MPE_Log_bare_event(0);
}

/* Ranks 2 and 3 cannot know whose numbers they log. Ranks 0 and 1 can. */
static void confusable(void)
{
    const struct state state = rank < 2 ? described(rank ? "theirs" : "ours") : new_state();
    if (rank < 2)
        run(state, rank ? "theirs" : "ours", 1);
    roam(state, "either", 2);
}

/* Every rank has a state of its own under the numbers that rank 1 passes on. */
static void shadowed(void)
{
    roam(described(rank == 1 ? "passed" : "own"), "passed", 1);
}

static void stopping(void)
{
    const struct state state = described("kept");
    const struct state hidden = described("hidden");
    run(state, "kept", 1);
    MPE_Stop_log();
    run(state, "stopped", 2);
    run(hidden, "stopped", 1);
    MPI_Barrier(WORLD);
    MPE_Start_log();
    run(state, "kept", 1);
}

static void killed(void)
{
    const struct state state = rank ? new_state() : described("cut_short");
    run(state, "cut_short", 3);
    log_timed(state.begin, "open", "begin");
    rest(0.01);
    MPI_Barrier(WORLD);
    printf("alive %.9f\n", now());
    fflush(stdout);
    MPE_Finish_log("killed");
    MPI_Barrier(WORLD);
    if (rank == 0)
        raise(SIGKILL);
    pause();
}

/* Reading one byte more than `size` would fault. */
static char *at_end_of_page(const void *data, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return memcpy(pages + page - size, data, size);
}

static void messages(void)
{
    int number;
    MPE_Log_get_solo_eventID(&number);
    REQUIRE(number == 5000);
    const struct state state = new_state();
    if (rank == 0) {
        MPE_Describe_info_event(number, "said", "blue", "%d of %s at %E");
        MPE_Describe_info_state(state.begin, state.end, "with_message", "red", "step %h");
    }
    char *buffer = at_end_of_page("0123456789abcdefghijklmnopqrstuv", MPE_LOG_BYTESIZE);
    MPE_Log_info_event(number, buffer);
    int position = 0;
    MPE_Log_pack(buffer, &position, 'd', 1, &(int){-7});
    MPE_Log_pack(buffer, &position, 's', 4, "mesh");
    MPE_Log_pack(buffer, &position, 'E', 1, &(double){0.1});
    REQUIRE(position == 18 && memcmp(buffer, "\xff\xff\xff\xf9\0\4mesh\x3f\xb9", 12) == 0);
    REQUIRE(MPE_Log_pack(buffer, &position, 'l', 2, (int64_t[]){1, 2}) == MPE_LOG_PACK_FAIL);
    errno = EDOM;
    MPE_Log_event(number, 0, buffer);
    REQUIRE(errno == EDOM);
    MPE_Log_comm_event(WORLD, number, at_end_of_page("hi", sizeof "hi"));
    MPE_Log_event(number, 0, at_end_of_page("", 1));

    position = 0;
    MPE_Log_pack(buffer, &position, 'h', 1, &(int16_t){12});
    const double before = now();
    MPE_Log_event(state.begin, 0, rank ? "plain" : NULL);
    printf("with_message-begin %.9f %.9f\n", before, now());
    rest(0.005);
    const double last = now();
    MPE_Log_event(state.end, 0, buffer);
    printf("with_message-end %.9f %.9f\n", last, now());
}

/* Those that work in one run, since each has its own numbers. */
static void local_states(void)
{
    same_numbers();
    rank_zero_describes();
    described_late();
    odd_numbers();
    messages();
}

static void all_states(void)
{
    local_states();
    roaming();
    there_and_back();
    at_random();
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    REQUIRE(MPE_Initialized_logging() == 0);
    REQUIRE(MPE_Init_log() == MPE_LOG_OK && MPE_Initialized_logging() == 1);
    MPE_Log_sync_clocks();
    MPE_Log_send(0, 0, 8);
    MPE_Log_receive(0, 0, 8);
    for (int i = 1; i < argc; i++)
        play((const struct scenario[]){{"states", all_states},
                                       {"same_numbers", same_numbers},
                                       {"unset_numbers", unset_numbers},
                                       {"confusable", confusable},
                                       {"shadowed", shadowed},
                                       {"left_open", left_open},
                                       {"stopping", stopping},
                                       {"killed", killed},
                                       {0}},
             argv[i]);
    REQUIRE(!*MPE_Log_merged_logfilename());
    REQUIRE(MPE_Finish_log("my log") == MPE_LOG_OK && MPE_Initialized_logging() == 2);
    MPE_Finish_log("again");
    printf("folder %zu\n", strlen(MPE_Log_merged_logfilename()));
    MPI_Finalize();
    return 0;
}
