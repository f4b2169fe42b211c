#include "output/report/json_live.h"

#include "live/hang.h"
#include "output/report/json_parts.h"
#include "util/common.h"

static json_t *list_of(const struct array *ranks)
{
    json_t *list = json_array();
    ARRAY_EACH (const uint32_t, rank, ranks)
        json_array_append_new(list, json_integer(*rank));
    return list;
}

static json_t *deadlock_object(const struct deadlock *deadlock)
{
    if (!deadlock->ranks.count)
        return json_null();
    return json_pack("{so so so}", "ranks", list_of(&deadlock->ranks), "blocked",
                     list_of(&deadlock->blocked), "chain", list_of(&deadlock->chain));
}

static json_t *suspicion_object(const struct hang *hang)
{
    json_t *object = deadlock_object(&hang->suspected);
    json_t *unless = json_array();
    if (hang->unless_polling)
        json_array_append_new(unless, json_string("polling"));
    if (hang->unless_threads)
        json_array_append_new(unless, json_string("threads"));
    json_object_set_new(object, "unless", unless);
    return object;
}

static json_t *communicator_name(const struct rank *rank, uint64_t identity)
{
    const struct communicator_record *record = table_find(&rank->communicators, &identity);
    if (!record)
        return json_null();
    struct buffer name = {0};
    if (*record->name)
        buffer_format(&name, "%s", record->name);
    else
        buffer_format(&name, "(%s)", *record->made_by ? record->made_by : "unnamed");
    json_t *value = json_from_text(buffer_text(&name));
    buffer_free(&name);
    return value;
}

static json_t *operation_object(const struct rank *rank, const struct open_operation *operation)
{
    const struct request_record *record = &operation->record;
    const char *kind = record->kind == EVENT_SEND ? "send" : "receive";
    json_t *matched = json_boolean(operation->prospect == PROSPECT_MATCHED);
    return json_pack("{ss so so so so}", "kind",
                     record->kind == EVENT_COLLECTIVE ? "collective" : kind, "communicator",
                     communicator_name(rank, record->communicator), "peer",
                     json_from_peer_or_tag(record->peer), "tag", json_from_peer_or_tag(record->tag),
                     "matched", operation->prospect == PROSPECT_UNKNOWN ? json_null() : matched);
}

static json_t *awaited_list(const struct watched *watched, const struct account *account,
                            const struct current_record *current)
{
    json_t *list = json_array();
    ARRAY_EACH (const struct open_operation, operation, &account->operations)
        if (operation->record.awaited_by == current->thread + 1 &&
            (!watched->moved || current->heartbeats || is_current_call(&operation->record)))
            json_array_append_new(list, operation_object(&watched->rank, operation));
    return list;
}

static const char *state_of(const struct watched *watched, const struct current_record *current)
{
    if (watched->heartbeat.flags & HEARTBEAT_EXITING && current->returned)
        return "exited";
    if (current->polling)
        return "polling";
    return current->returned ? "after" : "inside";
}

static json_t *thread_object(const struct watched *watched, const struct account *account,
                             const struct current_record *current, struct symbols *symbols)
{
    struct symbol symbol;
    symbols_find(symbols, &watched->rank, code_address_of_call(current->site, current->call), 0,
                 &symbol);
    return json_pack("{sI ss so so so so so so so so}", "thread", (json_int_t)current->thread,
                     "state", state_of(watched, current), "call",
                     json_from_text(rank_call(&watched->rank, current->call)->name), "function",
                     json_from_text(symbol.function), "file", json_from_text_or_null(symbol.file),
                     "line", json_from_line(symbol.line), "peer",
                     json_from_peer_or_tag(current->peer), "tag",
                     json_from_peer_or_tag(current->tag), "time_s",
                     json_from_ns((double)watched_ns_since(watched, current->since_ticks)),
                     "awaits", awaited_list(watched, account, current));
}

static void add_row(json_t *rows, const struct watch *watch, uint32_t rank, json_t *more)
{
    static const char *const keys[] = {"thread", "state", "call", "function", "file",
                                       "line",   "peer",  "tag",  "time_s",   "awaits"};
    const struct watched *watched = &watch->ranks[rank];
    const double behind_ns = (double)watch->newest_real_ns - (double)watched->anchor.real_ns;
    const bool silent =
        watched->heard && !watched_has_ended(watched) && behind_ns > (double)watch->silent_after_ns;
    json_t *row = json_pack("{sI}", "rank", (json_int_t)rank);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set_new(row, keys[i], json_null());
    json_object_update(row, more);
    json_decref(more);
    json_object_set_new(row, "silent_s", silent ? json_from_ns(behind_ns) : json_null());
    json_object_set_new(row, "mpi_share", json_recent_mpi_share(watched));
    json_array_append_new(rows, row);
}

static json_t *thread_list(const struct watch *watch, const struct accounts *accounts,
                           struct symbols *symbols)
{
    json_t *rows = json_array();
    for (uint32_t rank = 0; accounts->ranks && rank < watch->run.ranks; rank++) {
        const struct watched *watched = &watch->ranks[rank];
        const double since_ns = (double)watch->newest_real_ns - (double)watched->anchor.real_ns;
        if (watched_has_ended(watched))
            add_row(rows, watch, rank,
                    json_pack("{ss ss so}", "state", "finalized", "call", "MPI_Finalize", "time_s",
                              json_from_ns(MAX(since_ns, 0))));
        else if (!watched->threads.entries.count)
            add_row(rows, watch, rank,
                    json_pack("{ss}", "state", watched->heard ? "started" : "unknown"));
        TABLE_EACH (const struct current_record, current, &watched->threads)
            add_row(rows, watch, rank,
                    thread_object(watched, &accounts->ranks[rank], current, symbols));
    }
    return rows;
}

static json_t *meeting_list(const struct watch *watch, const struct accounts *accounts)
{
    json_t *rows = json_array();
    TABLE_EACH (const struct meeting, meeting, &accounts->meetings) {
        const uint32_t *first = meeting->waiting.items;
        if (!meeting->longest_ns || !first || (!meeting->absent.count && !meeting->differing.count))
            continue;
        json_array_append_new(
            rows, json_pack("{so so sI so so so so}", "call", json_from_text(meeting->call->name),
                            "communicator",
                            communicator_name(&watch->ranks[*first].rank, meeting->communicator),
                            "number", (json_int_t)meeting->ordinal, "time_s",
                            json_from_ns((double)meeting->longest_ns), "waiting",
                            list_of(&meeting->waiting), "absent", list_of(&meeting->absent),
                            "differing", list_of(&meeting->differing)));
    }
    json_sort_by(rows, "time_s");
    return rows;
}

json_t *json_of_watch(const struct watch *watch, struct symbols *symbols)
{
    struct hang hang;
    hang_find(&hang, watch);
    json_t *live = json_pack("{so so so}", "threads", thread_list(watch, &hang.accounts, symbols),
                             "collectives", meeting_list(watch, &hang.accounts),
                             "suspected_deadlock", suspicion_object(&hang));
    json_add_recent(live, watch, symbols);
    json_t *both = json_pack("{so so}", "deadlock", deadlock_object(&hang.proven), "live", live);
    hang_free(&hang);
    return both;
}

json_t *json_of_unfinished_run(const struct run *run, struct symbols *symbols)
{
    struct watch watch;
    json_t *both = NULL;
    if (watch_open(&watch, run, &(struct error){0}) == 0) {
        watch_refresh(&watch, true);
        both = json_of_watch(&watch, symbols);
    }
    watch_close(&watch);
    return both;
}
