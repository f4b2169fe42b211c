#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>

#include "output/export/folded/stacks.h"
#include "output/export/perfetto/protobuf.h"
#include "output/export/timeline/links.h"
#include "output/export/timeline/threads.h"
#include "support/story.h"

/* A format that writes each rank's first thread as text: "name@enter{ ... }leave". */

static void note_enter(void *export, const struct export_slice *slice, int64_t ns)
{
    FILE *out = ((struct export *)export)->draft.file;
    fprintf(out, "%s", slice->name);
    if (slice->calls != 1)
        fprintf(out, "*%" PRIu64, slice->calls);
    fprintf(out, "@%" PRId64 "{ ", ns);
}

static void note_leave(void *export, const struct export_slice *slice, int64_t ns)
{
    (void)slice;
    fprintf(((struct export *)export)->draft.file, "}%" PRId64 " ", ns);
}

static void write_outline(struct export *export)
{
    EXPORT_EACH_RANK (rank, export)
        thread_walk(export, NULL, rank, rank->threads.entries.items,
                    &(struct thread_visitor){{note_enter, note_leave, export}});
}

static const struct format outline = {"outline", "", write_outline};

static const struct format *format_named(const char *name)
{
    size_t i = 0;
    while (strcmp(export_format(i)->name, name) != 0)
        i++;
    return export_format(i);
}

/* Appends the file to `text`, unless that is NULL. */
static struct export export_built(struct built_run *built, const struct format *format,
                                  struct window window, struct buffer *text)
{
    struct merged merged = merge_with(&built->run, 1, 0);
    struct selection selection = select_all(&built->run, &merged, window);
    struct export export;
    struct error error = {0};
    struct path path = run_file(&built->run, format->name);
    export_run(&export, &selection, format, path.text, &error);
    assert_string_equal(error.text, "");
    if (text)
        assert_int_equal(file_read(path.text, text), 0);
    array_free(&selection.ranks);
    merged_free(&merged);
    return (struct export){.reading.ranks_read = export.reading.ranks_read,
                           .written_calls = export.written_calls,
                           .written_messages = export.written_messages};
}

