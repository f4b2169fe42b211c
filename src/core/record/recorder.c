#include "core/record/recorder.h"

#include <stdlib.h>

#include "core/modules/modules.h"
#include "core/record/cost.h"
#include "core/record/pausing.h"
#include "core/record/recent.h"
#include "core/stream/size_cap.h"
#include "core/stream/stream.h"
#include "core/unwind/unwinder.h"
#include "util/memory.h"

#define LONG_CALL_NS (50 * NS_PER_US) /* A stack costs a few percent of this at most. */
#define QUICK_EVENT_NS 1000
#define FEW_SIGNATURES 255 /* Each index then takes one byte. */
#define TRIAL_CALLS 128
#define TRIALS 8

/* A chunk counts as full while it still has room for a fold, and for a stack. */
#define ROW_LIMIT (CHUNK_ROWS - FOLD_MEMBERS)
#define SIGNATURE_LIMIT (CHUNK_SIGNATURES - FOLD_MEMBERS)
#define VALUE_LIMIT (CHUNK_VALUES - FOLD_MAX_VALUES - (1 + SAMPLE_MAX_FRAMES))

/* While one rank closes a chunk, all that communicate with it wait, and then each takes its own
 * turn. But the ranks of most programs make the same calls, and if they close at the same call,
 * the job loses that time once. So a chunk closes after every EVENTS_PER_CHUNK, not counting the
 * events that depend on timing: polls, stacks, OpenMP's and the recorder's own. */
#define EVENTS_PER_CHUNK (CHUNK_ROWS - CHUNK_ROWS / 16)

static void set_due_row(struct recorder *recorder, uint32_t due_row)
{
    recorder->due_row = due_row;
    recorder->row_limit = MIN(due_row, ROW_LIMIT);
}

static bool depends_on_timing(unsigned kind)
{
    return kind == EVENT_POLL || kind == EVENT_STACK || kind == EVENT_OVERHEAD ||
           kind == EVENT_SYNC || kind == EVENT_SYNC_FOLD || kind == EVENT_CONSTRUCT;
}

void recorder_forget_sites(struct recorder *recorder)
{
    memset(recorder->sites, 0, sizeof recorder->sites);
    for (size_t i = 0; i < COUNT_OF(recorder->cached_calls); i++)
        recorder->cached_calls[i].return_address = 0;
}

/* Sites are forgotten too, in case another thread has unloaded their module. */
static void empty_chunk(struct recorder *recorder)
{
    struct chunk *chunk = &recorder->slot->chunk;
    memset(recorder->slot->open_calls, 0, sizeof recorder->slot->open_calls);
    PUBLISH(chunk->row_count, 0);
    chunk->signature_count = chunk->value_count = 0;
    memset(recorder->index, 0, sizeof recorder->index);
    recorder_forget_sites(recorder);
}

void recorder_start(struct recorder *recorder, uint32_t thread)
{
    HOLD(&recorder->closing);
    struct live_slot *slot = recorder->slot;
    empty_chunk(recorder);
    slot->chunk.first_event = event_id(thread, 0);
    slot->chunk.sequence = 0;
    slot->fold.member_count = 0;
    slot->current = (struct current){0};
    slot->series = (struct sync_series){0};
    recorder->series_events = 0;
    PUBLISH(slot->in_use, 1);

    set_due_row(recorder, EVENTS_PER_CHUNK);
    recorder->fold_gap_ticks = clock_ticks_in(FOLD_GAP_NS);
    recorder->extras_ticks = recorder->long_call_ticks = clock_ticks_in(LONG_CALL_NS);
    recorder->overhead_ticks = recorder->folded_polls = recorder->spent_ticks = 0;
    recorder->ticks_per_ms = clock_ticks_in(NS_PER_MS);
    recorder->progress.was = (struct current_record){0};
    SHOW(recorder->in_callback, false);
    recorder->cached_calls_frozen = recorder->stack_due = recorder->finished = false;
    totals_init(&recorder->totals);
    recorder->totals.pauses = &own_pauses;
    recorder->totals.long_gap_ticks = clock_ticks_in(LONG_GAP_NS);
    recorder->rereading = (struct rereading){0};
    SHOW(recorder->open_wait.call, 0);

    /* A thread whose start was not seen counts from here. */
    const uint64_t born_ticks = this_thread.born_ticks;
    recorder->start_ticks = recorder->cpu_read_ticks = born_ticks ? born_ticks : clock_ticks();
    recorder->cpu_read_ns = born_ticks ? 0 : time_ns(CLOCK_THREAD_CPUTIME_ID);
    if (recorder->sync_source)
        recorder->sync_source->restart(recorder->sync_source);
}

