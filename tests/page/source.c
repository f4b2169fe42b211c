/* A walk that skips blocks of the analysed trace gives the slices of one that reads them all. */

#include "output/page/source.h"

#include <string.h>

#include "support/random_run.h"
#include "support/story.h"

struct seen {
    struct track_key track;
    struct page_slice slice;
};

struct watcher {
    int64_t from_ns, to_ns;
    struct array seen;      /* What touches that time, with its parts. */
    struct array ends_ns;   /* Of each thread's life. */
    bool kept[TRACK_KINDS]; /* The latest slice that was no part. */
    uint64_t visits;
};

static bool touches(const struct watcher *watcher, int64_t from_ns, int64_t to_ns)
{
    return to_ns >= watcher->from_ns && from_ns < watcher->to_ns;
}

static void see(void *context, const struct track_key *track, const struct page_slice *slice)
{
    struct watcher *watcher = context;
    watcher->visits++;
    if (!(slice->flags & SLICE_PART))
        watcher->kept[track->kind] = touches(watcher, slice->from_ns, slice->to_ns);
    struct seen seen = {*track, *slice};
    seen.slice.text = NULL;
    if (watcher->kept[track->kind])
        array_push(&watcher->seen, &seen);
}

static void end_thread(void *watcher, const struct thread_life *life)
{
    array_push(&((struct watcher *)watcher)->ends_ns, &life->to_ns);
}

static bool go_on(void *watcher)
{
    return watcher;
}

static bool wants_nodes(void *watcher, const struct thread_life *life, int64_t from_ns,
                        int64_t to_ns)
{
    (void)life;
    return touches(watcher, from_ns, to_ns);
}

static struct watcher watcher_of(int64_t from_ns, int64_t to_ns)
{
    return (struct watcher){from_ns, to_ns, ARRAY_OF(struct seen), ARRAY_OF(int64_t)};
}

static void watcher_free(struct watcher *watcher)
{
    array_free(&watcher->seen);
    array_free(&watcher->ends_ns);
}

/* The time is limited as by --from and --to, or as on a page that has room for no more. */
static struct watcher walk(struct source *source, int64_t from_ns, int64_t to_ns, bool by_options)
{
    struct watcher watcher = watcher_of(from_ns, to_ns);
    source->from_ns = by_options ? from_ns : 0;
    source->to_ns = by_options ? to_ns : MAX_NS;
    source_walk(
        source, "",
        &(struct track_visitor){see, end_thread, go_on, &watcher, by_options ? NULL : wants_nodes});
    return watcher;
}

static void assert_same(const struct array *found, const struct array *expected)
{
    assert_int_equal(found->count, expected->count);
    for (size_t i = 0; i < found->count; i++)
        assert_memory_equal(array_at(found, i), array_at(expected, i), found->item_size);
}

/* Returns how many slices the walks gave at most. */
static uint64_t check_time(struct source *source, const struct watcher *whole, int64_t from_ns,
                           int64_t to_ns)
{
    uint64_t visits = 0;
    struct watcher expected = watcher_of(from_ns, to_ns);
    ARRAY_EACH (const struct seen, seen, &whole->seen)
        see(&expected, &seen->track, &seen->slice);
    for (int by_options = 0; by_options < 2; by_options++) {
        struct watcher found = walk(source, from_ns, to_ns, by_options);
        assert_same(&found.seen, &expected.seen);
        assert_same(&found.ends_ns, &whole->ends_ns);
        assert_true(!by_options || found.visits == found.seen.count);
        visits = MAX(visits, found.visits);
        watcher_free(&found);
    }
    watcher_free(&expected);
    return visits;
}

/* The times lie at the ends of each block, where a call's parts, a wait or the path run on. */
static void check_all_times(const struct run *run)
{
    struct merged merged = merge_with(run, 1, 0);
    struct selection selection = select_all(run, &merged, WHOLE_TIME);
    struct source source;
    source_open(&source, &selection, 1000);
    READING_EACH_RANK (rank, &source.reading, NULL, rank_load_totals)
        continue;
    source_lay_spans(&source);

    struct watcher whole = walk(&source, 0, MAX_NS, true);
    uint64_t fewest = UINT64_MAX;
    ARRAY_EACH (const struct analysed_block, block, &source.reading.trace.blocks) {
        const int64_t exit_ns = analysed_node(&source.reading.trace, block->first).exit_ns;
        const uint64_t visits = check_time(&source, &whole, block->to_ns, block->to_ns + 1);
        fewest = MIN(fewest, visits);
        check_time(&source, &whole, block->from_ns, block->from_ns + 1);
        check_time(&source, &whole, exit_ns + 1, exit_ns + 20000);
    }
    assert_true(fewest < whole.visits);
    assert_int_equal(source_close(&source, &(struct error){0}), 0);

    watcher_free(&whole);
    array_free(&selection.ranks);
    merged_free(&merged);
}

TEST(a_part_of_a_random_run_has_the_slices_of_the_whole)
{
    struct built_run *built = random_run(3, 2, 20000);
    check_all_times(&built->run);
    built_destroy(built);
}

/* Rank 1 polls for a message through three blocks. Rank 0 sends it after a call with as many
 * parts, and then ends long before rank 1. */
TEST(so_it_has_where_a_wait_and_a_call_are_longer_than_a_block)
{
    struct built_run *built = built_create(2);
    struct signature poll = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
    struct signature part = call_of(CALL_SEND, PEER_NONE, 0, 8);
    poll.flags |= FLAG_POLLING;
    part.flags |= FLAG_PART;
    story_mark(main_thread(built, 1), EVENT_VALUE, "lasts to the end", 1, 0, 0);
    const uint64_t request = story_call(built, 1, CALL_IRECV, 0, 1, 2);
    story_call(built, 0, CALL_SEND, PEER_NONE, 5, 6);
    for (uint64_t i = 0; i < 10000; i++) {
        put_event(main_thread(built, 0), part, AT(6), AT(6));
        put_event(main_thread(built, 1), poll, AT(10) + 1000 * i, AT(10) + 1000 * i + 900);
    }
    story_call(built, 0, CALL_SEND, 1, 20, 21);
    put_follow_up(main_thread(built, 1), request, call_of(CALL_WAIT, 0, 0, 8), AT(20), AT(22));
    story_call(built, 1, CALL_SEND, PEER_NONE, 40, 41);
    built_finalize(built, 0);
    check_all_times(&built->run);
    built_destroy(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_of_a_random_run_has_the_slices_of_the_whole),
        cmocka_unit_test(so_it_has_where_a_wait_and_a_call_are_longer_than_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
