#include "merge/summary_files.h"

#include <string.h>

#include "output/fields/json.h"
#include "output/fields/summary_fields.h"
#include "output/report/text.h"
#include "trace/results.h"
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

static int write_json(int descriptor, const void *summary)
{
    return json_write_file(summary_fields, summary, descriptor);
}

/* summary.json goes last, since it is what tells readers that the run is merged. It need not wait
 * for a text that has no place. */
void summary_store(const struct run *run, const struct run_summary *summary, struct error *error)
{
    SCOPED(buffer) text = {0};
    report_full(summary, &text);
    if (memory_ran_out())
        error_set(error, "out of memory");
    else if ((!run_may_store(run, RUN_SUMMARY_TEXT, is_summary_text, error) ||
              file_replace(run_file(run, RUN_SUMMARY_TEXT).text, text.data, text.size, error) ==
                  0) &&
             run_may_store(run, RUN_SUMMARY_JSON, is_summary_json, error))
        file_replace_by(run_file(run, RUN_SUMMARY_JSON).text, write_json, summary, error);
}