/* Entropy coding takes a few nanoseconds an event, which only the quickest calls cannot afford.
 * A chunk that a pause has blanked has nothing to code. */
static bool needs_quick_encoding(const struct recorder *recorder, const struct chunk *chunk)
{
    const uint32_t count = chunk->row_count;
    return chunk != recorder->blanked && count >= EVENTS_PER_CHUNK / 2 &&
           chunk->signature_count <= FEW_SIGNATURES &&
           chunk->rows[count - 1].enter_ticks - chunk->rows[0].enter_ticks <
               recorder_ticks_in(recorder, (int64_t)QUICK_EVENT_NS * count);
}

static void store_chunk(struct recorder *recorder, const struct chunk *chunk)
{
    memory_ran_out();
    totals_add_chunk(&recorder->totals, chunk);
    bool whole = !memory_ran_out();
    message_counting_add_chunk(&recorder->progress, chunk);
    modules_publish();
    if (whole && stream_takes_events() && (chunk = pausing_filter(chunk, &recorder->blanked))) {
        buffer_clear(&recorder->block);
        recorder->encoder.prefers_speed = needs_quick_encoding(recorder, chunk);
        whole = chunk_encode(&recorder->encoder, chunk, clock_anchor(), &recorder->block);
        if (whole)
            stream_put_blocks(&recorder->block);
        if (chunk != recorder->blanked)
            size_cap_note_chunk(chunk->row_count, recorder->block.size);
    }
    if (!whole)
        recording_fail("out of memory");
    size_cap_keep();
}

static void spend(struct recorder *recorder, uint64_t ticks)
{
    SHOW(recorder->spent_ticks, recorder->spent_ticks + ticks);
}

static void close_chunk(struct recorder *recorder)
{
    uint64_t enter_ticks = clock_ticks();
    struct chunk *chunk = &recorder->slot->chunk;
    SHIELD;
    HOLD(&recorder->closing);
    if (!recorder->finished)
        store_chunk(recorder, chunk);
    uint32_t rows = chunk->row_count;
    empty_chunk(recorder);
    chunk->first_event += rows;
    set_due_row(recorder, recorder->due_row > rows ? recorder->due_row - rows : EVENTS_PER_CHUNK);
    PUBLISH(chunk->sequence, chunk->sequence + 1);

    if (!recorder->overhead_ticks)
        recorder->overhead_enter_ticks = enter_ticks;
    const uint64_t exit_ticks = clock_ticks();
    recorder->overhead_ticks = exit_ticks - recorder->overhead_enter_ticks;
    spend(recorder, exit_ticks - enter_ticks);
    recorder->extras_ticks = 0;
}

/* A thread that still waits for another when the rank ends has waited until then. */
static void add_open_wait(const struct open_wait *wait, uint64_t end_ticks, struct chunk *copy)
{
    const uint32_t call = PUBLISHED(wait->call);
    if (!call || copy->row_count == CHUNK_ROWS || copy->signature_count == CHUNK_SIGNATURES)
        return;
    const struct row last = copy->row_count ? copy->rows[copy->row_count - 1] : (struct row){0};
    const uint64_t enter_ticks = MAX(SHOWN(wait->enter_ticks), last.enter_ticks + row_ticks(last));
    if (enter_ticks >= end_ticks)
        return;
    copy->signatures[copy->signature_count] =
        plain_sync_signature(call, code_address_now(SHOWN(wait->return_address)));
    copy->rows[copy->row_count++] =
        row_of(copy->signature_count++, enter_ticks, end_ticks - enter_ticks);
}

static void store_sync_totals(struct recorder *recorder, uint64_t end_ticks)
{
    struct sync_source *source = PUBLISHED(recorder->sync_source);
    if (!source)
        return;
    buffer_clear(&recorder->block);
    cost_note(COST_SYNC_STEPS, source->report(source, end_ticks, &recorder->block));
    if (recorder->block.size)
        stream_put_payload((struct block){BLOCK_RECORDS}, &recorder->block);
}

