#include "trace/landmarks.h"

#include "trace/skips.h"
#include "util/whole.h"

#define MIN_LONG_NS (UINT64_C(1) << 16)
#define MIN_LONG_EVENTS 4 /* However little room there is: no slice would find so rare a stall. */

/* Readers convert ticks in another way, and must find all that is long to them. */
#define LEEWAY (17.0 / 16)

struct search {
    struct landmarks *landmarks;
    struct rhythm *thread;
    const struct chunk *chunk;
    struct day_clock clock;
    struct kept_slice slice;
    size_t count;
};

/* Zero for what communicates with nobody. */
static uint8_t slot_of(struct tally tally)
{
    const uint64_t hash = hash_word(tally.object + tally.kind, (uint64_t)tally.peer);
    return tally.count && tally.kind != EVENT_PHASE ? (uint8_t)(1 + hash % (SILENCE_SLOTS - 1)) : 0;
}

static uint8_t bits_of(const struct search *search, uint64_t from_ticks, uint64_t to_ticks)
{
    const double ticks = (double)(to_ticks - MIN(from_ticks, to_ticks));
    const uint64_t ns = whole_up_to(ticks * search->clock.ns_per_tick * LEEWAY, MAX_NS);
    return (uint8_t)(63 - __builtin_clzll(ns | 1));
}

static void pass_skip(struct search *search, uint32_t row)
{
    const struct chunk *chunk = search->chunk;
    const uint64_t *values = chunk->values;
    for (uint32_t earlier = 0; earlier < row; earlier++)
        values += row_flags(chunk, earlier) & FLAG_VALUES ? 1 + *values : 0;
    struct event skip = {.exit_ticks = chunk->rows[row].enter_ticks};
    event_from_row(&skip, chunk, chunk->rows[row]);
    event_take_values(&skip, &values);
    TALLY_EACH (tally, &skip) {
        uint64_t *used_ticks = &search->thread->used_ticks[slot_of(tally)];
        *used_ticks = MAX(*used_ticks, tally.last_ticks);
    }
}

static void consider(struct search *search, uint32_t row, uint64_t left_ticks, uint64_t used_ticks)
{
    struct landmarks *landmarks = search->landmarks;
    const struct row times = search->chunk->rows[row];
    const struct signature *signature = &search->chunk->signatures[row_signature(times)];
    const uint64_t exit_ticks = times.enter_ticks + row_ticks(times);
    struct landmark found = {row, .is_skip = signature->kind == EVENT_SKIP};
    if (found.is_skip) {
        pass_skip(search, row);
    } else if (signature->kind != EVENT_CONSTRUCT) {
        found.is_certain =
            exit_ticks > search->slice.from_ticks || !left_ticks || signature->kind == EVENT_LIFE;
        found.length_bits = bits_of(
            search, left_ticks ? MIN(left_ticks, times.enter_ticks) : exit_ticks, exit_ticks);
        if (landmarks->slots[row_signature(times)])
            found.silence_bits = bits_of(search, used_ticks, exit_ticks);
        landmarks->lengths[found.length_bits]++;
        landmarks->silences[found.silence_bits]++;
    }
    if (exit_ticks >= search->slice.to_ticks && signature->kind != EVENT_CONSTRUCT)
        search->slice = thinning_slice_after(&landmarks->aim.thinning, search->clock, exit_ticks);
    landmarks->found[search->count++] = found;
}

static uint64_t ticks_in(const struct search *search, uint64_t ns)
{
    return whole_up_to((double)ns / search->clock.ns_per_tick / LEEWAY, MAX_NS);
}

