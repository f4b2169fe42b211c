#include "output/report/summary_files.h"

#include <string.h>

#include "output/report/json.h"
#include "output/report/json_parts.h"
#include "output/report/text.h"
#include "trace/results.h"
#include "util/command_line.h"
#include "util/memory.h"

static bool is_summary_text(struct cursor start)
{
    const char *text = (const char *)start.next;
    return strncmp(text, "mpiprof: ", strlen("mpiprof: ")) == 0 && strstr(text, "\nCommand:");
}

static bool is_summary_json(struct cursor start)
{
    const char *place = (const char *)start.next;
    static const char *const first_keys[] = {"\"schema\"", "\"run\"", "\"program\""};
    for (size_t i = 0; place && i < COUNT_OF(first_keys); i++)
        place = strstr(place, first_keys[i]);
    return place;
}

/* summary.json goes last, since it is what tells readers that the run is merged. It need not wait
 * for a text that has no place. */
void summary_store(const struct run *run, const json_t *summary, struct error *error)
{
    struct buffer text = {0};
    struct buffer json = {0};
    report_full(summary, &text);
    const int status = json_put(summary, SUMMARY_JSON_FLAGS, &json);
    buffer_put(&json, "\n", 1);
    if (status < 0 || json.failed || memory_ran_out())
        error_set(error, "out of memory");
    else if ((!run_may_store(run, RUN_SUMMARY_TEXT, is_summary_text, error) ||
              file_replace(run_file(run, RUN_SUMMARY_TEXT).text, text.data, text.size, error) ==
                  0) &&
             run_may_store(run, RUN_SUMMARY_JSON, is_summary_json, error))
        file_replace(run_file(run, RUN_SUMMARY_JSON).text, json.data, json.size, error);
    buffer_free(&text);
    buffer_free(&json);
}

json_t *summary_load(const struct run *run)
{
    struct pool pool = {0};
    json_t *summary = json_load_file(run_file(run, RUN_SUMMARY_JSON).text, 0, NULL);
    const char *command = json_string_value(json_at(summary, "run.command"));
    if (command)
        json_object_set_new(json_at(summary, "run"), "command",
                            json_from_text(command_line_cleaned(command, &pool)));
    pool_free(&pool);
    return summary;
}
