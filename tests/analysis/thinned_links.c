/* Links, instances and regions of a thinned trace. Each message's size is its serial number, so the
 * right link is known without counting. */

#include <stdlib.h>

#include "analysis/match/linking.h"
#include "query/scenes.h"
#include "support/random_run.h"
#include "support/thinned.h"

#define ROUNDS 6000
#define MAX_BURST 6
#define ROUND_NS 40000

struct talk {
    struct built_run *built;
    uint64_t random, serial, now;
    int tags; /* How many there are. */
};

static uint64_t act(struct talk *talk, uint32_t rank, struct signature signature)
{
    talk->now += 100;
    return put_event(main_thread(talk->built, rank), signature, talk->now, talk->now + 50);
}

static void follow_up(struct talk *talk, uint32_t thread, uint64_t request,
                      struct signature signature)
{
    talk->now += 100;
    put_follow_up(&talk->built->ranks[1].threads[thread], request, signature, talk->now,
                  talk->now + 50);
}

static void post_and_cancel(struct talk *talk, int32_t tag)
{
    const uint64_t request = act(talk, 1, call_of(CALL_IRECV, 0, tag, 0));
    struct signature end = call_of(CALL_WAIT, PEER_NONE, TAG_NONE, 0);
    end.flags |= FLAG_CANCELLED;
    follow_up(talk, 0, request, call_of(CALL_CANCEL, PEER_NONE, TAG_NONE, 0));
    follow_up(talk, 0, request, end);
}

/* Rank 0 sends a few messages. Rank 1 receives them in one of several ways, and may complete them
 * in another order, or on another thread. Then both meet in a collective that has a serial too. */
static void add_round(struct talk *talk)
{
    const size_t count = 1 + random_below(&talk->random, MAX_BURST);
    struct signature ends[MAX_BURST];
    uint64_t requests[MAX_BURST];
    for (size_t i = 0; i < count; i++) {
        const int32_t tag = (int32_t)random_below(&talk->random, (uint64_t)talk->tags);
        act(talk, 0, call_of(CALL_SEND, 1, tag, ++talk->serial));
        ends[i] = call_of(CALL_WAIT, 0, tag, talk->serial);
        const uint64_t way = random_below(&talk->random, 8);
        if (way == 0)
            post_and_cancel(talk, tag);
        requests[i] =
            way < 3
                ? 0
                : act(talk, 1,
                      call_of(CALL_IRECV, way == 3 ? PEER_ANY : 0, way == 4 ? TAG_ANY : tag, 0));
        if (way < 3)
            act(talk, 1, call_of(CALL_RECV, 0, tag, talk->serial));
    }
    for (size_t i = count; i--;)
        if (requests[i])
            follow_up(talk, random_below(&talk->random, 16) == 0, requests[i], ends[i]);
    talk->serial++;
    for (uint32_t rank = 0; rank < 2; rank++)
        act(talk, rank, call_of(CALL_BCAST, 0, TAG_NONE, talk->serial));
}

static struct built_run *talk_with(uint64_t seed, int tags)
{
    struct talk talk = {built_create(2), seed, .tags = tags};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        talk.now = START_TICKS + round * ROUND_NS;
        act(&talk, 1, (struct signature){.kind = EVENT_CALL});
        add_round(&talk);
    }
    built_finalize(talk.built, 0);
    return talk.built;
}

struct verdict {
    uint64_t links, instances, wrong, messages, bytes;
};

static void check_links(void *context, const struct link_batch *links)
{
    struct verdict *verdict = context;
    for (size_t i = 0; i < links->count; i++) {
        if (!END_FIELD(links->receives[i], completed.exit_ticks) || links->ambiguous[i])
            continue;
        verdict->links++;
        verdict->wrong += END_FIELD(links->sends[i], bytes) != END_FIELD(links->receives[i], bytes);
    }
}

static void add_pair(void *context, const struct pair *pair)
{
    ((struct verdict *)context)->messages += pair->messages;
    ((struct verdict *)context)->bytes += pair->bytes;
}

static void check_instance(void *context, const struct instance *instance)
{
    struct verdict *verdict = context;
    verdict->instances++;
    verdict->wrong +=
        instance->count != 2 || instance->members[0].bytes != instance->members[1].bytes;
}

