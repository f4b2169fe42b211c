#include "query/prune.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/report/summary_files.h"
#include "query/excerpt.h"
#include "query/wording.h"
#include "util/memory.h"
#include "util/ownership.h"

#define MAX_DESCRIBED_RANGES 16

static const struct group {
    const char *word;
    const char *list;  /* In the summary. */
    const char *field; /* Of its rows: a rank, or several. */
} groups[] = {
    {"representatives", "clusters", "representative"},
    {"outliers", "clusters", "outliers"},
    {"critical-path", "critical_path.ranks", "rank"},
};

bool run_is_pruned(const struct run *run)
{
    return access(run_file(run, RUN_PRUNED).text, F_OK) == 0;
}

static const struct group *group_named(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (strcmp(groups[i].word, word) == 0)
            return &groups[i];
    return NULL;
}

const char *prune_group_name(size_t index)
{
    return index < COUNT_OF(groups) ? groups[index].word : NULL;
}

/* From a number, or a text such as "0-3,8". */
static bool add_ranks(struct array *ranks, const json_t *value)
{
    json_int_t rank = json_integer_value(value);
    if (!json_is_integer(value) || rank < 0 || rank >= MAX_RANKS)
        return json_is_string(value) && ranges_parse(ranks, json_string_value(value));
    ranges_add(ranks, (uint32_t)rank, (uint32_t)rank);
    return true;
}

int prune_add_group(const json_t *summary, const char *word, struct array *ranks,
                    struct error *error)
{
    const struct group *group = group_named(word);
    const json_t *rows = json_at(summary, group->list);
    bool known = json_is_array(rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *value = json_at(json_array_get(rows, i), group->field);
        if (value && !json_is_array(value))
            known &= add_ranks(ranks, value);
        for (size_t j = 0; j < json_array_size(value); j++)
            known &= add_ranks(ranks, json_array_get(value, j));
    }
    return known ? 0
                 : error_set(error,
                             "--keep %s needs `%s`, which the run's summary does not have; "
                             "choose with --ranks",
                             word, group->list);
}

static void describe(const struct array *ranks, struct window window, struct buffer *out)
{
    buffer_format(out, "This is a pruned copy. It has the events and samples of rank%s ",
                  ranges_count(ranks) == 1 ? "" : "s");
    ranges_format(ranks, MAX_DESCRIBED_RANGES, out);
    if (window.from_ns != WHOLE_TIME.from_ns)
        buffer_format(out, " from %.9g s", seconds_of(window.from_ns));
    if (window.to_ns != WHOLE_TIME.to_ns)
        buffer_format(out, " up to %.9g s", seconds_of(window.to_ns));
    buffer_format(out, ". Its summary is that of the whole run.");
}

static int store_text(const struct run *copy, const char *name, const char *text,
                      struct error *error)
{
    return file_replace(run_file(copy, name).text, text, strlen(text), error);
}

static json_t *bound_of(int64_t ns, int64_t unbounded_ns)
{
    return ns == unbounded_ns ? json_null() : json_real(seconds_of(ns));
}

static void store_summary(const struct run *copy, const json_t *whole, struct window window,
                          const char *description, struct error *error)
{
    json_t *summary = json_deep_copy(whole);
    json_object_set_new(json_at(summary, "run"), "pruned",
                        json_pack("{so so}", "from_s", bound_of(window.from_ns, WHOLE_TIME.from_ns),
                                  "to_s", bound_of(window.to_ns, WHOLE_TIME.to_ns)));
    json_array_insert_new(json_at(summary, "warnings"), 0, json_string(description));
    summary_store(copy, summary, error);
    json_decref(summary);
}

/* The marker goes last, since it is what makes the folder a run. */
static void store_the_rest(const struct run *run, const struct run *copy, struct merged *merged,
                           struct window window, const char *description, struct error *error)
{
    store_text(copy, RUN_PRUNED, path_format("%s\n", description).text, error);
    store_summary(copy, merged->summary, window, description, error);
    timeline_save(&merged->timeline, copy, error);
    symbols_save(&merged->symbols, copy, error);
    store_text(copy, RUN_MARKER, run_marker_text(run->ranks, "pruned").text, error);
}

int prune_check_choice(const struct run *run, const json_t *summary, const struct array *ranks,
                       struct window window, struct error *error)
{
    const char *folder = run->folder.text;
    const struct range *last = array_last(ranks);
    double wall_s = json_number_at(summary, "run.wall_s");
    if (!last)
        return error_set(error, "no rank of %s is among those chosen", folder);
    if (last->last >= run->ranks)
        return error_set(error, "%s has no rank %u; its last is %u", folder, last->last,
                         run->ranks - 1);
    if (seconds_of(window.from_ns) >= wall_s)
        return error_set(error, "%s ends at %.9g s, before --from", folder, wall_s);
    return 0;
}

int prune_copy(const struct run *run, struct merged *merged, const struct array *ranks,
               struct window window, const char *folder, struct buffer *description,
               struct error *error)
{
    if (run_is_pruned(run))
        return error_set(error, "%s is a pruned copy already; prune the original",
                         run->folder.text);
    if (prune_check_choice(run, merged->summary, ranks, window, error) < 0)
        return -1;
    if (!path_follow_trusted(folder, &(struct path){0}))
        return error_set(error, "cannot make %s: it leads through another user's link", folder);
    if (mkdir(folder, ACCESSPERMS) < 0)
        return error_set_errno(error, "cannot make %s", folder);
    struct run copy = {path_format("%s", folder), run->ranks};
    struct excerpt excerpt;
    excerpt_open(&excerpt, run, merged, window, error);
    ARRAY_EACH (const struct range, range, ranks)
        for (uint32_t rank = range->first; rank <= range->last && !error_is_set(error); rank++)
            excerpt_write(&excerpt, rank, &copy);
    excerpt_close(&excerpt);
    describe(ranks, window, description);
    if (memory_ran_out())
        error_set(error, "out of memory");
    if (!error_is_set(error))
        store_the_rest(run, &copy, merged, window, buffer_text(description), error);
    if (!error_is_set(error))
        return 0;
    remove_tree(folder);
    return -1;
}

static int64_t stored_bound(const json_t *pruned, const char *key, int64_t unbounded_ns)
{
    return json_is_number(json_at(pruned, key)) ? json_ns_at(pruned, key) : unbounded_ns;
}

struct window prune_kept_time(const json_t *summary)
{
    const json_t *pruned = json_at(summary, "run.pruned");
    return (struct window){stored_bound(pruned, "from_s", WHOLE_TIME.from_ns),
                           stored_bound(pruned, "to_s", WHOLE_TIME.to_ns)};
}
