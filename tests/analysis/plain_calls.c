/* The short loops for series of plain calls, against the general code. A rank that has counters is
 * walked one event at a time, and so never enters those loops. */

#include <stdlib.h>

#include "support/builder.h"
#include "support/merging.h"
#include "support/testing.h"
#include "util/hash.h"

#define RANKS 3
#define STEPS 3000

struct program {
    struct built_run *built;
    uint64_t random;
    uint64_t now[RANKS];
    bool in_region[RANKS];
};

/* Mostly short, and now and then zero or long. */
static uint64_t any_ticks(struct program *program)
{
    const uint64_t choice = random_below(&program->random, 40);
    return choice == 0 ? 0 : random_below(&program->random, choice == 1 ? 60000 : 900);
}

/* It lasts up to `ready_ticks` at least, but for a rare error of the clock. Returns its start. */
static uint64_t call(struct program *program, uint32_t rank, struct signature signature,
                     uint64_t ready_ticks)
{
    const uint64_t enter_ticks = program->now[rank] + any_ticks(program);
    ready_ticks = random_below(&program->random, 100) ? ready_ticks : 0;
    const uint64_t ticks = any_ticks(program);
    program->now[rank] = ticks + MAX(enter_ticks, ready_ticks);
    signature.site += random_below(&program->random, 2);
    put_event(main_thread(program->built, rank), signature, enter_ticks, program->now[rank]);
    return enter_ticks;
}

static void add_part(struct program *program, uint32_t rank, struct signature part,
                     const uint64_t *values, uint32_t count)
{
    part.flags |= FLAG_PART;
    put_event_with(main_thread(program->built, rank), part, program->now[rank], program->now[rank],
                   values, count);
}

static void pass_message(struct program *program, uint32_t from, uint32_t to, uint64_t choice)
{
    const uint64_t bytes = choice % 8 ? 8 : 100000;
    const uint64_t sent_ticks = call(program, from, call_of(CALL_SEND, (int32_t)to, 0, bytes),
                                     program->now[to] * (bytes > 8));
    const struct signature receive = call_of(CALL_RECV, (int32_t)from, 0, bytes);
    if (choice % 5) {
        call(program, to, receive, sent_ticks);
    } else {
        call(program, to, call_of(CALL_SEND, PEER_NONE, 0, 0), sent_ticks);
        add_part(program, to, receive, NULL, 0);
    }
    if (choice % 31 == 0)
        add_part(program, to, (struct signature){.kind = EVENT_STACK}, (uint64_t[]){0x10, 0x20}, 2);
}

static void take_step(struct program *program)
{
    const uint32_t rank = (uint32_t)random_below(&program->random, RANKS);
    const uint64_t choice = random_below(&program->random, 1000);
    if (choice < 900) {
        pass_message(program, rank, (rank + 1 + (choice < 100)) % RANKS, choice);
    } else if (choice < 950) {
        const uint64_t ready_ticks = MAX(MAX(program->now[0], program->now[1]), program->now[2]);
        for (uint32_t member = 0; member < RANKS; member++)
            call(program, member, call_of(CALL_ALLREDUCE, PEER_NONE, TAG_NONE, 8),
                 ready_ticks + 900);
    } else if (choice < 970) {
        program->in_region[rank] = !program->in_region[rank];
        put_event(main_thread(program->built, rank),
                  (struct signature){.object = hash_text(0, "region"),
                                     .peer = PEER_NONE,
                                     .kind = program->in_region[rank] ? EVENT_BEGIN : EVENT_END},
                  program->now[rank], program->now[rank]);
    } else {
        put_sample(&program->built->ranks[rank], &(struct sample){0,
                                                                  ++program->now[rank],
                                                                  .cpu_ns = 5000,
                                                                  .kind = SAMPLE_APPLICATION,
                                                                  .depth = 1,
                                                                  {0x100 + choice % 3 * 0x10}});
    }
}

static char *summary_of(uint64_t seed, bool has_counters)
{
    struct program program = {built_create(RANKS), seed, {START_TICKS, START_TICKS, START_TICKS}};
    for (struct built_rank *rank = program.built->ranks; rank < program.built->ranks + RANKS;
         rank++) {
        rank->rows_per_chunk = seed % 2 ? 50 : CHUNK_ROWS;
        put_record(rank, &region_layout, &(struct region_record){hash_text(0, "region"), "region"});
        if (has_counters)
            put_record(rank, &counter_layout, &(struct counter_record){0, "cycles"});
    }
    for (int step = 0; step < STEPS; step++)
        take_step(&program);
    built_finalize(program.built, 0);
    struct merged merged = merge_with(&program.built->run, 1 + (uint32_t)seed % RANKS, 0);
    assert_true(count_at(json_of(&merged), "messages.linked") > STEPS / 2);
    assert_true(json_array_size(json_at(json_of(&merged), "blame")) > 0);
    char *text = json_dumps(json_of(&merged), 0);
    merged_free(&merged);
    built_destroy(program.built);
    return text;
}

TEST(the_short_loops_find_what_the_general_code_does)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        char *quick = summary_of(seed, false);
        char *general = summary_of(seed, true);
        assert_string_equal(quick, general);
        free(quick);
        free(general);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_short_loops_find_what_the_general_code_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