static struct verdict judge(const struct run *run, bool *folds_tags)
{
    struct worker worker = worker_for(run, &EXCHANGE_ALONE, 0);
    for (uint32_t number = 0; number < run->ranks; number++) {
        SCOPED(rank) rank;
        assert_int_equal(rank_load(&rank, run, number, &(struct error){0}), 0);
        thinning_intersect(&worker.thinning, &rank.thinning);
    }
    struct verdict verdict = {0};
    SCOPED(warnings) warnings;
    warnings_init(&warnings);
    const struct link_counts counts = linking_run(
        &worker, &(struct link_visitor){check_links, add_pair, check_instance, &verdict},
        &warnings);
    assert_int_equal(warnings.entries.entries.count, 0);
    assert_int_equal(counts.messages.unmatched_sends + counts.messages.unmatched_receives, 0);
    assert_int_equal(verdict.wrong, 0);
    *folds_tags = worker.thinning.folds_tags;
    return verdict;
}

static void check_thinning_twice(uint64_t seed, int tags, bool folds_tags)
{
    struct built_run *built = talk_with(seed, tags);
    bool has_folded = false;
    const struct verdict whole = judge(&built->run, &has_folded);
    thin_rank(&built->run, 0, (struct thinning_wish){0.5, 64, 16, .whole_end = 0.3});
    thin_rank(&built->run, 1, (struct thinning_wish){0.25, 64, 16, .whole_end = 0.1});
    const struct verdict once = judge(&built->run, &has_folded);
    thin_rank(&built->run, 0, (struct thinning_wish){0.07, 16, 8});
    const struct verdict twice = judge(&built->run, &has_folded);
    assert_int_equal(has_folded, folds_tags);
    assert_in_range(once.links, whole.links / 5, whole.links / 2);
    assert_in_range(twice.links, whole.links / 25, whole.links / 8);
    assert_in_range(twice.instances, ROUNDS / 25, ROUNDS / 8);
    assert_int_equal(twice.messages, whole.messages);
    assert_int_equal(twice.bytes, whole.bytes);
    built_destroy(built);
}

TEST(every_link_is_right_and_the_traffic_is_whole)
{
    for (uint64_t seed = 1; seed <= 6; seed++)
        check_thinning_twice(seed, 1 + (int)seed % 3, false);
}

TEST(so_it_is_where_tags_are_too_many_to_count_each)
{
    for (uint64_t seed = 1; seed <= 3; seed++)
        check_thinning_twice(seed, 1000000, true);
}

/* The rows of a CSV table, without its header. A row may end early, at an empty cell. */
static size_t count_rows_in(const char *rows, const char *table, size_t *missing)
{
    size_t count = 0;
    for (const char *row = strchr(rows, '\n'), *end; (end = strchr(row + 1, '\n'));
         row = end, count++) {
        const char *empty = memmem(row, (size_t)(end - row), ",,", 2);
        *missing += !memmem(table, strlen(table), row, (size_t)((empty ? empty : end) - row) + 1);
    }
    return count;
}

TEST(the_tables_of_a_random_run_lose_rows_and_change_none)
{
    static const char *const tables[] = {"collectives", "matrix"};
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct built_run *built = random_run(seed, 3, 20000);
        char *before[COUNT_OF(tables)];
        struct merged merged = merge_with(&built->run, 1, 0);
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            before[i] = dump_text(&built->run, &merged, tables[i]);
        merged_free(&merged);
        thin_run(&built->run, (struct thinning_wish){0.25, 16, 8});
        merged = merge_with(&built->run, 2, 0);
        for (size_t i = 0; i < COUNT_OF(tables); i++) {
            char *after = dump_text(&built->run, &merged, tables[i]);
            size_t changed = 0;
            assert_true(count_rows_in(after, before[i], &changed) > 5);
            assert_int_equal(changed, 0);
            free(after);
            free(before[i]);
        }
        merged_free(&merged);
        built_destroy(built);
    }
}

/* Each iteration is a phase that lasts 100 us, within a region that lasts all run, and has a region
 * of 60 us in which it makes a call. */
