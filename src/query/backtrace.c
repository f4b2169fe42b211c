#include "query/backtrace.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/model/stand_ins.h"
#include "query/causes.h"
#include "query/wording.h"
#include "util/common.h"

#define KEPT_RANKS 16

#define ROW_FORMAT "%5s  %-14s %12s  %-18s %s"

struct writer {
    struct analysed *trace;
    struct rank ranks[KEPT_RANKS]; /* For their names. */
    struct pool pool;              /* Of one hop. */
};

static bool take_number(const char **text, char letter, uint64_t limit, uint64_t *number)
{
    if (**text != letter || !isdigit((unsigned char)(*text)[1]))
        return false;
    char *end;
    *number = strtoull(*text + 1, &end, 10);
    *text = end;
    return *number < limit;
}

bool backtrace_parse_event(const char *text, struct backtrace_request *request)
{
    uint64_t thread;
    uint64_t index;
    if (!take_number(&text, 'r', MAX_RANKS, &request->rank) ||
        !take_number(&text, 't', MAX_THREADS, &thread) ||
        !take_number(&text, 'e', event_id(1, 0), &index))
        return false;
    request->event = event_id((uint32_t)thread, index);
    return !*text;
}

static const struct rank *rank_numbered(struct writer *writer, uint64_t number)
{
    struct rank *rank = &writer->ranks[number % KEPT_RANKS];
    if (!rank->process.program || rank->number != number) {
        rank_free(rank);
        rank_load(rank, writer->trace->source.run, (uint32_t)number, writer->trace->error);
    }
    return rank;
}

static json_t *describe(struct writer *writer, struct hop hop)
{
    struct analysed *trace = writer->trace;
    const struct analysed_location *thread = analysed_location_at(trace, hop.position);
    const struct rank *rank = rank_numbered(writer, thread->rank);
    const struct node node = analysed_node(trace, hop.position);
    const uint64_t event = node.event.id;
    struct node call = node.kind == EVENT_STACK || node.kind == EVENT_TRAFFIC
                           ? analysed_node(trace, hop.position - node.to_call)
                           : node;
    const bool marker = kind_is_annotation(node.kind);
    const char *name = rank_event_name(
        rank, &(struct signature){.object = call.subject, .call = call.call, .kind = call.kind});
    struct symbol symbol = {0};
    if (!marker && call.subject)
        symbols_find(trace->source.symbols, rank, code_address_of_call(call.subject, call.call), 0,
                     &symbol);
    const char *region = NULL;
    if (node.to_region)
        region =
            rank_region_name(rank, analysed_node(trace, hop.position - node.to_region).subject);
    return json_pack(
        "{ss sI sI so sf sf ss so so so so sb}", "event",
        pool_format(&writer->pool, EVENT_ID_FORMAT, EVENT_ID_PARTS(thread->rank, event)), "rank",
        (json_int_t)thread->rank, "thread", (json_int_t)event_thread(event), "name",
        wording_json(call.kind == EVENT_OVERHEAD ? NAME_PROFILER : name), "time_s",
        seconds_of(node.enter_ns), "duration_s", seconds_of(node.exit_ns - node.enter_ns),
        "relation", relation_name(hop.relation), "function", wording_json(symbol.function), "file",
        wording_json(symbol.file), "line",
        symbol.line ? json_integer((json_int_t)symbol.line) : json_null(), "region",
        wording_json(region), "relay", thread->role == ROLE_RELAY);
}