void recorder_finish(struct recorder *recorder, uint64_t end_ticks, struct chunk *scratch)
{
    HOLD(&recorder->closing);
    if (recorder->finished)
        return;
    recorder->finished = true;
    store_sync_totals(recorder, end_ticks);
    if (live_copy_chunk(recorder->slot, scratch)) {
        live_add_open_calls(recorder->slot, scratch);
        add_open_wait(&recorder->open_wait, end_ticks, scratch);
        store_chunk(recorder, scratch);
    }
    cost_note(COST_STEPS, recorder->totals.thread.events + SHOWN(recorder->folded_polls));
    cost_note(COST_RECORDER_TICKS, SHOWN(recorder->spent_ticks));
    buffer_clear(&recorder->block);
    memory_ran_out();
    totals_finish(&recorder->totals, end_ticks, &recorder->block);
    if (memory_ran_out())
        recording_fail("out of memory");
    recent_retire(&recorder->totals);
    stream_put_payload((struct block){BLOCK_TOTALS, event_thread(scratch->first_event)},
                       &recorder->block);
    if (stream_is_open())
        PUBLISH(recorder->slot->in_use, 0);
    totals_free(&recorder->totals);
    chunk_encoder_free(&recorder->encoder);
    buffer_free(&recorder->block);
    free(recorder->blanked);
    recorder->blanked = NULL;
}

uint64_t recorder_locate(struct recorder *recorder, uint64_t return_address)
{
    struct known_site *site = recorder_site(recorder, return_address);
    if (site->address != return_address)
        *site = (struct known_site){return_address, code_address_now(return_address)};
    return site->code_address;
}

void recorder_take_back(struct recorder *recorder, uint64_t site, const struct call_record *calls)
{
    struct chunk *chunk = &recorder->slot->chunk;
    while (chunk->row_count && !recorder->slot->fold.member_count && !recorder->series_events) {
        const struct signature *last =
            &chunk->signatures[row_signature(chunk->rows[chunk->row_count - 1])];
        if (last->site != site || !is_mpi_call(last) || calls[last->call].class != CLASS_LOCAL)
            return;
        PUBLISH(chunk->row_count, chunk->row_count - 1);
    }
}

/* The place in the index that leads to this signature, or the free one where it belongs. */
HOT uint16_t *find_signature(struct recorder *recorder, const struct signature *wanted)
{
    const struct signature *signatures = recorder->slot->chunk.signatures;
    size_t place = signature_home(wanted);
    while (recorder->index[place] &&
           !same_signature(&signatures[recorder->index[place] - 1], wanted))
        place = (place + 1) % COUNT_OF(recorder->index);
    return &recorder->index[place];
}

/* There must be room. */
HOT void append(struct recorder *recorder, struct signature signature, uint64_t enter_ticks,
                uint64_t ticks, const uint64_t *values, uint32_t value_count)
{
    struct chunk *chunk = &recorder->slot->chunk;
    uint16_t *entry = find_signature(recorder, &signature);
    recorder->found_new = !*entry;
    if (!*entry) {
        chunk->signatures[chunk->signature_count] = signature;
        *entry = (uint16_t)(chunk->signature_count + 1);
        PUBLISH(chunk->signature_count, *entry);
    }
    if (signature.flags & FLAG_VALUES) {
        uint64_t *place = &chunk->values[chunk->value_count];
        *place++ = value_count;
        for (uint32_t i = 0; i < value_count; i++)
            place[i] = values[i];
        PUBLISH(chunk->value_count, chunk->value_count + 1 + value_count);
    }
    chunk_append(chunk, row_of(*entry - 1U, enter_ticks, ticks));
    if (depends_on_timing(signature.kind))
        set_due_row(recorder, recorder->due_row + 1);
}