/* Most rows take only this loop. A chunk that has a skip or a callback is rare, or short. */
static void scan(struct search *search, bool is_plain)
{
    const struct thinning_record *thinning = &search->landmarks->aim.thinning;
    const uint64_t long_ticks = is_plain ? ticks_in(search, thinning->long_ns) : 0;
    const uint64_t silence_ticks = ticks_in(search, thinning->silence_ns);
    const struct row *const rows = search->chunk->rows;
    const uint32_t count = search->chunk->row_count;
    const uint8_t *const slots = search->landmarks->slots;
    uint64_t *const used_ticks = search->thread->used_ticks;
    uint64_t left_ticks = search->thread->left_ticks;
    const bool *const communicates = search->landmarks->communicates;
    uint64_t communicated_ticks = search->thread->communicated_ticks;
    uint64_t slice_ticks = left_ticks ? search->slice.from_ticks : 0;
    for (uint32_t row = 0; row < count; row++) {
        const uint64_t exit_ticks = rows[row].enter_ticks + row_ticks(rows[row]);
        uint64_t *const used = &used_ticks[slots[row_signature(rows[row])]];
        const bool ends_polls = communicates[row_signature(rows[row])];
        left_ticks = ends_polls ? communicated_ticks : left_ticks;
        if (UNLIKELY(exit_ticks - left_ticks >= long_ticks || exit_ticks - *used >= silence_ticks ||
                     exit_ticks > slice_ticks)) {
            consider(search, row, left_ticks, *used);
            slice_ticks = search->slice.from_ticks;
        }
        *used = left_ticks = exit_ticks;
        communicated_ticks = ends_polls ? exit_ticks : communicated_ticks;
    }
    search->thread->communicated_ticks = communicated_ticks;
    search->thread->left_ticks = left_ticks;
}

/* Doubles a threshold until no more than so many of what was counted reach it. */
static uint64_t raised(uint64_t ns, const uint64_t *counts, double most, uint64_t max_ns)
{
    uint64_t count = 0;
    size_t bits = (size_t)(63 - __builtin_clzll(ns));
    for (size_t i = bits; i < LENGTH_BITS; i++)
        count += counts[i];
    for (; (double)count > most && ns < max_ns; ns *= 2)
        count -= counts[bits++];
    return ns;
}

/* The early part of a run may take more than its share, since set-up has many long calls. But no
 * more events can be long than fit into the run. */
static void raise_thresholds(struct landmarks *landmarks, struct anchor anchor)
{
    struct thinning_aim *aim = &landmarks->aim;
    const uint64_t each = MAX(aim->long_events / 2, MIN_LONG_EVENTS);
    const double progress =
        (double)(anchor.monotonic_ns - aim->origin.monotonic_ns) / (double)MAX(aim->run_ns, 1);
    const double most = MAX((double)each * MIN(MAX(progress, 0.25), 1), MIN_LONG_EVENTS);
    aim->thinning.long_ns = raised(
        aim->thinning.long_ns, landmarks->lengths, most,
        whole_up_to((double)aim->run_ns / (double)each * (double)landmarks->threads, MAX_NS));
    aim->thinning.silence_ns = raised(MAX(aim->thinning.silence_ns, aim->thinning.long_ns),
                                      landmarks->silences, most, MAX_NS);
}

size_t landmarks_find(struct landmarks *landmarks, struct rhythm *thread, const struct chunk *chunk,
                      struct anchor anchor)
{
    struct thinning_record *thinning = &landmarks->aim.thinning;
    const struct anchor origin = landmarks->aim.origin;
    struct search search = {landmarks, thread, chunk, day_clock_at(origin, origin, anchor)};
    thinning->long_ns = MAX(thinning->long_ns, MIN_LONG_NS);
    thinning->silence_ns = MAX(thinning->silence_ns, thinning->long_ns);
    if (!thread->left_ticks && chunk->row_count) {
        landmarks->threads++;
        for (size_t i = 0; i < SILENCE_SLOTS; i++)
            thread->used_ticks[i] = chunk->rows->enter_ticks;
    }
    bool is_plain = true;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        const struct signature *signature = &chunk->signatures[i];
        landmarks->slots[i] = slot_of(tally_of(signature));
        landmarks->communicates[i] = kind_communicates(signature->kind) ||
                                     (signature->kind == EVENT_SKIP && !skip_only_polls(signature));
        is_plain &= signature->kind != EVENT_SKIP && signature->kind != EVENT_LIFE &&
                    !(signature->flags & FLAG_NESTED);
    }
    search.slice = thinning_slice_after(thinning, search.clock, thread->left_ticks);
    scan(&search, is_plain);
    raise_thresholds(landmarks, anchor);

    size_t count = 0;
    for (const struct landmark *found = landmarks->found; found < landmarks->found + search.count;
         found++)
        if (found->is_certain || found->is_skip ||
            UINT64_C(1) << found->length_bits >= thinning->long_ns ||
            UINT64_C(1) << found->silence_bits >= thinning->silence_ns)
            landmarks->found[count++] = *found;
    return count;
}
