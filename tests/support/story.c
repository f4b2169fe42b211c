#include "support/story.h"

#include <string.h>

struct built_run *story_begin(uint32_t ranks)
{
    struct built_run *built = built_create(ranks);
    struct path program = path_format("%s/app", built->run.folder.text);
    for (struct built_rank *rank = built->ranks; rank < built->ranks + ranks; rank++) {
        rank->process.sample_period_ns = MS(1);
        put_record(rank, &module_layout, &(struct module_record){1, program.text});
        put_sample(rank, &(struct sample){.kind = SAMPLE_START, .ticks = AT(0)});
    }
    return built;
}

uint64_t story_call(struct built_run *built, uint32_t rank, enum built_call call, int32_t peer,
                    int from_ms, int to_ms)
{
    return put_event(main_thread(built, rank), call_of(call, peer, 0, 8), AT(from_ms), AT(to_ms));
}

uint64_t story_mark(struct built_thread *thread, enum event_kind kind, const char *name,
                    uint64_t id, int from_ms, int to_ms)
{
    struct region_record record = {hash_text(0, name), name};
    put_record(thread->rank, &region_layout, &record);
    struct signature signature = {.object = record.identity, .peer = PEER_NONE, .kind = kind};
    return put_event_with(thread, signature, AT(from_ms), AT(to_ms),
                          values_before_text(kind) ? &id : NULL, 1);
}

void story_pause(struct built_run *built, uint32_t rank, int from_ms, int to_ms)
{
    const struct pause_record records[] = {{AT(from_ms), true}, {AT(to_ms), false}};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        pauses_switch(&built->ranks[rank].pauses, records[i]);
        put_record(&built->ranks[rank], &pause_layout, &records[i]);
    }
}

void story_work(struct built_run *built, uint32_t rank, uint64_t offset, int from_ms, int to_ms)
{
    struct sample sample = {.cpu_ns = MS(1), .depth = 1, .frames = {code_address_of(1, offset)}};
    for (int ms = from_ms; ms < to_ms; ms++) {
        sample.ticks = AT(ms) + MS(1) / 2;
        put_sample(&built->ranks[rank], &sample);
    }
    built->ranks[rank].latest_ticks = MAX(built->ranks[rank].latest_ticks, AT(to_ms));
}

void story_finalize(struct built_run *built)
{
    for (struct built_rank *rank = built->ranks; rank < built->ranks + built->run.ranks; rank++)
        put_sample(rank, &(struct sample){.kind = SAMPLE_STOP, .ticks = rank->latest_ticks});
    built_finalize(built, 0);
}

struct merged story_end(struct built_run *built)
{
    story_finalize(built);
    struct merged merged = merge_with(&built->run, 1, 0);
    const uint32_t workers[] = {2, 3, 4, built->run.ranks};
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        struct merged other = merge_with(&built->run, workers[i], 0);
        assert_true(json_equal(json_of(&other), json_of(&merged)));
        merged_free(&other);
    }
    built_destroy(built);
    return merged;
}

int64_t ns_of(const struct merged *merged, const char *list, const char *key, const char *text,
              const char *time_key)
{
    const json_t *rows = json_at(json_of(merged), list);
    assert_non_null(rows);
    int64_t ns = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!text || strcmp(json_text_at(json_array_get(rows, i), key), text) == 0)
            ns += ns_at(json_array_get(rows, i), time_key);
    return ns;
}