static void end_fold(struct recorder *recorder)
{
    struct fold *fold = &recorder->slot->fold;
    uint32_t count = (uint32_t)fold->member_count;
    PUBLISH(fold->member_count, 0);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t enter_ticks = i ? fold->exit_ticks : fold->enter_ticks;
        append(recorder, fold_signature(fold, i, count), enter_ticks,
               fold->exit_ticks - enter_ticks, fold->members[i].values, FOLD_VALUES);
        SHOW(recorder->folded_polls,
             recorder->folded_polls + fold->members[i].values[FOLD_CALLS] - 1);
    }
    if (fold->exit_ticks - fold->enter_ticks >= recorder->long_call_ticks) {
        recorder->stack_due = true;
        recorder->extras_ticks = 0;
    }
}

/* A signal's handler may have recorded something within the call, which then begins after that. */
static void append_held(struct recorder *recorder, struct held_event *held, enum event_kind kind)
{
    const struct signature signature = held_signature(held, kind);
    const uint64_t enter_ticks = MAX(held->enter_ticks, chunk_end_ticks(&recorder->slot->chunk));
    PUBLISH(held->call, 0);
    if (signature.call)
        append(recorder, signature, enter_ticks, MAX(held->exit_ticks, enter_ticks) - enter_ticks,
               held->values, SYNC_VALUES);
}

static void end_series(struct recorder *recorder)
{
    recorder->sync_source->settle(recorder->sync_source);
    SHOW(recorder->series_events, 0);
    append_held(recorder, &recorder->slot->series.fold, EVENT_SYNC_FOLD);
    append_held(recorder, &recorder->slot->series.latest, EVENT_SYNC);
}

HOT void make_room(struct recorder *recorder)
{
    const struct chunk *chunk = &recorder->slot->chunk;
    if (recorder->slot->fold.member_count)
        end_fold(recorder);
    else if (recorder->series_events)
        end_series(recorder);
    if (chunk->row_count >= recorder->row_limit || chunk->signature_count >= SIGNATURE_LIMIT ||
        chunk->value_count >= VALUE_LIMIT)
        close_chunk(recorder);
}

/* The time that a chunk takes to close lies in an OpenMP call, and gets no event of its own. */
void recorder_end_series(struct recorder *recorder, const struct held_event *span)
{
    make_room(recorder);
    if (span)
        append(recorder, held_signature(span, EVENT_CONSTRUCT), span->enter_ticks,
               span->exit_ticks - span->enter_ticks, NULL, 0);
    recorder->overhead_ticks = 0;
    recorder->stack_due = false;
    recorder->extras_ticks = recorder->long_call_ticks;
}

void recorder_open_series(struct recorder *recorder)
{
    recorder_end_series(recorder, NULL);
    recorder->row_limit = 0;
}

bool recorder_is_at_rest(struct recorder *recorder)
{
    const struct chunk *chunk = &recorder->slot->chunk;
    bool annotated = false;
    make_room(recorder);
    for (uint32_t i = 0; i < chunk->signature_count; i++)
        annotated |= kind_is_annotation(chunk->signatures[i].kind);
    if (annotated)
        close_chunk(recorder);
    HOLD(&recorder->closing);
    return !recorder->finished && !regions_innermost(&recorder->totals.regions) &&
           !recorder->totals.annotations.phase;
}

void recorder_add_words(struct recorder *recorder, uint64_t site, uint64_t object, uint64_t bytes,
                        uint64_t envelope, uint64_t kind, uint64_t enter_ticks, uint64_t ticks)
{
    const struct signature signature = {
        .site = site,
        .object = object,
        .bytes = bytes,
        .peer = (int32_t)(uint32_t)envelope,
        .tag = (int32_t)(uint32_t)(envelope >> 32),
        .call = (uint16_t)kind,
        .kind = (uint16_t)(kind >> 16),
        .flags = (uint32_t)(kind >> 32),
    };
    make_room(recorder);
    append(recorder, signature, enter_ticks, ticks, NULL, 0);
}

void recorder_add_values(struct recorder *recorder, struct signature signature,
                         uint64_t enter_ticks, uint64_t ticks, const uint64_t *values,
                         uint32_t value_count)
{
    make_room(recorder);
    append(recorder, signature, enter_ticks, ticks, values, value_count);
}