static void assert_export(struct built_run *built, const struct format *format,
                          struct window window, const char *expected)
{
    struct buffer text = {0};
    export_built(built, format, window, &text);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void put_call(struct built_run *built, enum built_call call, uint32_t flags, uint64_t from,
                     uint64_t to)
{
    struct signature signature = call_of(call, PEER_NONE, TAG_NONE, 0);
    signature.kind = EVENT_CALL;
    signature.flags = flags;
    put_event(main_thread(built, 0), signature, START_TICKS + from, START_TICKS + to);
}

static void put_marker(struct built_run *built, enum event_kind kind, uint64_t at)
{
    put_record(&built->ranks[0], &region_layout, &(struct region_record){7, "stage"});
    put_event(main_thread(built, 0), (struct signature){.object = 7, .kind = kind},
              START_TICKS + at, START_TICKS + at);
}

TEST(a_call_of_another_paradigm_is_on_the_timeline_and_is_no_mpi)
{
    struct built_run *built = built_create(1);
    put_record(&built->ranks[0], &call_layout,
               &(struct call_record){900, CLASS_OTHER, "omp_parallel"});
    put_call(built, CALL_SEND, 0, 30, 40);
    put_event(main_thread(built, 0),
              (struct signature){
                  .call = 900, .peer = PEER_NONE, .flags = PARADIGM_OPENMP << PARADIGM_SHIFT},
              START_TICKS + 10, START_TICKS + 70);
    built_finalize(built, START_TICKS + 100);
    assert_export(built, &outline, WHOLE_TIME,
                  "built@0{ omp_parallel@10{ MPI_Send@30{ }40 }70 }100 ");
    struct merged merged = merge_with(&built->run, 1, 0);
    assert_int_equal(merged.summary->calls.count, 1);
    assert_int_equal(llround(merged.summary->ranks.rows->mpi_s * 1e9), 10);
    merged_free(&merged);
    built_destroy(built);
}

/* A callback of a callback, and one that ends a region which began outside. */
TEST(callbacks_lie_inside_their_calls)
{
    struct built_run *built = built_create(1);
    built->ranks[0].rows_per_chunk = 2;
    put_marker(built, EVENT_BEGIN, 5);
    put_call(built, CALL_SEND, FLAG_NESTED, 30, 40);
    put_call(built, CALL_BCAST, FLAG_NESTED, 20, 50);
    put_marker(built, EVENT_END, 60);
    put_call(built, CALL_WAIT, 0, 10, 70);
    built_finalize(built, START_TICKS + 100);
    assert_export(built, &outline, WHOLE_TIME,
                  "built@0{ stage@5{ MPI_Wait@10{ MPI_Bcast@20{ MPI_Send@30{ }40 }50 }60 }60 "
                  "MPI_Wait*0@60{ }70 }100 ");
    assert_export(built, &outline, (struct window){25, 35},
                  "built*0@25{ stage*0@25{ MPI_Wait*0@25{ MPI_Bcast*0@25{ MPI_Send@30{ "
                  "}35 }35 }35 }35 }35 ");
    assert_export(built, format_named("folded"), WHOLE_TIME,
                  "[callers not recorded];[unknown code];MPI_Bcast 20\n"
                  "[callers not recorded];[unknown code];MPI_Send 10\n"
                  "[callers not recorded];[unknown code];MPI_Wait 30\n"
                  "[not sampled] 40\n");
    built_destroy(built);
}

TEST(the_sites_of_a_fold_share_its_time)
{
    struct built_run *built = built_create(1);
    struct signature poll = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
    poll.flags = FLAG_POLLING;
    put_event_with(main_thread(built, 0), poll, START_TICKS + 10, START_TICKS + 90,
                   (uint64_t[]){6, 30, 5, 5}, FOLD_VALUES);
    poll.call = CALL_WAIT;
    poll.flags |= FLAG_PART;
    put_event_with(main_thread(built, 0), poll, START_TICKS + 90, START_TICKS + 90,
                   (uint64_t[]){5, 20, 4, 4}, FOLD_VALUES);
    built_finalize(built, START_TICKS + 100);
    assert_export(built, &outline, WHOLE_TIME,
                  "built@0{ [polling]@10{ MPI_Test*6@10{ }40 MPI_Wait*5@40{ }60 }90 }100 ");
    built_destroy(built);
}

/* The second message's receive is posted, and the job is killed before it completes. */
TEST(only_perfetto_has_a_message_that_was_never_received)
{
    struct built_run *built = story_begin(2);
    story_call(built, 0, CALL_SEND, 1, 1, 2);
    story_call(built, 1, CALL_RECV, 0, 0, 3);
    story_call(built, 1, CALL_IRECV, 0, 4, 5);
    story_call(built, 0, CALL_SEND, 1, 6, 7);
    built_kill(built);
    assert_int_equal(
        export_built(built, format_named("perfetto"), WHOLE_TIME, NULL).written_messages, 2);
    if (!format_named("otf2")->unavailable)
        assert_int_equal(
            export_built(built, format_named("otf2"), WHOLE_TIME, NULL).written_messages, 1);
    built_destroy(built);
}

TEST(many_ranks_need_few_open_files)
{
    const uint32_t ranks = 200;
    struct built_run *built = story_begin(ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        story_call(built, rank, CALL_SEND, (int32_t)((rank + 1) % ranks), 1, 2);
        story_call(built, rank, CALL_RECV, (int32_t)((rank + ranks - 1) % ranks), 2, 3);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, 3, 4);
    }
    built_finalize(built, 0);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, usual.rlim_max}), 0);
    const struct format *format;
    for (size_t i = 0; (format = export_format(i)); i++) {
        if (format->unavailable)
            continue;
        struct export export = export_built(built, format, WHOLE_TIME, NULL);
        assert_int_equal(export.reading.ranks_read, ranks);
        assert_int_equal(export.written_calls, 3 * ranks);
        assert_int_equal(export.written_messages, format->is_timeline ? ranks : 0);
    }
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    built_destroy(built);
}

