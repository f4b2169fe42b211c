#include "query/path_blame.h"

#include "analysis/symbols/stack_pattern.h"
#include "util/text.h"

#define NO_FIT UINT64_MAX

static struct blamed_path *path_at(const struct call_paths *paths, size_t node)
{
    return call_paths_node(paths, node);
}

/* A function that has no place, such as an MPI call, is known by its name alone. */
static bool is_at(const struct path_function *function, const struct code_place *code)
{
    return function->line == (uint64_t)MAX(code->line, 0) &&
           strcmp(function->name, code->function) == 0 &&
           (!code->file || strcmp(function->file, code->file) == 0);
}

/* What follows the first of "step (app.c:12) < main (app.c:40)", if that is this function. */
static const char *after_caller(const char *callers, const char *function)
{
    if (!text_starts_with(callers, function))
        return NULL;
    const char *rest = callers + strlen(function);
    if (*rest && !text_starts_with(rest, " (") && !text_starts_with(rest, CALLED_BY))
        return NULL;
    const char *next = strstr(rest, CALLED_BY);
    return next ? next + strlen(CALLED_BY) : "";
}

/* A row names the user's innermost functions, and each only once. So a path that has all of them
 * fits, and does so the better, the fewer others it has among them. Those beyond count least. */
static uint64_t misfit_of(const struct call_paths *paths, size_t node, const char *callers)
{
    uint64_t among = 0;
    bool has_more = false;
    while ((node = path_at(paths, node)->path.parent)) {
        const struct path_function *function = call_paths_function(paths, node);
        const char *rest = *callers ? after_caller(callers, function->name) : NULL;
        among += *callers && !rest && function->is_user;
        has_more |= !*callers && function->is_user;
        callers = rest ? rest : callers;
    }
    return *callers ? NO_FIT : 2 * among + has_more;
}

/* Returns how well they fit. */
static uint64_t find_best(const struct call_paths *paths, const struct blame_path_summary *row,
                          struct array *best)
{
    uint64_t least = NO_FIT;
    for (size_t node = 1; node < paths->nodes.entries.count; node++) {
        if (path_at(paths, node)->own_ns <= 0 ||
            !is_at(call_paths_function(paths, node), &row->code))
            continue;
        const uint64_t misfit = misfit_of(paths, node, or_empty(row->callers));
        if (misfit < least)
            best->count = 0;
        least = MIN(least, misfit);
        if (misfit == least && misfit != NO_FIT)
            array_push(best, &node);
    }
    return least;
}

static size_t add_child(struct call_paths *paths, size_t parent, const char *name)
{
    const struct frame frame = stand_in_frame(name);
    call_paths_define(paths, &frame, PORTION_STAND_IN);
    return call_paths_child(paths, parent, frame.key);
}

/* Paths that fit equally differ only within libraries, or far out, and share by their time. Without
 * any callers, that would be a guess. */
static void charge(struct call_paths *paths, const struct blame_path_summary *row)
{
    const double ns = (double)seconds_to_ns(row->caused_wait_s);
    SCOPED(array) best = ARRAY_OF(size_t);
    const uint64_t misfit = find_best(paths, row, &best);
    if (!best.count || (best.count > 1 && misfit && !row->callers)) {
        const bool is_function = best.count || *row->code.function != '[';
        const size_t parent = is_function ? add_child(paths, 0, NAME_NO_CALLERS) : 0;
        const size_t node =
            best.count ? call_paths_child(paths, parent,
                                          path_at(paths, *(size_t *)best.items)->path.function)
                       : add_child(paths, parent, row->code.function);
        path_at(paths, node)->caused_ns += ns;
        return;
    }
    double all_ns = 0;
    ARRAY_EACH (const size_t, node, &best)
        all_ns += path_at(paths, *node)->own_ns;
    ARRAY_EACH (const size_t, node, &best)
        path_at(paths, *node)->caused_ns += ns * path_at(paths, *node)->own_ns / all_ns;
}

void path_blame_charge(struct call_paths *paths, blame_path_list blame)
{
    LIST_EACH (row, blame)
        charge(paths, row);
}
