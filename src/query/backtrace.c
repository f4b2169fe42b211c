#include "query/backtrace.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/model/stand_ins.h"
#include "util/memory.h"

#define KEPT_RANKS 16

struct chain {
    struct analysed *trace;
    struct rank ranks[KEPT_RANKS]; /* For their names. */
    struct arena arena;            /* Of one hop. */
    hop_visitor *visit;
    void *context;
};

static bool take_number(const char **text, char letter, uint64_t limit, uint64_t *number)
{
    if (tolower((unsigned char)**text) != letter || !isdigit((unsigned char)(*text)[1]))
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

static const struct rank *rank_numbered(struct chain *chain, uint64_t number)
{
    struct rank *rank = &chain->ranks[number % KEPT_RANKS];
    if (!rank->process.program || rank->number != number) {
        rank_free(rank);
        rank_load(rank, chain->trace->source.run, (uint32_t)number, chain->trace->error);
    }
    return rank;
}

static struct hop_facts describe(struct chain *chain, struct hop hop)
{
    struct analysed *trace = chain->trace;
    const struct analysed_location *thread = analysed_location_at(trace, hop.position);
    const struct rank *rank = rank_numbered(chain, thread->rank);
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
    struct arena *arena = &chain->arena;
    return (struct hop_facts){
        .event = pool_format(&arena->texts, EVENT_ID_FORMAT, EVENT_ID_PARTS(thread->rank, event)),
        .name = arena_text_or_null(arena, call.kind == EVENT_OVERHEAD ? NAME_PROFILER : name),
        .relation = relation_name(hop.relation),
        .region = arena_text_or_null(arena, region),
        .rank = (int64_t)thread->rank,
        .thread = event_thread(event),
        .time_s = SECONDS(node.enter_ns),
        .duration_s = SECONDS(node.exit_ns - node.enter_ns),
        .code = {arena_text_or_null(arena, symbol.function), arena_text_or_null(arena, symbol.file),
                 count_if(symbol.line, symbol.line)},
        .relay = thread->role == ROLE_RELAY,
    };
}

static bool visit_hop(struct chain *chain, struct hop hop, uint64_t number)
{
    const struct hop_facts facts = describe(chain, hop);
    if (memory_ran_out())
        error_set(chain->trace->error, "out of memory");
    const bool goes_on =
        !error_is_set(chain->trace->error) && chain->visit(chain->context, number, &facts);
    arena_free(&chain->arena);
    return goes_on;
}

static struct chain_end follow(struct chain *chain, struct hop hop,
                               const struct backtrace_request *request)
{
    struct chain_end end = {.reason = ""};
    /* Moves on at each power of two, so that any circle comes back to it. */
    struct hop landmark = hop;
    struct causes causes = {chain->trace};
    uint64_t counted = 0;
    for (uint64_t number = 0; visit_hop(chain, hop, number); number++) {
        if (!cause_of(&causes, &hop, &end))
            break;
        if (hop.position == landmark.position && hop.relation == landmark.relation)
            return (struct chain_end){"circle", "the chain repeats, so one of its links is wrong"};
        if (counted == request->max_hops)
            return (struct chain_end){"hop limit", "the chain goes on; --hops says how far"};
        counted += analysed_location_at(chain->trace, hop.position)->role != ROLE_RELAY;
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

uint64_t backtrace_find_event(struct analysed *trace, const struct backtrace_request *request)
{
    const uint64_t position = analysed_position(trace, request->rank, request->event);
    if (position == NOWHERE)
        explain_absence(trace, request);
    return position;
}

int backtrace_walk(struct analysed *trace, const struct backtrace_request *request,
                   hop_visitor *visit, void *context, struct chain_end *end)
{
    const uint64_t position = backtrace_find_event(trace, request);
    if (position == NOWHERE)
        return -1;
    struct chain chain = {trace, .visit = visit, .context = context};
    *end = follow(&chain, (struct hop){position, RELATION_START}, request);
    for (size_t i = 0; i < KEPT_RANKS; i++)
        rank_free(&chain.ranks[i]);
    return error_is_set(trace->error) ? -1 : 0;
}