static struct {
    int64_t now_ns;
    uint64_t lanes, slices, total_ns;
} laid;

static void begin_lane(void *context, const struct laid_span *first)
{
    (void)context;
    assert_int_equal(first->lane, laid.lanes++);
    laid.now_ns = 0;
}

static void enter_in_lane(void *context, const struct export_slice *slice, int64_t ns)
{
    (void)context;
    assert_true(ns >= laid.now_ns);
    laid.now_ns = ns;
    laid.slices += slice->calls;
}

static void leave_in_lane(void *context, const struct export_slice *slice, int64_t ns)
{
    (void)context, (void)slice;
    laid.total_ns += (uint64_t)(ns - laid.now_ns);
    laid.now_ns = ns;
}

static void write_lanes(struct export *export)
{
    write_outline(export);
    lanes_walk(export,
               &(struct thread_visitor){{enter_in_lane, leave_in_lane}, .begin_lane = begin_lane});
}

TEST(intervals_take_as_many_lanes_as_overlap)
{
    enum {
        INTERVALS = 500,
        END_NS = 2000
    };
    uint64_t seed = 1;
    uint64_t open[END_NS] = {0};
    uint64_t most = 0;
    uint64_t total_ns = 0;
    struct built_run *built = built_create(1);
    for (int i = 0; i < INTERVALS; i++) {
        const uint64_t from_ns = random_below(&seed, END_NS - 200);
        const uint64_t length_ns = 1 + random_below(&seed, 200);
        put_event_with(main_thread(built, 0),
                       (struct signature){.object = 7, .kind = EVENT_INTERVAL},
                       START_TICKS + END_NS, START_TICKS + END_NS,
                       (uint64_t[]){END_NS - from_ns, length_ns}, 2);
        total_ns += length_ns;
        for (uint64_t ns = from_ns; ns < from_ns + length_ns; ns++) {
            open[ns]++;
            most = MAX(most, open[ns]);
        }
    }
    built_finalize(built, 0);
    export_built(built, &(struct format){"lanes", "", write_lanes}, WHOLE_TIME, NULL);
    assert_int_equal(laid.slices, INTERVALS);
    assert_int_equal(laid.total_ns, total_ns);
    assert_int_equal(laid.lanes, most);
    built_destroy(built);
}

enum {
    LONG_NAMES = 5000,
    LONG_NAME_BYTES = 4000
};

static void write_stacks(struct export *export)
{
    static char long_name[LONG_NAME_BYTES];
    struct stacks stacks = stacks_of(export);
    for (int i = 0; i < 2; i++)
        stacks_add(&stacks, stack_tree_call(&stacks.tree, 0, "a;b\nc"), "bad\xff", 1.4);
    for (int i = 0; i < LONG_NAMES; i++) {
        snprintf(long_name, sizeof long_name, "z%0*d", LONG_NAME_BYTES - 2, i);
        stacks_add(&stacks, stack_tree_call(&stacks.tree, 0, "a;b\nc"), long_name, 1);
    }
    assert_true(ftell(export->draft.file) > 0);
    stacks_close(&stacks);
    export->reading.ranks_read = 1;
}

TEST(stacks_stay_one_line_each_and_leave_memory_when_it_is_full)
{
    struct built_run *built = built_create(1);
    struct buffer text = {0};
    built_finalize(built, START_TICKS + 100);
    export_built(built, &(struct format){"stacks", "", write_stacks}, WHOLE_TIME, &text);
    const char first[] = "a\\x3bb\\nc;bad\\xff 3\n";
    assert_memory_equal(text.data, first, strlen(first));
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    assert_int_equal(lines, 1 + LONG_NAMES);
    buffer_free(&text);
    built_destroy(built);
}

