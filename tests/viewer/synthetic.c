/* Writes a run of any size. Arguments: its folder, ranks, steps of 7 calls, and maybe an ending.
 *
 * In each step a rank works, exchanges a message with both neighbours on a ring, and joins an
 * MPI_Allreduce. All times have random nanoseconds, as real ones do, so they compress no better.
 * Rank 1 works longest, and in the step at two thirds of the run, much longer.
 *
 * With the ending "eventful", the last rank is 40 ms late to receive from rank 0, in the function
 * at 0x4000. Rank 1 holds up one MPI_Barrier for 200 ms at 0x5000, and the next for 120 ms at
 * 0x6000. The last rank is 20 ms late for MPI_Finalize, at 0x7000.
 *
 * With "hung", the job is killed when ranks 0 and 1 have been in MPI_Recv for a second, each for
 * the other, and the rest in MPI_Barrier. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/builder.h"
#include "support/testing.h"

#define RANKS_PER_NODE 16
#define WORK_NS 200000
#define LATENCY_NS 2000
#define SAMPLE_NS 4000000

enum {
    REGION_STEP = 1,
    REGION_HALO
};

struct player {
    uint64_t now, sampled_until;
    uint64_t receives[2], sent[2];
    char host[16];
};

struct play {
    struct built_run *built;
    struct player *players;
    uint32_t ranks;
    uint64_t random;
};

static uint64_t about(struct play *play, uint64_t ns)
{
    return ns + random_below(&play->random, ns / 4);
}

static uint32_t neighbour(const struct play *play, uint32_t rank, int side)
{
    return (side ? rank + 1 : rank + play->ranks - 1) % play->ranks;
}

/* A call that returns a little after `ready`, or after it is entered. */
static uint64_t call(struct play *play, uint32_t rank, struct signature signature, uint64_t request,
                     uint64_t ready)
{
    struct player *player = &play->players[rank];
    struct built_thread *thread = main_thread(play->built, rank);
    const uint64_t enter = player->now + about(play, 400);
    player->now = MAX(enter, ready) + about(play, 1000);
    return request ? put_follow_up(thread, request, signature, enter, player->now)
                   : put_event(thread, signature, enter, player->now);
}

static void mark(struct play *play, uint32_t rank, enum event_kind kind, uint64_t region)
{
    const uint64_t now = play->players[rank].now += about(play, 100);
    put_event(main_thread(play->built, rank),
              (struct signature){.object = region, .kind = (uint16_t)kind}, now, now);
}

/* Without a function, each sample is in one of three. */
static void work(struct play *play, uint32_t rank, uint64_t ns, uint64_t function)
{
    struct player *player = &play->players[rank];
    for (player->now += ns; player->sampled_until + SAMPLE_NS < player->now;) {
        struct sample sample = {
            .ticks = player->sampled_until += SAMPLE_NS,
            .cpu_ns = SAMPLE_NS,
            .depth = 2,
            .frames = {code_address_of(1, function
                                              ? function
                                              : 0x2000 + 0x100 * random_below(&play->random, 3)),
                       code_address_of(1, 0x3000)}};
        put_sample(&play->built->ranks[rank], &sample);
    }
}

static void work_and_send(struct play *play, uint32_t rank, uint64_t work_ns)
{
    struct player *player = &play->players[rank];
    mark(play, rank, EVENT_BEGIN, REGION_STEP);
    work(play, rank, about(play, work_ns), 0);
    mark(play, rank, EVENT_BEGIN, REGION_HALO);
    for (int side = 0; side < 2; side++) {
        const int32_t peer = (int32_t)neighbour(play, rank, side);
        player->receives[side] = call(play, rank, call_of(CALL_IRECV, peer, !side, 0), 0, 0);
        call(play, rank, call_of(CALL_SEND, peer, side, side ? 4096 : 64), 0, 0);
        player->sent[side] = player->now;
    }
}

static void receive(struct play *play, uint32_t rank)
{
    for (int side = 0; side < 2; side++) {
        const uint32_t peer = neighbour(play, rank, side);
        call(play, rank, call_of(CALL_WAIT, (int32_t)peer, !side, side ? 64 : 4096),
             play->players[rank].receives[side], play->players[peer].sent[!side] + LATENCY_NS);
    }
    mark(play, rank, EVENT_END, REGION_HALO);
}

