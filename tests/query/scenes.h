/* Short ways to build a run and open its trace. Times count from the start of the run. */
#pragma once

#include "analysis/summary/merged.h"
#include "support/builder.h"
#include "support/merging.h"
#include "support/testing.h"
#include "util/hash.h"

enum {
    CALL_PROBE = 40,
    CALL_SCAN,
};

struct scene {
    struct built_run *built;
    struct merged merged;
    struct analysed trace;
    struct error error;
};

static inline uint64_t put(struct scene *scene, uint32_t rank, struct signature signature,
                           uint64_t enter_ns, uint64_t exit_ns)
{
    return put_event(main_thread(scene->built, rank), signature, START_TICKS + enter_ns,
                     START_TICKS + exit_ns);
}

static inline uint64_t call(struct scene *scene, uint32_t rank, enum built_call which, int32_t peer,
                            uint64_t enter_ns, uint64_t exit_ns)
{
    return put(scene, rank, call_of(which, peer, 0, 8), enter_ns, exit_ns);
}

static inline uint64_t complete(struct scene *scene, uint32_t rank, uint64_t request, int32_t peer,
                                uint32_t flags, uint64_t enter_ns, uint64_t exit_ns)
{
    struct signature signature = call_of(CALL_WAIT, peer, 0, 8);
    signature.flags |= flags;
    return put_follow_up(main_thread(scene->built, rank), request, signature,
                         START_TICKS + enter_ns, START_TICKS + exit_ns);
}

static inline uint64_t probe(struct scene *scene, uint32_t rank, int32_t peer, uint64_t enter_ns,
                             uint64_t exit_ns)
{
    put_record(&scene->built->ranks[rank], &call_layout,
               &(struct call_record){CALL_PROBE, CLASS_PROBE, "MPI_Probe"});
    struct signature signature = call_of(CALL_RECV, peer, 0, 8);
    signature.call = CALL_PROBE;
    signature.kind = EVENT_PROBE;
    return put(scene, rank, signature, enter_ns, exit_ns);
}

static inline uint64_t mark(struct scene *scene, uint32_t rank, enum event_kind kind,
                            const char *name, uint64_t ns)
{
    struct region_record region = {hash_text(0, name), name};
    put_record(&scene->built->ranks[rank], &region_layout, &region);
    struct signature marker = {.object = region.identity, .peer = PEER_NONE, .kind = kind};
    return put(scene, rank, marker, ns, ns);
}

static inline void region(struct scene *scene, uint32_t rank, const char *name, uint64_t from_ns,
                          uint64_t to_ns)
{
    mark(scene, rank, EVENT_BEGIN, name, from_ns);
    mark(scene, rank, EVENT_END, name, to_ns);
}

/* For a run whose streams have been written. */
static inline void scene_open(struct scene *scene)
{
    scene->merged = merge_with(&scene->built->run, 1, 0);
    assert_int_equal(
        merged_open_trace(&scene->trace, &scene->built->run, &scene->merged, &scene->error), 0);
}

/* Each rank ends with its last event. */
static inline void scene_finish(struct scene *scene)
{
    built_finalize(scene->built, 0);
    scene_open(scene);
}

static inline void scene_close(struct scene *scene)
{
    analysed_close(&scene->trace);
    merged_free(&scene->merged);
    built_destroy(scene->built);
}
