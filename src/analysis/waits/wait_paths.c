#include "analysis/waits/wait_paths.h"

#include <string.h>

#include "analysis/profile/rank_summary.h"

#define LONG_CALL_NS (50 * NS_PER_US)

void wait_paths_open(struct wait_paths *paths, const struct location *location)
{
    *paths = (struct wait_paths){
        location, TABLE_OF(struct path_sum, sizeof(struct call_path) / sizeof(uint64_t))};
    frames_open(&paths->frames, location->rank, &location->analysis->facts->symbols);
}

/* The site, the functions that it was inlined into, and its callers. */
static struct stack stack_of(struct wait_paths *paths, const struct call_path *path)
{
    uint64_t addresses[1 + MAX_CALLERS] = {code_address_of_call(path->site, path->call)};
    size_t count = 1;
    for (; count <= MAX_CALLERS && path->callers[count - 1]; count++)
        addresses[count] = path->callers[count - 1];
    return frames_of_call_stack(&paths->frames, addresses, count);
}

/* "step (app.c:12) < main (app.c:40)". */
static const char *describe_callers(struct stack stack, struct pool *pool)
{
    SCOPED(buffer) text = {0};
    for (size_t i = 1; i < stack.depth && strcmp(stack.frames[i - 1].function, "main") != 0; i++)
        put_caller(stack.frames[i].function, stack.frames[i].file, stack.frames[i].line, &text);
    return pool_keep(pool, buffer_text(&text));
}

static struct profile_row row_of_path(struct wait_paths *paths, const struct call_path *path)
{
    const struct location *location = paths->location;
    struct symbols *symbols = &location->analysis->facts->symbols;
    struct profile_row row = {.name = "MPI_Finalize"};
    if (path->call == CALL_PATH_PICK_UP) {
        row.name = pool_format(&symbols->pool, "the pick-up of %s",
                               rank_region_name(location->rank, path->site));
    } else if (path->call == CALL_OMP_IDLE && !path->site) {
        row.name = rank_call(location->rank, path->call)->name;
    } else if (path->call != CALL_PATH_FINALIZE) {
        row = site_row(location->rank, symbols, path->call, path->site);
        row.after = describe_callers(stack_of(paths, path), &symbols->pool);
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
        sum->row = row_of_path(paths, &path);
    return sum;
}

void wait_paths_take_stack(struct wait_paths *paths, struct call_path *path, const uint64_t *stack,
                           size_t depth)
{
    size_t user = 0;
    while (user < depth && !stack_user_frame(frames_at(&paths->frames, stack[user])))
        user++;
    const size_t first = user > 1 && user < depth ? user - 1 : 1;
    if (depth <= first)
        return;
    memcpy(path->callers, stack + first, MIN(depth - first, MAX_CALLERS) * sizeof *stack);
    struct path_sum *sum = wait_paths_look_up(paths, *path);
    if (sum)
        sum->long_calls++;
}

/* Only long calls have callers, so those stand for all of their site. */
static void add_called_from(struct wait_paths *paths, const struct path_sum *sum)
{
    const struct stack stack = stack_of(paths, &sum->path);
    const struct frame *user =
        stack.depth ? stack_user_frame((struct stack){stack.frames + 1, stack.depth - 1}) : NULL;
    if (!user || strcmp(stack.frames->function, "main") == 0)
        return;
    struct profile_row site = sum->row;
    site.kind = ROW_SITES;
    site.callers = NULL;
    const uint64_t rows[] = {sum->row.key, profile_row_key(&site)};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        profile_table_add(
            &paths->location->analysis->facts->causes,
            (struct profile_row){.kind = ROW_CALLED_FROM,
                                 .callee_row = rows[i],
                                 .name = user->function,
                                 .file = user->file,
                                 .line = user->line,
                                 .library = frame_foreign_library(stack.frames),
                                 .total_ns = sum->row.total_ns + sum->long_calls * LONG_CALL_NS});
}

void wait_paths_close(struct wait_paths *paths)
{
    struct profile_table *causes = &paths->location->analysis->facts->causes;
    TABLE_EACH (const struct path_sum, sum, &paths->sums) {
        struct profile_row row = sum->row;
        if (sum->long_calls)
            add_called_from(paths, sum);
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
    frames_close(&paths->frames);
}
