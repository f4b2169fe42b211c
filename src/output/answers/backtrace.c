/* A chain of causes, as JSON and as text. */
#include <inttypes.h>

#include "output/answers/answers.h"
#include "output/fields/json.h"
#include "util/memory.h"
#include "util/text.h"

/* clang-format off */
#define ROW struct hop_facts
static const struct field hop_fields[] = {
    NAME(event), FIELD(rank), FIELD(thread), FIELD(name), FIELD(time_s), FIELD(duration_s),
    NAME(relation), KEYED("function", code.function), KEYED("file", code.file),
    KEYED("line", code.line), FIELD(region), FIELD(relay),
    {0}};
/* clang-format on */

/* Frees the text. */
static bool put_out(struct buffer *text, FILE *out)
{
    const bool whole = !text->failed;
    if (whole)
        fputs(buffer_text(text), out);
    buffer_free(text);
    return whole && !ferror(out);
}

static bool write_object(void *out, uint64_t number, const struct hop_facts *hop)
{
    struct buffer text = {0};
    buffer_format(&text, number ? ",\n " : "{\"hops\": [\n ");
    json_write(hop_fields, hop, JSON_ON_ONE_LINE, &text);
    return put_out(&text, out);
}

static void put_what(const struct hop_facts *hop, struct buffer *line)
{
    struct buffer what = {0};
    struct buffer valid = {0};
    buffer_format(&what, "%s", or_empty(hop->name));
    if (hop->code.function)
        buffer_format(&what, " in %s", hop->code.function);
    if (hop->code.line != NO_COUNT)
        buffer_format(&what, " (%s:%jd)", path_base(or_empty(hop->code.file)), hop->code.line);
    if (hop->region)
        buffer_format(&what, ", region %s", hop->region);
    if (hop->relay)
        buffer_format(&what, " [relay]");
    text_as_utf8(buffer_text(&what), &valid);
    text_as_line(buffer_text(&valid), line);
    buffer_free(&what);
    buffer_free(&valid);
}

static bool write_row(void *out, uint64_t number, const struct hop_facts *hop)
{
    struct buffer text = {0};
    if (!number)
        buffer_format(&text, "%5s  %-14s %12s  %-18s What\n", "Hop", "Event", "Entered (s)",
                      "Relation");
    buffer_format(&text, "%5" PRIu64 "  %-14s %12.6f  %-18s ", number, hop->event, hop->time_s,
                  hop->relation);
    put_what(hop, &text);
    buffer_format(&text, "\n");
    return put_out(&text, out);
}

int report_backtrace(struct analysed *trace, const struct backtrace_request *request, bool as_json,
                     FILE *out)
{
    struct chain_end end;
    if (backtrace_walk(trace, request, as_json ? write_object : write_row, out, &end) < 0)
        return -1;
    if (memory_ran_out())
        return error_set(trace->error, "out of memory");
    if (as_json)
        fprintf(out, "],\n \"end\": \"%s\", \"detail\": \"%s\"}\n", end.reason, end.detail);
    else
        fprintf(out, "\nEnd: %s (%s).\n", end.reason, end.detail);
    return 0;
}
