/* rank_load_totals: the stored totals of each thread, or else the sum of its stored chunks, or the
 * totals that it had so far, whichever has more. */

#include "analysis/model/mpe_id_totals.h"
#include "trace/sample.h"
#include "trace/totals.h"
#include "util/common.h"

struct recount {
    uint64_t thread;
    struct totals totals;
};

static void add_site(struct rank *rank, const struct site_total *more)
{
    struct site_total *site = table_get(&rank->sites, more);
    table_get(&rank->code_addresses, &more->site);
    if (!site)
        return;
    if (more->calls && (!site->calls || more->min_ticks < site->min_ticks))
        site->min_ticks = more->min_ticks;
    site->max_ticks = MAX(site->max_ticks, more->max_ticks);
    site->calls += more->calls;
    site->bytes += more->bytes;
    site->ticks += more->ticks;
}

static void add_totals(struct rank *rank, uint64_t thread, struct cursor in)
{
    union {
        struct thread_total thread;
        struct site_total site;
        struct region_total region;
        struct size_total size;
        struct object_total object;
        struct frame_total frame;
        struct poll_total polls;
    } record;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &thread_total_layout, &record, NULL)) {
            struct thread_facts *facts = table_get(&rank->threads, &thread);
            if (!facts || facts->has_total)
                return;
            facts->total = record.thread;
            facts->has_total = true;
        } else if (record_read(&section, &site_total_layout, &record, NULL)) {
            add_site(rank, &record.site);
        } else if (record_read(&section, &region_total_layout, &record, NULL)) {
            table_add_sums(&rank->region_totals, &record);
        } else if (record_read(&section, &size_total_layout, &record, NULL)) {
            table_add_sums(&rank->sizes, &record);
        } else if (record_read(&section, &object_total_layout, &record, NULL)) {
            struct thread_facts *facts = table_find(&rank->threads, &thread);
            table_add_sums(&rank->objects, &record);
            if (facts)
                facts->operations += record.object.events;
        } else if (record_read(&section, &frame_total_layout, &record, NULL)) {
            table_get(&rank->code_addresses, &record);
        } else if (record_read(&section, &poll_total_layout, &record, NULL)) {
            table_add_sums(&rank->polls, &(struct poll_loop){thread, record.polls});
        } else {
            annotation_totals_absorb(&rank->annotations, &section);
        }
    }
}

static void add_samples(struct rank *rank, struct reader *reader)
{
    struct cursor in = reader_payload(reader);
    for (struct sample sample; sample_next(&in, &sample);) {
        struct thread_facts *facts = table_get(&rank->threads, &sample.thread);
        if (!facts)
            return;
        reader_mark(reader, &facts->sample_blocks);
        /* A tail tells how each thread's samples would have ended, and they may have gone on. */
        if (sample.kind == SAMPLE_STOP && sample.ticks < facts->sampled_to_ticks)
            continue;
        if (sample.kind == SAMPLE_START && !facts->sampled_from_ticks)
            facts->sampled_from_ticks = sample.ticks;
        facts->sampled_to_ticks = MAX(facts->sampled_to_ticks, sample.ticks);
        if (sample.kind == SAMPLE_STOP)
            facts->unsampled_cpu_ns += sample.cpu_ns;
        facts->cpu_ns += sample_cpu_ns(&sample);
        rank->cpu_ns += sample_cpu_ns(&sample);
        if (sample.kind == SAMPLE_BLOCKED)
            facts->blocked_ns += sample.blocked_ns;
        if (sample.kind == SAMPLE_SYNC && sample.call >= CALL_THREAD_CREATE)
            facts->wait_cpu_ns += sample.cpu_ns;
        if (sample.kind == SAMPLE_PAUSED)
            facts->paused_cpu_ns += sample.cpu_ns;
        if (sample.kind == SAMPLE_APPLICATION || sample.kind == SAMPLE_PROFILER)
            facts->outside_cpu_ns += sample.cpu_ns;
        for (uint64_t i = 0; i < sample.depth; i++)
            table_get(&rank->code_addresses, &sample.frames[i]);
    }
}

static void recount_chunk(struct rank *rank, struct table *recounts, struct reader *reader,
                          uint64_t thread)
{
    struct thread_facts *facts = table_get(&rank->threads, &thread);
    if (facts)
        reader_mark(reader, &facts->event_blocks);
    const struct chunk *chunk = facts && facts->has_total ? NULL : reader_chunk(reader);
    struct recount *recount = chunk ? table_get(recounts, &thread) : NULL;
    if (!recount)
        return;
    if (!recount->totals.thread.chunks) {
        totals_init(&recount->totals);
        recount->totals.pauses = &rank->pauses;
        recount->totals.long_gap_ticks = (uint64_t)((double)LONG_GAP_NS / rank->ns_per_tick);
    }
    totals_add_chunk(&recount->totals, chunk);
    if (!rank->ended)
        rank->end_ticks = MAX(rank->end_ticks, recount->totals.thread.last_ticks);
}

/* Events outside a trace window count in totals, and are stored without their times. Those that
 * thinning leaves out count too. */
static bool lacks_times(const struct rank *rank)
{
    return is_thinned(&rank->thinning) ||
           (rank->windowed && (rank->limited || rank->pauses.before_window.to_ticks));
}