/* The sizes at which the size itself needs a second and a third byte. */
TEST(protobuf_sizes_grow)
{
    static const size_t sizes[] = {0, 127, 128, 16383, 16384};
    static char text[16385];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct buffer out = {0};
        memset(text, 'x', sizes[i]);
        proto_text(&out, 2, text);
        struct cursor in = cursor_over(&out);
        assert_int_equal(cursor_varint(&in), 0x12);
        assert_int_equal(cursor_varint(&in), sizes[i]);
        assert_int_equal(in.left, sizes[i]);
        assert_memory_equal(in.next, text, sizes[i]);
        buffer_free(&out);
    }
}

/* The samples end after 4 ms, and the events after 10. */
TEST(a_killed_ranks_time_past_its_samples_is_not_sampled)
{
    struct built_run *built = story_begin(1);
    put_sample(&built->ranks[0], &(struct sample){.ticks = AT(4),
                                                  .cpu_ns = MS(4),
                                                  .depth = 1,
                                                  .frames = {code_address_of(1, 0x10)}});
    put_call(built, CALL_SEND, 0, MS(9), MS(10));
    built_kill(built);
    const struct window windows[] = {WHOLE_TIME, {0, MS(10)}};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        struct buffer text = {0};
        export_built(built, format_named("folded"), windows[i], &text);
        assert_contains(buffer_text(&text), "[not sampled] 5000000\n");
        assert_contains(buffer_text(&text), "app+0x10 4000000\n");
        buffer_free(&text);
    }
    built_destroy(built);
}

static void write_arrival(struct export *export)
{
    struct links links;
    links_open(&links, export, (struct link_rules){0});
    const struct event_link *arrival = links_find(&links, 1, 0);
    fprintf(export->draft.file, "%" PRId64, arrival ? arrival->ns : -1);
    links_close(&links);
    export->reading.ranks_read = 2;
}

TEST(a_message_arrives_after_it_was_sent_whatever_the_clocks_say)
{
    struct built_run *built = story_begin(2);
    story_call(built, 1, CALL_RECV, 0, 1, 2);
    story_call(built, 0, CALL_SEND, 1, 3, 4);
    built_finalize(built, 0);
    assert_export(built, &(struct format){"arrival", "", write_arrival}, WHOLE_TIME, "3000001");
    built_destroy(built);
}

TEST(a_pause_is_told_from_the_time_before_the_trace_window)
{
    struct built_run *built = built_create(1);
    const struct window_record window = {AT(1), UINT64_MAX};
    put_record(built->ranks, &window_layout, &window);
    pauses_set_window(&built->ranks->pauses, window);
    put_call(built, CALL_SEND, 0, MS(2), MS(3));
    story_pause(built, 0, 4, 5);
    built_finalize(built, AT(6));
    struct buffer text = {0};
    export_built(built, &outline, WHOLE_TIME, &text);
    assert_contains(buffer_text(&text), "[not traced]@0{ }1000000 ");
    assert_contains(buffer_text(&text), "[paused]@4000000{ }5000000 ");
    buffer_free(&text);
    built_destroy(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_of_another_paradigm_is_on_the_timeline_and_is_no_mpi),
        cmocka_unit_test(callbacks_lie_inside_their_calls),
        cmocka_unit_test(the_sites_of_a_fold_share_its_time),
        cmocka_unit_test(only_perfetto_has_a_message_that_was_never_received),
        cmocka_unit_test(many_ranks_need_few_open_files),
        cmocka_unit_test(intervals_take_as_many_lanes_as_overlap),
        cmocka_unit_test(stacks_stay_one_line_each_and_leave_memory_when_it_is_full),
        cmocka_unit_test(protobuf_sizes_grow),
        cmocka_unit_test(a_killed_ranks_time_past_its_samples_is_not_sampled),
        cmocka_unit_test(a_message_arrives_after_it_was_sent_whatever_the_clocks_say),
        cmocka_unit_test(a_pause_is_told_from_the_time_before_the_trace_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
