#include "analysis/profile/poll_samples.h"

#include <string.h>

#include "util/hash.h"
#include "util/text.h"

#define DELAY_LOOP_BYTES 64

enum doing {
    DOING_BUSY,
    DOING_PAUSING,
    DOING_TIMING,
    DOING_OVERHEAD,
};

/* The samples of one thread that followed a poll at `site`, or none, and have these two frames. */
struct place {
    uint64_t group; /* A hash of the thread and the site. */
    uint64_t frames[2];
    uint64_t thread, site, cpu_ns;
    uint64_t doing, line;
};

static uint64_t group_of(uint64_t thread, uint64_t site)
{
    return hash_word(site, thread);
}

static void add_sample(void *places, const struct sample *sample)
{
    if (sample->kind != SAMPLE_APPLICATION && sample->kind != SAMPLE_PROFILER)
        return;
    struct place key = {group_of(sample->thread, sample->poll_site), .thread = sample->thread,
                        sample->poll_site};
    memcpy(key.frames, sample->frames, MIN(sample->depth, 2) * sizeof *key.frames);
    const struct place *known = table_find(places, &key);
    key.cpu_ns = sample->cpu_ns + (known ? known->cpu_ns : 0);
    table_put(places, &key);
}

static enum doing doing_in(const char *module, const struct symbol *symbol)
{
    static const struct {
        const char *part;
        enum doing doing;
    } functions[] = {
        {"yield", DOING_PAUSING},       {"sleep", DOING_PAUSING},        {"clock", DOING_TIMING},
        {"gettimeofday", DOING_TIMING}, {"pthread_mutex", DOING_TIMING}, {"lll_", DOING_TIMING},
        {"pthread_spin", DOING_TIMING},
    };
    const bool is_system = text_starts_with(module, "libc.") || text_starts_with(module, "libc-") ||
                           text_starts_with(module, "libpthread") || *symbol->function == '[';
    for (size_t i = 0; is_system && i < COUNT_OF(functions); i++)
        if (strstr(symbol->function, functions[i].part))
            return functions[i].doing;
    if (text_starts_with(module, "libmpi"))
        return DOING_OVERHEAD;
    return symbol->spins ? DOING_PAUSING : DOING_BUSY;
}

/* The profiler's own samples have no frames. */
static void describe(struct place *place, const struct rank *rank, struct symbols *symbols)
{
    place->doing = place->frames[0] ? DOING_BUSY : DOING_OVERHEAD;
    for (size_t i = 0; i < 2 && place->frames[i] && place->doing == DOING_BUSY; i++) {
        struct symbol symbol;
        symbols_find(symbols, rank, place->frames[i], 0, &symbol);
        symbol.spins &= i == 0;
        place->doing = doing_in(module_name(rank, place->frames[i]), &symbol);
        if (i == 0)
            place->line = hash_text(hash_word(place->thread, symbol.line), symbol.function);
    }
}

static int by_group(const void *left, const void *right)
{
    return COMPARE(((const struct place *)left)->group, ((const struct place *)right)->group);
}

void poll_samples_open(struct poll_samples *samples, const struct rank *rank, const struct run *run,
                       struct symbols *symbols)
{
    *samples = (struct poll_samples){ARRAY_OF(struct place), TABLE_OF(uint64_t, 1)};
    struct table places = TABLE_OF(struct place, 3);
    if (rank->polls.entries.count)
        rank_walk_samples(run, rank, add_sample, &places);
    TABLE_EACH (struct place, place, &places) {
        describe(place, rank, symbols);
        array_push(&samples->places, place);
        if (!place->site)
            table_get(&samples->lines, &place->line);
    }
    TABLE_EACH (const struct poll_loop, loop, &rank->polls)
        samples->names_sites |= loop->total.ticks != 0;
    array_sort(&samples->places, by_group);
    table_free(&places);
}

void poll_samples_close(struct poll_samples *samples)
{
    array_free(&samples->places);
    table_free(&samples->lines);
}

struct gap_samples poll_samples_of(const struct poll_samples *samples, const struct poll_loop *loop)
{
    const uint64_t group = group_of(loop->thread, samples->names_sites ? loop->total.site : 0);
    const struct place *all = samples->places.items;
    const size_t end = array_count_up_to(&samples->places, group);
    struct gap_samples seen = {.is_of_site = samples->names_sites};
    uint64_t *const sums[] = {[DOING_BUSY] = &seen.busy_ns,
                              [DOING_PAUSING] = &seen.pausing_ns,
                              [DOING_TIMING] = &seen.timing_ns,
                              [DOING_OVERHEAD] = &seen.overhead_ns};
    uint64_t busiest_ns = 0;
    size_t first = end;
    while (first && all[first - 1].group == group) {
        const struct place *place = &all[--first];
        *sums[place->doing] += place->cpu_ns;
        if (place->doing == DOING_BUSY &&
            (place->cpu_ns > busiest_ns ||
             (place->cpu_ns == busiest_ns && place->frames[0] < seen.busiest_code))) {
            busiest_ns = place->cpu_ns;
            seen.busiest_code = place->frames[0];
        }
    }
    for (size_t i = first; i < end; i++) {
        const uint64_t busy_ns = all[i].doing == DOING_BUSY ? all[i].cpu_ns : 0;
        const uint64_t distance = all[i].frames[0] - seen.busiest_code + DELAY_LOOP_BYTES;
        seen.also_elsewhere_ns += table_find(&samples->lines, &all[i].line) ? busy_ns : 0;
        seen.scattered_ns += distance > 2 * (uint64_t)DELAY_LOOP_BYTES ? busy_ns : 0;
    }
    return seen;
}
