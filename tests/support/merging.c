#include "support/merging.h"

#include <math.h>
#include <string.h>

#include "analysis/engine/exchange_threads.h"
#include "output/answers/answers.h"
#include "output/csv/dump.h"
#include "output/report/text.h"
#include "support/testing.h"

struct job {
    const struct run *run;
    int64_t budget_ns;
    struct merged merged;
};

static void merge_share(struct exchange *exchange, void *context)
{
    struct job *job = context;
    SCOPED(merged) nothing = {0};
    merge_run(job->run, exchange, job->budget_ns, exchange->worker ? &nothing : &job->merged);
}

struct merged merge_with(const struct run *run, uint32_t workers, int64_t budget_ns)
{
    struct job job = {run, budget_ns};
    exchange_run_threads(workers, merge_share, &job);
    assert_string_equal(job.merged.error.text, "");
    assert_non_null(job.merged.summary);
    return job.merged;
}

const json_t *json_parsed(struct buffer *text)
{
    static json_t *kept;
    if (!kept)
        kept = json_array();
    json_t *value = json_loads(buffer_text(text), 0, NULL);
    assert_non_null(value);
    json_array_append_new(kept, value);
    buffer_free(text);
    return value;
}

const json_t *json_of(const struct merged *merged)
{
    struct buffer text = {0};
    report_json(merged->summary, &text);
    return json_parsed(&text);
}

const json_t *json_of_diff(const struct run_summary *before, const struct run_summary *after,
                           double threshold)
{
    struct arena arena = {0};
    struct buffer text = {0};
    const struct comparison comparison = {
        {{&(struct compared_run){"before", before}, 1},
         {&(struct compared_run){"after", after}, 1}},
        {&(struct threshold){QUANTITY_TIME, .share = threshold}, is_known(threshold)},
        .is_same_program = true};
    const struct diff diff = diff_runs(&comparison, &arena);
    report_diff_json(&diff, &text);
    arena_free(&arena);
    return json_parsed(&text);
}

struct selection select_all(const struct run *run, struct merged *merged, struct window window)
{
    struct selection selection = {run, merged, RANGES_EMPTY, window};
    ranges_add(&selection.ranks, 0, run->ranks - 1);
    return selection;
}

char *dump_text(const struct run *run, struct merged *merged, const char *table)
{
    char *text = NULL;
    size_t size = 0;
    struct error error = {0};
    FILE *out = open_memstream(&text, &size);
    struct selection all = select_all(run, merged, WHOLE_TIME);
    assert_int_equal(dump_run(&all, table, (struct csv){out}, &error), 0);
    array_free(&all.ranks);
    fclose(out);
    return text;
}

json_t *json_at(const json_t *object, const char *path)
{
    char key[32];
    const size_t length = strcspn(path, ".");
    snprintf(key, sizeof key, "%.*s", (int)length, path);
    json_t *value = json_object_get(object, key);
    if (path[length])
        return json_at(value, path + length + 1);
    return json_is_null(value) ? NULL : value;
}

double json_number_at(const json_t *object, const char *path)
{
    return json_number_value(json_at(object, path));
}

const char *json_text_at(const json_t *object, const char *path)
{
    const char *value = json_string_value(json_at(object, path));
    return value ? value : "";
}

static double number_at(const json_t *object, const char *path)
{
    if (!json_is_number(json_at(object, path)))
        fail_msg("%s is no number", path);
    return json_number_at(object, path);
}

int64_t count_at(const json_t *object, const char *path)
{
    return llround(number_at(object, path));
}

int64_t ns_at(const json_t *object, const char *path)
{
    return llround(number_at(object, path) * (double)NS_PER_S);
}

const json_t *row_named(const json_t *summary, const char *list, const char *name)
{
    size_t index;
    const json_t *row;
    json_array_foreach (json_at(summary, list), index, row)
        if (strcmp(json_text_at(row, "name"), name) == 0)
            return row;
    fail_msg("%s has no row %s", list, name);
    return NULL;
}

bool has_warning(const json_t *summary, const char *part)
{
    size_t index;
    const json_t *warning;
    json_array_foreach (json_at(summary, "warnings"), index, warning)
        if (strstr(json_string_value(warning), part))
            return true;
    return false;
}
