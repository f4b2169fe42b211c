#include "output/export/frames.h"

#include "analysis/profile/functions.h"

/* The functions at a code address, innermost first, as a range of `known`. */
struct place {
    uint64_t code_address;
    size_t first, count;
    bool is_runtime;
};

void frames_init(struct frames *frames, struct export *export, const struct rank *rank)
{
    *frames = (struct frames){rank, &export->reading.merged->symbols, TABLE_OF(struct place, 1),
                              ARRAY_OF(const char *)};
}

void frames_free(struct frames *frames)
{
    table_free(&frames->places);
    array_free(&frames->known);
    pool_free(&frames->pool);
}

static void add_name(struct frames *frames, const char *name)
{
    array_push(&frames->known, &(const char *){pool_keep(&frames->pool, name)});
}

static const struct place *place_of(struct frames *frames, uint64_t code_address)
{
    struct place *place = table_get(&frames->places, &code_address);
    if (!place || place->count)
        return place;
    struct profile_row innermost = function_row(frames->symbols, frames->rank, code_address);
    place->first = frames->known.count;
    place->is_runtime = !innermost.module;
    add_name(frames, innermost.name);
    struct symbol symbol;
    for (uint64_t level = 1; !place->is_runtime && symbols_find(frames->symbols, frames->rank,
                                                                code_address, level, &symbol);
         level++)
        add_name(frames, symbol.function);
    place->count = frames->known.count - place->first;
    return place;
}

void frames_name(struct frames *frames, const uint64_t *code_addresses, size_t depth,
                 struct array *names)
{
    while (depth--) {
        const struct place *place = place_of(frames, code_addresses[depth]);
        for (size_t level = place ? place->count : 0; level--;) {
            const char **name = array_at(&frames->known, place->first + level);
            const char **caller = array_last(names);
            /* All of a runtime's functions have one name, and need one frame. */
            if (!place->is_runtime || !caller || *caller != *name)
                array_push(names, name);
        }
    }
}