static void step(struct play *play, uint64_t slow_work_ns)
{
    uint64_t last = 0;
    for (uint32_t rank = 0; rank < play->ranks; rank++)
        work_and_send(play, rank, rank == 1 ? slow_work_ns : WORK_NS);
    for (uint32_t rank = 0; rank < play->ranks; rank++) {
        receive(play, rank);
        last = MAX(last, play->players[rank].now);
    }
    for (uint32_t rank = 0; rank < play->ranks; rank++) {
        call(play, rank, call_of(CALL_ALLREDUCE, PEER_NONE, TAG_NONE, 8), 0, last + LATENCY_NS);
        mark(play, rank, EVENT_END, REGION_STEP);
    }
}

static void stall(struct play *play, uint32_t rank, uint64_t ms, uint64_t function)
{
    play->players[rank].sampled_until = play->players[rank].now;
    work(play, rank, ms * NS_PER_MS + 1, function);
}

static void meet(struct play *play)
{
    uint64_t last = 0;
    for (uint32_t rank = 0; rank < play->ranks; rank++)
        last = MAX(last, play->players[rank].now);
    for (uint32_t rank = 0; rank < play->ranks; rank++)
        call(play, rank, call_of(CALL_BARRIER, PEER_NONE, TAG_NONE, 0), 0, last + LATENCY_NS);
}

static void add_events(struct play *play)
{
    const uint32_t last = play->ranks - 1;
    stall(play, last, 40, 0x4000);
    call(play, last, call_of(CALL_RECV, 0, 9, 1 << 20), 0, 0);
    call(play, 0, call_of(CALL_SEND, (int32_t)last, 9, 1 << 20), 0, play->players[last].now);
    meet(play);
    stall(play, 1, 200, 0x5000);
    meet(play);
    stall(play, 1, 120, 0x6000);
    meet(play);
    stall(play, last, 20, 0x7000);
    play->built->ranks[last].latest_ticks = play->players[last].now;
}

static void hang(struct play *play)
{
    for (uint32_t number = 0; number < play->ranks; number++) {
        struct built_rank *rank = &play->built->ranks[number];
        const struct signature stuck = number < 2 ? call_of(CALL_RECV, (int32_t)(1 - number), 9, 0)
                                                  : call_of(CALL_BARRIER, PEER_NONE, TAG_NONE, 0);
        const uint64_t now = play->players[number].now;
        put_record(rank, &current_layout,
                   &(struct current_record){0, stuck.call, stuck.site, stuck.object, stuck.peer,
                                            stuck.tag, now + 1});
        rank->latest_ticks = now + NS_PER_S;
    }
    built_kill(play->built);
}

static void start(struct play *play, uint32_t number)
{
    struct built_rank *rank = &play->built->ranks[number];
    struct player *player = &play->players[number];
    snprintf(player->host, sizeof player->host, "node%03u", number / RANKS_PER_NODE);
    player->now = player->sampled_until = START_TICKS;
    rank->process.host = player->host;
    rank->process.program = "synthetic";
    rank->process.sample_period_ns = SAMPLE_NS;
    rank->rows_per_chunk = 4096;
    put_record(rank, &module_layout, &(struct module_record){1, "/absent/synthetic"});
    put_record(rank, &region_layout, &(struct region_record){REGION_STEP, "step"});
    put_record(rank, &region_layout, &(struct region_record){REGION_HALO, "halo"});
    put_sample(rank, &(struct sample){.kind = SAMPLE_START, .ticks = START_TICKS});
}

int main(int count, char **arguments)
{
    const char *ending = count == 5 ? arguments[4] : "";
    const uint32_t ranks = count == 4 || count == 5 ? (uint32_t)strtoul(arguments[2], NULL, 10) : 0;
    if (ranks < 2) {
        fputs("Usage: synthetic FOLDER RANKS STEPS [eventful | hung], with at least 2 ranks\n",
              stderr);
        return 2;
    }
    const uint64_t steps = strtoull(arguments[3], NULL, 10);
    struct play play = {built_create(ranks), calloc(ranks, sizeof *play.players), ranks};
    for (uint32_t rank = 0; rank < ranks; rank++)
        start(&play, rank);
    for (uint64_t number = 0; number < steps; number++)
        step(&play, number == 2 * steps / 3 ? 20 * WORK_NS : 3 * WORK_NS / 2);
    if (strcmp(ending, "eventful") == 0)
        add_events(&play);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const struct player *player = &play.players[rank];
        put_sample(&play.built->ranks[rank],
                   &(struct sample){.kind = SAMPLE_STOP,
                                    .ticks = player->now,
                                    .cpu_ns = player->now - player->sampled_until});
    }
    if (strcmp(ending, "hung") == 0)
        hang(&play);
    else
        built_finalize(play.built, 0);
    free(play.players);
    if (rename(play.built->run.folder.text, arguments[1]) == 0)
        return 0;
    perror(arguments[1]);
    built_destroy(play.built);
    return 1;
}
