#include "cli/side.h"

#include <strings.h>

#include "query/comparable.h"
#include "util/memory.h"

static bool holds(const char *folder, const char *name)
{
    struct stat status;
    return stat(path_format("%s/%s", folder, name).text, &status) == 0 && S_ISREG(status.st_mode);
}

/* Numbers within a name go by their value. */
static int by_name(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* What a path stands for. Of a run that was kept as an artifact, only the summary may be left. */
static struct array runs_at(const char *path, struct pool *pool)
{
    struct array paths = ARRAY_OF(const char *);
    FOLDER_EACH (entry, holds(path, RUN_MARKER) ? "" : path) {
        const char *inner = pool_format(pool, "%s/%s", path_trimmed(path).text, entry->d_name);
        const char *ending = strrchr(entry->d_name, '.');
        if (*entry->d_name == '.')
            continue;
        if (!holds(inner, RUN_MARKER) && holds(inner, RUN_SUMMARY_JSON))
            array_push(&paths, (const char *[]){pool_format(pool, "%s/" RUN_SUMMARY_JSON, inner)});
        else if (holds(inner, RUN_MARKER) || (ending && strcasecmp(ending, ".json") == 0))
            array_push(&paths, (const void *)&inner);
    }
    array_sort(&paths, by_name);
    if (!paths.count)
        array_push(&paths, (const void *)&path);
    return paths;
}

static bool is_same_run(const struct run_summary *one, const struct run_summary *other)
{
    return one->run.wall_s == other->run.wall_s && one->run.ranks == other->run.ranks &&
           strcmp(one->run.job_id, other->run.job_id) == 0 &&
           strcmp(one->run.started, other->run.started) == 0;
}

/* A copy would make the noise seem smaller than it is. */
static bool is_copy(const side_runs *side, const struct side_run *run)
{
    LIST_EACH (earlier, *side)
        if (is_same_run((*earlier)->stored.merged.summary, run->stored.merged.summary)) {
            complain("%s is the same run as %s, so it counts once.", run->path, (*earlier)->path);
            return true;
        }
    return false;
}

static void check_repeat(const struct side_run *first, const struct side_run *run,
                         struct error *error)
{
    const struct run_summary *one = first->stored.merged.summary;
    const struct run_summary *other = run->stored.merged.summary;
    const char *difference = one->run.ranks != other->run.ranks ? "have different numbers of ranks"
                             : programs_differ(one, other)      ? "are of different programs"
                                                                : NULL;
    if (difference)
        error_set(error, "%s and %s %s, but the runs of one side must be repeats of one job",
                  first->path, run->path, difference);
}

static void add_run(side_runs *side, const char *path, unsigned needs, struct arena *arena,
                    struct error *error)
{
    struct side_run *run = arena_allocate(arena, sizeof *run);
    if (!run)
        return;
    run->path = path;
    if (!stored_open(&run->stored, path, needs | OPEN_OR_SUMMARY))
        *error = run->stored.error;
    else if (side->count && !(needs & SIDE_OF_ANY_JOBS))
        check_repeat(side->rows[0], run, error);
    if (error_is_set(error) || is_copy(side, run))
        stored_free(&run->stored);
    else
        LIST_ADD(arena, *side, run);
}

int side_open(side_runs *side, char *const *paths, size_t count, unsigned needs,
              struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        SCOPED(array) found = runs_at(paths[i], &arena->texts);
        ARRAY_EACH (const char *, path, &found)
            if (!error_is_set(error))
                add_run(side, *path, needs, arena, error);
    }
    if (memory_ran_out())
        error_set(error, "out of memory");
    return error_is_set(error) ? -1 : 0;
}

void side_free(side_runs *side)
{
    LIST_EACH (run, *side)
        stored_free(&(*run)->stored);
}