static void write_row(struct writer *writer, const json_t *hop, uint64_t number, FILE *out)
{
    struct buffer what = {0};
    buffer_format(&what, "%s", json_text_at(hop, "name"));
    if (json_at(hop, "function"))
        buffer_format(&what, " in %s", json_text_at(hop, "function"));
    if (json_at(hop, "line"))
        buffer_format(&what, " (%s:%.0f)", path_base(json_text_at(hop, "file")),
                      json_number_at(hop, "line"));
    if (json_at(hop, "region"))
        buffer_format(&what, ", region %s", json_text_at(hop, "region"));
    if (json_is_true(json_at(hop, "relay")))
        buffer_format(&what, " [relay]");
    struct pool *pool = &writer->pool;
    fprintf(out, ROW_FORMAT "\n", pool_format(pool, "%" PRIu64, number), json_text_at(hop, "event"),
            pool_format(pool, "%.6f", json_number_at(hop, "time_s")), json_text_at(hop, "relation"),
            wording_line(pool, buffer_text(&what)));
    buffer_free(&what);
}

static void write_hop(struct writer *writer, struct hop hop, uint64_t number, bool json, FILE *out)
{
    json_t *described = describe(writer, hop);
    if (!described) {
        error_set(writer->trace->error, "out of memory");
    } else if (json) {
        fputs(number ? ",\n " : "{\"hops\": [\n ", out);
        json_dumpf(described, out, JSON_REAL_PRECISION(15));
    } else {
        if (!number)
            fprintf(out, ROW_FORMAT "\n", "Hop", "Event", "Entered (s)", "Relation", "What");
        write_row(writer, described, number, out);
    }
    json_decref(described);
    pool_free(&writer->pool);
}

static struct chain_end follow(struct writer *writer, struct hop hop,
                               const struct backtrace_request *request, FILE *out)
{
    struct chain_end end = {.reason = ""};
    /* Moves on at each power of two, so that any circle comes back to it. */
    struct hop landmark = hop;
    struct causes causes = {writer->trace};
    uint64_t counted = 0;
    for (uint64_t number = 0; !ferror(out) && !error_is_set(writer->trace->error); number++) {
        write_hop(writer, hop, number, request->json, out);
        if (!cause_of(&causes, &hop, &end))
            break;
        if (hop.position == landmark.position && hop.relation == landmark.relation)
            return (struct chain_end){"circle", "the chain repeats, so one of its links is wrong"};
        if (counted == request->max_hops)
            return (struct chain_end){"hop limit", "the chain goes on; --hops says how far"};
        counted += analysed_location_at(writer->trace, hop.position)->role != ROLE_RELAY;
        if ((number & (number - 1)) == 0)
            landmark = hop;
    }
    return end;
}

static int explain_absence(const struct analysed *trace, const struct backtrace_request *request)
{
    uint32_t number = event_thread(request->event);
    const struct analysed_location *thread = analysed_location_of(trace, request->rank, number);
    const char *folder = trace->source.run->folder.text;
    if (request->rank >= trace->source.run->ranks)
        return error_set(trace->error, "%s has no rank %" PRIu64 "; its last is %u", folder,
                         request->rank, trace->source.run->ranks - 1);
    if (!thread || !thread->count)
        return error_set(trace->error, "%s has no events of thread %u of rank %" PRIu64, folder,
                         number, request->rank);
    return error_set(trace->error,
                     "%s has no event " EVENT_ID_FORMAT "; that thread has e%" PRIu64
                     " to e%" PRIu64,
                     folder, request->rank, number, event_index(request->event),
                     event_index(thread->first_event), event_index(thread->last_event));
}

int backtrace_write(struct analysed *trace, const struct backtrace_request *request, FILE *out)
{
    uint64_t position = analysed_position(trace, request->rank, request->event);
    if (position == NOWHERE)
        return explain_absence(trace, request);
    struct writer writer = {trace};
    struct chain_end end = follow(&writer, (struct hop){position, RELATION_START}, request, out);
    for (size_t i = 0; i < KEPT_RANKS; i++)
        rank_free(&writer.ranks[i]);
    if (error_is_set(trace->error))
        return -1;
    if (request->json)
        fprintf(out, "],\n \"end\": \"%s\", \"detail\": \"%s\"}\n", end.reason, end.detail);
    else
        fprintf(out, "\nEnd: %s (%s).\n", end.reason, end.detail);
    return 0;
}