uint64_t recorder_last_ticks(const struct recorder *recorder)
{
    const struct live_slot *slot = recorder->slot;
    if (slot->fold.member_count)
        return slot->fold.exit_ticks;
    if (recorder->series_events)
        return slot->series.latest.exit_ticks;
    return slot->chunk.row_count ? chunk_end_ticks(&slot->chunk) : recorder->start_ticks;
}

void recorder_poll_slowly(struct recorder *recorder, uint64_t site, uint64_t call, uint32_t flags,
                          uint64_t enter_ticks, uint64_t exit_ticks)
{
    struct fold *fold = &recorder->slot->fold;
    if (!fold->member_count || fold->member_count == FOLD_MEMBERS ||
        enter_ticks - fold->exit_ticks > recorder->fold_gap_ticks) {
        make_room(recorder);
        recorder->row_limit = 0;
        SHOW(fold->enter_ticks, enter_ticks);
        SHOW(fold->flags, 0);
    }
    SHOW(fold->flags, fold->flags | flags);
    uint64_t ticks = exit_ticks - enter_ticks;
    struct fold_member *member = &fold->members[fold->member_count];
    SHOW(fold->exit_ticks, exit_ticks);
    SHOW(member->site, site);
    SHOW(member->call, call);
    for (size_t i = 0; i < FOLD_VALUES; i++)
        SHOW(member->values[i], i == FOLD_CALLS ? 1 : ticks);
    PUBLISH(fold->member_count, fold->member_count + 1);
}

static void add_stack(struct recorder *recorder, uint64_t return_address, uint64_t exit_ticks)
{
    const uint64_t start_ticks = clock_ticks();
    uint64_t *frames = recorder->stack;
    size_t depth = unwinder_walk(NULL, frames, COUNT_OF(recorder->stack));
    for (; depth && *frames != return_address; depth--)
        frames++;
    if (!depth)
        return;
    for (size_t i = 0; i < depth; i++)
        frames[i]--;
    depth = modules_locate_stack(
        frames, depth, COUNT_OF(recorder->stack) - (size_t)(frames - recorder->stack), false);
    modules_publish();
    spend(recorder, clock_ticks() - start_ticks);
    recorder_add_values(recorder, plain_signature(EVENT_STACK, FLAG_PART | FLAG_VALUES), exit_ticks,
                        0, frames, (uint32_t)depth);
}

void recorder_add_extras(struct recorder *recorder, uint64_t return_address, uint64_t enter_ticks,
                         uint64_t exit_ticks)
{
    bool was_long = recorder->stack_due || exit_ticks - enter_ticks >= recorder->long_call_ticks;
    if (was_long && return_address && !recorder->slot->fold.member_count)
        add_stack(recorder, return_address, exit_ticks);
    if (recorder->overhead_ticks) {
        make_room(recorder); /* This may add to the time. */
        recorder_add_slowly(recorder, plain_signature(EVENT_OVERHEAD, 0),
                            recorder->overhead_enter_ticks, recorder->overhead_ticks);
    }
    recorder->overhead_ticks = 0;
    recorder->stack_due = false;
    recorder->extras_ticks = recorder->long_call_ticks;
}

/* Into a recorder that is thrown away. The quickest trial is one that nothing interrupted. */
double recorder_step_ticks(void)
{
    _Static_assert(TRIALS * TRIAL_CALLS < CHUNK_ROWS, "its chunk must not close");
    struct recorder *recorder = calloc(1, sizeof *recorder);
    struct live_slot *slot = calloc(1, sizeof *slot);
    uint64_t min_ticks = 0;
    for (int trial = 0; recorder && slot && trial < TRIALS; trial++) {
        recorder->slot = slot;
        recorder->row_limit = CHUNK_ROWS;
        const uint64_t start_ticks = clock_ticks();
        for (int i = 0; i < TRIAL_CALLS; i++) {
            const uint64_t enter_ticks =
                current_start(&slot->current, (struct current){0}, clock_uses_counter);
            recorder_add(recorder, plain_signature(EVENT_CALL, 0), enter_ticks,
                         current_stop(&slot->current, clock_uses_counter) - enter_ticks);
        }
        const uint64_t ticks = clock_ticks() - start_ticks;
        min_ticks = trial ? MIN(min_ticks, ticks) : ticks;
    }
    free(slot);
    free(recorder);
    return (double)min_ticks / TRIAL_CALLS;
}