TEST(regions_and_iterations_are_known_after_a_skip)
{
    struct scene scene = {built_create(1)};
    uint64_t random = 1;
    mark(&scene, 0, EVENT_BEGIN, "all", 0);
    for (uint64_t ns = 0; ns < 500 * NS_PER_MS; ns += 100 * NS_PER_US) {
        mark(&scene, 0, EVENT_PHASE, "step", ns);
        mark(&scene, 0, EVENT_BEGIN, "solve", ns + 10 * NS_PER_US);
        call(&scene, 0, CALL_BARRIER, PEER_NONE, ns + 20 * NS_PER_US,
             ns + 30 * NS_PER_US + random_below(&random, 9999));
        mark(&scene, 0, EVENT_END, "solve", ns + 70 * NS_PER_US);
    }
    mark(&scene, 0, EVENT_END, "all", 500 * NS_PER_MS);
    built_finalize(scene.built, 0);
    thin_run(&scene.built->run, (struct thinning_wish){0.25, 32, 4});
    thin_run(&scene.built->run, (struct thinning_wish){0.1, 16, 4});
    scene_open(&scene);
    assert_int_equal(count_at(row_named(json_of(&scene.merged), "regions", "solve"), "calls"),
                     5000);

    char *spans = dump_text(&scene.built->run, &scene.merged, "spans");
    size_t whole = 0;
    for (char *row = strtok(strchr(spans, '\n'), "\r\n"); row; row = strtok(NULL, "\r\n")) {
        char *cells[13];
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            cells[i] = strsep(&row, ",");
        const long from_ns = strtol(cells[3], NULL, 10);
        const long ns = strtol(cells[7], NULL, 10) - from_ns;
        if (strcmp(cells[12], "1") == 0 || strcmp(cells[12], "true") == 0)
            continue;
        whole++;
        assert_int_equal(ns, *cells[0] == 'a'     ? 500 * NS_PER_MS
                             : cells[0][1] == 'o' ? 60000
                                                  : 100000);
        if (strcmp(cells[0], "step") == 0)
            assert_int_equal(strtol(cells[2], NULL, 10), from_ns / 100000);
    }
    assert_in_range(whole, 400, 1200);
    free(spans);
    scene_close(&scene);
}

/* Rank 1 is once 200 ms late for a barrier, among 6,000 that take 20 us. */
TEST(a_lone_stall_is_kept_where_there_is_no_room_for_long_events)
{
    for (int stalled = 500; stalled < ROUNDS; stalled += 1000) {
        struct scene scene = {built_create(2)};
        uint64_t ns = 0;
        for (int round = 0; round < ROUNDS; round++, ns += ROUND_NS) {
            const uint64_t from_ns = ns;
            ns += round == stalled ? 200 * NS_PER_MS : 0;
            call(&scene, 0, CALL_BARRIER, PEER_NONE, from_ns, ns + ROUND_NS / 2);
            call(&scene, 1, CALL_BARRIER, PEER_NONE, ns, ns + ROUND_NS / 2);
        }
        built_finalize(scene.built, 0);
        built_finalize(scene.built, 1);
        thin_run(&scene.built->run, (struct thinning_wish){0.002, 2, .long_events = 0});
        scene_open(&scene);
        assert_true(scene.merged.summary->estimate.long_s < 0.2);
        assert_float_equal(scene.merged.summary->waits.rows->time_s, 0.2, 1e-4);
        scene_close(&scene);
    }
}

TEST(events_count_against_the_analysis_however_few_bytes_they_take)
{
    enum {
        EVENTS = 200000,
        SCRATCH_BYTES_PER_EVENT = 12
    };
    struct scene scene = {built_create(1)};
    scene.built->ranks->encoder.prefers_speed = true;
    scene.built->ranks->rows_per_chunk = CHUNK_ROWS;
    for (uint64_t i = 0; i < EVENTS; i++)
        call(&scene, 0, CALL_BARRIER, PEER_NONE, 100 * i, 100 * i + 50);
    built_finalize(scene.built, 0);
    scene.built->run.max_scratch_bytes = (uint64_t)SCRATCH_BYTES_PER_EVENT * EVENTS / 2;
    scene_open(&scene);
    assert_true(scene.merged.summary->estimate.has_more);
    scene_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_link_is_right_and_the_traffic_is_whole),
        cmocka_unit_test(so_it_is_where_tags_are_too_many_to_count_each),
        cmocka_unit_test(the_tables_of_a_random_run_lose_rows_and_change_none),
        cmocka_unit_test(regions_and_iterations_are_known_after_a_skip),
        cmocka_unit_test(a_lone_stall_is_kept_where_there_is_no_room_for_long_events),
        cmocka_unit_test(events_count_against_the_analysis_however_few_bytes_they_take),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
