#include "analysis/summary/callers.h"

struct called_from {
    uint64_t callee_row;
    const struct profile_row *most;
    uint64_t all_ns;
};

/* The rows come largest first. */
struct table called_from_index(const struct profile_table *causes)
{
    struct table index = TABLE_OF(struct called_from, 1);
    PROFILE_ROWS_EACH (row, causes, ROW_CALLED_FROM) {
        struct called_from *entry = table_get(&index, &row->callee_row);
        if (!entry)
            break;
        entry->most = entry->most ? entry->most : row;
        entry->all_ns += row->total_ns;
    }
    return index;
}

struct call_place call_place_of(const struct profile_row *row, const struct table *called_from,
                                struct arena *arena)
{
    struct call_place place = {arena_text(arena, row->name),
                               code_place_of(arena, row->function, row->file, row->line),
                               {.line = NO_COUNT}};
    struct profile_row site = *row;
    site.kind = ROW_SITES;
    site.callers = NULL;
    const struct called_from *entry = table_find(called_from, &row->key);
    entry = entry ? entry : table_find(called_from, &(uint64_t){profile_row_key(&site)});
    if (!entry)
        return place;
    const struct profile_row *most = entry->most;
    place.library = arena_text_or_null(arena, most->library);
    if (2 * most->total_ns > entry->all_ns)
        place.called_from = code_place_of(arena, most->name, most->file, most->line);
    return place;
}

uint64_t key_of_function(const struct profile_row *row)
{
    return profile_row_key(&(struct profile_row){
        .name = row->name, .module = row->module, .file = row->file, .line = row->line});
}

struct callers_sum {
    uint64_t function, callers, ns;
};

struct table callers_index(const struct contexts *contexts, enum context_measure measure)
{
    SCOPED(table) sums = TABLE_OF(struct callers_sum, 2);
    TABLE_EACH (const struct context, context, &contexts->all) {
        const struct profile_row row = context_row(context);
        if (context->ns[measure])
            table_add_sums(&sums, &(struct callers_sum){key_of_function(&row), context->callers,
                                                        context->ns[measure]});
    }
    struct table index = TABLE_OF(struct callers_sum, 1);
    TABLE_EACH (const struct callers_sum, sum, &sums) {
        struct callers_sum *most = table_get(&index, sum);
        if (most && (sum->ns > most->ns || (sum->ns == most->ns && sum->callers > most->callers)))
            *most = *sum;
    }
    return index;
}

const char *callers_of(const struct profile_row *row, const struct table *index,
                       const struct contexts *contexts, struct arena *arena)
{
    const struct callers_sum *most = table_find(index, &(uint64_t){key_of_function(row)});
    return most && most->callers ? callers_text(contexts, most->callers, &arena->texts) : NULL;
}