/* These come after the thread's chunks. */
static void weigh_interim(struct rank *rank, struct table *recounts, struct cursor payload,
                          uint64_t thread)
{
    struct thread_facts *facts = table_get(&rank->threads, &thread);
    const struct recount *recount = table_find(recounts, &thread);
    struct cursor in = payload;
    struct section first;
    struct thread_total total;
    if (facts && !facts->has_total && section_next(&in, &first) &&
        record_read(&first, &thread_total_layout, &total, NULL) &&
        (!recount || total.events > recount->totals.thread.events || lacks_times(rank))) {
        facts->interim = true;
        add_totals(rank, thread, payload);
    }
}

/* What a thread did after its totals were stored must not pass for time outside MPI. */
static void end_with_totals(struct rank *rank)
{
    TABLE_EACH (const struct current_record, current, &rank->currents) {
        const struct thread_facts *facts = table_find(&rank->threads, &current->thread);
        if (facts && facts->interim && current->enter_ticks > facts->total.last_ticks)
            rank->end_ticks =
                MAX(MIN(rank->end_ticks, facts->total.last_ticks), rank->process.start_ticks);
    }
}

static void finish_recounts(struct rank *rank, struct table *recounts)
{
    SCOPED(buffer) payload = {0};
    TABLE_EACH (struct recount, recount, recounts) {
        const struct thread_facts *facts = table_find(&rank->threads, &recount->thread);
        if (is_thinned(&rank->thinning) && facts && !facts->has_total && !rank->damage)
            rank->damage = "was thinned before its totals were stored";
        buffer_clear(&payload);
        totals_finish(&recount->totals, rank->end_ticks, &payload);
        add_totals(rank, recount->thread, cursor_over(&payload));
        totals_free(&recount->totals);
    }
    table_free(recounts);
}

/* Without this, the time of a hang would be shared out among the application's functions. */
static void add_unfinished_calls(struct rank *rank)
{
    TABLE_EACH (const struct current_record, current, &rank->currents) {
        struct thread_facts *facts = table_get(&rank->threads, &current->thread);
        table_get(&rank->code_addresses, &current->site);
        if (!facts || rank->ended || current->returned || current->enter_ticks > rank->end_ticks)
            continue;
        const uint64_t counted_ticks = MAX(current->enter_ticks, facts->total.last_ticks);
        facts->stuck_ticks = rank->end_ticks - MIN(counted_ticks, rank->end_ticks);
        facts->total.mpi_ticks += facts->stuck_ticks;
        facts->total.last_ticks = rank->end_ticks;
    }
}

/* A worker that was killed has yet to say for how long it has been idle. */
static void add_teams(struct rank *rank)
{
    const uint64_t life_ticks = unpaused_ticks(&rank->pauses, rank->end_ticks) -
                                unpaused_ticks(&rank->pauses, rank->process.start_ticks);
    TABLE_EACH (const struct team_worker_record, worker, &rank->team_workers) {
        struct thread_facts *facts = table_get(&rank->threads, worker);
        if (facts) {
            facts->is_team_worker = facts->in_team = true;
            facts->openmp_ticks = life_ticks;
        }
    }
    TABLE_EACH (const struct sync_total, total, &rank->sync_totals) {
        struct thread_facts *facts = table_get(&rank->threads, &total->thread);
        table_get(&rank->code_addresses, &total->site);
        if (!facts || total->call == CALL_OMP_PARALLEL || total->call == CALL_OMP_TASK)
            continue;
        facts->in_team |= total->call == CALL_OMP_FORK;
        if (facts->is_team_worker)
            facts->openmp_ticks -= MIN(total->work_ticks, facts->openmp_ticks);
        else
            facts->openmp_ticks += total->ticks;
    }
    rank->team_size = 0;
    TABLE_EACH (const struct thread_facts, facts, &rank->threads)
        rank->team_size += facts->in_team;
}

static int by_thread(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

int rank_read_totals(struct rank *rank, const struct run *run, struct error *error)
{
    struct table recounts = TABLE_OF(struct recount, 1);
    int status = 0;
    /* Chunks wait for the second pass, when it is known which threads stored their totals. */
    for (int pass = 0; pass < 2 && status == 0; pass++) {
        struct reader *reader = reader_open(run, rank->number, error);
        status = reader ? 0 : -1;
        for (const struct block *block; reader && (block = reader_next(reader));) {
            const bool interim = block->sequence == TOTALS_SO_FAR;
            if (pass == 1 && block->kind == BLOCK_TOTALS && interim)
                weigh_interim(rank, &recounts, reader_payload(reader), block->thread);
            else if (pass == 0 && block->kind == BLOCK_TOTALS && !interim)
                add_totals(rank, block->thread, reader_payload(reader));
            else if (pass == 0 && block->kind == BLOCK_SAMPLES)
                add_samples(rank, reader);
            else if (pass == 1 && block->kind == BLOCK_EVENTS)
                recount_chunk(rank, &recounts, reader, block->thread);
        }
        if (reader && !rank->damage)
            rank->damage = reader_damage(reader);
        reader_close(reader);
    }
    finish_recounts(rank, &recounts);
    end_with_totals(rank);
    add_unfinished_calls(rank);
    add_teams(rank);
    table_get(&rank->threads, &(uint64_t){0});
    table_sort(&rank->threads, by_thread);
    return status;
}

int rank_load_totals(struct rank *rank, const struct run *run, uint32_t number, struct error *error)
{
    if (rank_load(rank, run, number, error) < 0 || rank_read_totals(rank, run, error) < 0)
        return -1;
    mpe_ids_recount(rank, run);
    return 0;
}
