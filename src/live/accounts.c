#include "live/accounts.h"

#include <stdlib.h>

#include "live/calls.h"
#include "util/common.h"
#include "util/memory.h"

static void add_current(struct account *account, const struct current_record *current,
                        enum event_kind kind, uint32_t flags, int64_t peer, int64_t tag)
{
    struct request_record record = {
        .event = event_id((uint32_t)current->thread, event_index(UINT64_MAX)),
        .kind = kind,
        .flags = flags,
        .call = current->call,
        .communicator = current->object,
        .peer = peer,
        .tag = tag,
        .awaited_by = current->thread + 1,
    };
    array_push(&account->operations, &(struct open_operation){record});
}

/* The message counters include a call only once it has returned. */
static void add_current_call(struct account *account, const struct rank *rank,
                             const struct current_record *current)
{
    const struct call_record *call = rank_call(rank, current->call);
    const enum blocking blocking = current->returned ? BLOCKS_NEVER : call_blocking(call);
    const int64_t peer = current->peer;
    if (blocking == BLOCKS_ON_PROBE || (current->polling && call->class == CLASS_PROBE))
        add_current(account, current, EVENT_PROBE, 0, peer, current->tag);
    if (blocking == BLOCKS_ON_SEND || blocking == BLOCKS_ON_SYNCHRONOUS_SEND)
        add_current(account, current, EVENT_SEND, blocking == BLOCKS_ON_SEND ? 0 : FLAG_SYNCHRONOUS,
                    peer, current->tag);
    if (blocking == BLOCKS_ON_RECEIVE || blocking == BLOCKS_ON_BOTH)
        add_current(account, current, EVENT_RECEIVE, 0, peer, current->tag);
    if (blocking == BLOCKS_ON_BOTH)
        add_current(account, current, EVENT_SEND, 0, current->send_peer, current->send_tag);
    if (blocking == BLOCKS_ON_COLLECTIVE)
        add_current(account, current, EVENT_COLLECTIVE, 0, peer, TAG_NONE);
}

static int by_event(const void *left, const void *right)
{
    const struct request_record *a = left;
    const struct request_record *b = right;
    return a->event == b->event ? COMPARE(a->kind, b->kind) : COMPARE(a->event, b->event);
}

static void list_operations(struct account *account, const struct watched *watched)
{
    account->operations = ARRAY_OF(struct open_operation);
    ARRAY_EACH (const struct request_record, request, &watched->requests)
        array_push(&account->operations, &(struct open_operation){*request});
    uint64_t since_ticks = watched->threads.entries.count ? 0 : watched->anchor.ticks;
    TABLE_EACH (const struct current_record, current, &watched->threads) {
        add_current_call(account, &watched->rank, current);
        since_ticks = MAX(since_ticks, current->since_ticks);
    }
    account->settled_ns = watched->anchor.real_ns - (int64_t)watched_ns_since(watched, since_ticks);
    array_sort(&account->operations, by_event);

    /* The one request of an MPI_Isendrecv is named by its receive, which follows its send. */
    for (size_t i = 1; i < account->operations.count; i++) {
        struct request_record *send = array_at(&account->operations, i - 1);
        const struct request_record *receive = array_at(&account->operations, i);
        if (send->kind == EVENT_SEND && receive->event == send->event + 1 &&
            rank_call(&watched->rank, send->call)->class == CLASS_SEND_RECEIVE)
            send->awaited_by = receive->awaited_by;
    }
}

static struct group key_of_group(uint32_t rank, uint64_t communicator)
{
    return (struct group){communicator, communicator == COMMUNICATOR_SELF ? rank : 0,
                          .ranks = ARRAY_OF(uint32_t)};
}

struct group *accounts_group(const struct accounts *accounts, uint32_t rank, uint64_t communicator)
{
    const struct group key = key_of_group(rank, communicator);
    return table_find(&accounts->groups, &key);
}

bool group_is_known(const struct group *group)
{
    return group && group->ranks.count && group->ranks.count == group->record.members &&
           !(group->record.flags & (COMMUNICATOR_ADOPTED | COMMUNICATOR_OPEN));
}

static void join(struct accounts *accounts, uint32_t rank, const struct communicator_record *record)
{
    struct group *group = record ? accounts_group(accounts, rank, record->identity) : NULL;
    const uint32_t *last = group ? array_last(&group->ranks) : NULL;
    if (!group || (last && *last == rank))
        return;
    if (!last)
        group->record = *record;
    group->record.flags |= record->flags;
    group->settled_ns = MAX(group->settled_ns, accounts->ranks[rank].settled_ns);
    group->any_crowded |= (accounts->watch->ranks[rank].heartbeat.flags & HEARTBEAT_CROWDED) != 0;
    array_push(&group->ranks, &rank);
}

/* A rank may have made very many communicators, and a job may wait on very many. */
static void join_groups(struct accounts *accounts, uint32_t rank)
{
    const struct table *own = &accounts->watch->ranks[rank].rank.communicators;
    if (own->entries.count < accounts->groups.entries.count) {
        TABLE_EACH (const struct communicator_record, record, own)
            join(accounts, rank, record);
    } else {
        TABLE_EACH (const struct group, group, &accounts->groups)
            join(accounts, rank, table_find(own, &group->communicator));
    }
}

static void measure_quiet(const struct accounts *accounts, uint32_t rank)
{
    const struct watch *watch = accounts->watch;
    ARRAY_EACH (struct open_operation, operation, &accounts->ranks[rank].operations) {
        const struct request_record *record = &operation->record;
        const struct group *group = accounts_group(accounts, rank, record->communicator);
        int64_t settled_ns = group ? group->settled_ns : 0;
        if (record->kind != EVENT_COLLECTIVE && record->peer >= 0 &&
            record->peer < watch->run.ranks)
            settled_ns = accounts->ranks[record->peer].settled_ns;
        operation->quiet_ns = watch->ranks[rank].anchor.real_ns - settled_ns;
    }
}

void accounts_open(struct accounts *accounts, const struct watch *watch)
{
    const uint32_t ranks = watch->run.ranks;
    *accounts = (struct accounts){watch, memory_allocate(ranks, sizeof(struct account)),
                                  TABLE_OF(struct group, 2), TABLE_OF(struct meeting, 5)};
    if (!accounts->ranks)
        return;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        list_operations(&accounts->ranks[rank], &watch->ranks[rank]);
        ARRAY_EACH (const struct open_operation, operation, &accounts->ranks[rank].operations) {
            const struct group key = key_of_group(rank, operation->record.communicator);
            table_put(&accounts->groups, &key);
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++)
        join_groups(accounts, rank);
    for (uint32_t rank = 0; rank < ranks; rank++)
        measure_quiet(accounts, rank);
    accounts_judge_messages(accounts);
    accounts_judge_collectives(accounts);
}

void accounts_close(struct accounts *accounts)
{
    for (uint32_t rank = 0; accounts->ranks && rank < accounts->watch->run.ranks; rank++)
        array_free(&accounts->ranks[rank].operations);
    TABLE_EACH (struct group, group, &accounts->groups)
        array_free(&group->ranks);
    TABLE_EACH (struct meeting, meeting, &accounts->meetings) {
        array_free(&meeting->absent);
        array_free(&meeting->differing);
        array_free(&meeting->waiting);
    }
    free(accounts->ranks);
    table_free(&accounts->groups);
    table_free(&accounts->meetings);
}
