#include "analysis/waits/wait_paths.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/profile/rank_summary.h"

void wait_paths_open(struct wait_paths *paths, const struct location *location)
{
    *paths = (struct wait_paths){
        location, TABLE_OF(struct path_sum, sizeof(struct call_path) / sizeof(uint64_t))};
}

/* "step (app.c:12) < main (app.c:40)". Functions that the site was inlined into are callers too. */
static const char *describe_callers(struct symbols *symbols, const struct rank *rank,
                                    const struct call_path *path)
{
    struct buffer text = {0};
    bool reached_main = false;
    for (size_t frame = 0; frame <= MAX_CALLERS && !reached_main; frame++) {
        uint64_t code_address =
            frame ? path->callers[frame - 1] : code_address_of_call(path->site, path->call);
        struct symbol symbol;
        for (uint64_t level = 0;
             code_address && symbols_find(symbols, rank, code_address, level, &symbol); level++) {
            reached_main = strcmp(symbol.function, "main") == 0;
            if (!frame && !level)
                continue;
            buffer_format(&text, "%s%s", text.size ? " < " : "", symbol.function);
            if (symbol.line)
                buffer_format(&text, " (%s:%" PRIu64 ")", path_base(symbol.file), symbol.line);
        }
    }
    const char *kept = pool_keep(&symbols->pool, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

static struct profile_row row_of_path(const struct location *location, const struct call_path *path)
{
    struct symbols *symbols = &location->analysis->facts->symbols;
    struct profile_row row = {.name = "MPI_Finalize"};
    if (path->call == CALL_PATH_PICK_UP) {
        row.name = pool_format(&symbols->pool, "the pick-up of %s",
                               rank_region_name(location->rank, path->site));
    } else if (path->call != CALL_PATH_FINALIZE) {
        row = site_row(location->rank, symbols, path->call, path->site);
        row.after = describe_callers(symbols, location->rank, path);
    }
    row.kind = ROW_WAIT_PATHS;
    row.number +=
        location->is_relay; /* Its idle time is blamed apart from waits at the same site. */
    row.key = profile_row_key(&row);
    return row;
}

struct path_sum *wait_paths_look_up(struct wait_paths *paths, struct call_path path)
{
    struct path_sum *sum = table_find(&paths->sums, &path);
    if (sum)
        return sum;
    memset(paths->recent, 0, sizeof paths->recent); /* The others may move. */
    if ((sum = table_get(&paths->sums, &path)))
        sum->row = row_of_path(paths->location, &path);
    return sum;
}

void wait_paths_close(struct wait_paths *paths)
{
    struct profile_table *causes = &paths->location->analysis->facts->causes;
    TABLE_EACH (const struct path_sum, sum, &paths->sums) {
        struct profile_row row = sum->row;
        if (!row.total_ns)
            continue;
        profile_table_add(causes, row);
        row.kind = ROW_SITES;
        row.after = NULL;
        profile_table_add(causes, row);
        profile_table_add(
            causes,
            (struct profile_row){.kind = ROW_CALLS, .name = row.name, .total_ns = row.total_ns});
    }
    table_free(&paths->sums);
}
