/* The prospects of collectives. The k-th on a communicator is the same on all its members. */

#include "analysis/model/call_family.h"
#include "live/accounts.h"
#include "trace/message_counters.h"

/* Bounds the work when every rank is in a collective of its own, each with all for members. */
#define MAX_MEMBERS_ASKED (UINT64_C(1) << 24)

/* What a rank is known to have called as its k-th collective on a communicator: the call that it is
 * in, an open request, or its latest that has returned. */
struct presence {
    uint64_t rank, communicator, ordinal;
    uint64_t family, root;
};

struct judge {
    struct accounts *accounts;
    struct table presences;
    uint64_t members_asked;
};

/* False if the count is not known. */
static bool count_returned(const struct watched *watched, uint64_t communicator,
                           struct channel_record *channel)
{
    *channel = channel_key(EVENT_COLLECTIVE, communicator, 0, 0);
    const struct channel_record *found = table_find(&watched->channels, channel);
    if (found)
        *channel = *found;
    return watched->heartbeat.flags & HEARTBEAT_COLLECTIVES &&
           (found || !(watched->heartbeat.flags & HEARTBEAT_CROWDED));
}

/* `returned` is the rank's channel. The ordinal is zero if threads have made it uncertain. The two
 * sides of an intercommunicator name the root differently. */
static struct presence presence_of(const struct watched *watched, const struct group *group,
                                   const struct channel_record *returned,
                                   const struct request_record *record)
{
    return (struct presence){watched->rank.number, record->communicator,
                             is_current_call(record) ? returned->count + 1
                             : returned->disordered  ? 0
                                                     : record->ordinal,
                             call_family(rank_call(&watched->rank, record->call)),
                             group->record.flags & COMMUNICATOR_INTER ? 0 : (uint64_t)record->peer};
}

static void add_presence(struct judge *judge, uint32_t rank, const struct request_record *record)
{
    const struct watched *watched = &judge->accounts->watch->ranks[rank];
    const struct group *group = accounts_group(judge->accounts, rank, record->communicator);
    struct channel_record returned;
    if (record->kind != EVENT_COLLECTIVE || record->flags & FLAG_NESTED || !group ||
        !table_find(&watched->rank.calls, &record->call) ||
        !count_returned(watched, record->communicator, &returned))
        return;
    const struct presence presence = presence_of(watched, group, &returned, record);
    table_put(&judge->presences, &presence);
}

static void add_presences(struct judge *judge, uint32_t rank)
{
    ARRAY_EACH (const struct open_operation, operation, &judge->accounts->ranks[rank].operations)
        add_presence(judge, rank, &operation->record);
    TABLE_EACH (const struct channel_record, channel, &judge->accounts->watch->ranks[rank].channels)
        if (channel->latest_call)
            add_presence(judge, rank,
                         &(struct request_record){.kind = channel->kind,
                                                  .call = channel->latest_call - 1,
                                                  .communicator = channel->communicator,
                                                  .peer = channel->latest_root,
                                                  .ordinal = channel->latest_ordinal});
}

static void take_attendance(struct judge *judge, const struct group *group, struct meeting *meeting)
{
    judge->members_asked += group->ranks.count;
    if (judge->members_asked > MAX_MEMBERS_ASKED)
        return;
    meeting->certain = group_is_known(group);
    ARRAY_EACH (const uint32_t, rank, &group->ranks) {
        struct channel_record returned;
        const struct presence *present = table_find(
            &judge->presences, (uint64_t[]){*rank, meeting->communicator, meeting->ordinal});
        if (!count_returned(&judge->accounts->watch->ranks[*rank], meeting->communicator,
                            &returned))
            meeting->certain = false;
        else if (!present && returned.count < meeting->ordinal)
            array_push(&meeting->absent, rank);
        else if (present && (present->family != meeting->family || present->root != meeting->root))
            array_push(&meeting->differing, rank);
    }
}

/* Only where every member needs data from every other is it sure that one cannot leave early. A
 * file's collective may be held up by its storage for any time. */
static enum prospect prospect_of(const struct meeting *meeting, const struct group *group,
                                 const struct open_operation *operation)
{
    const struct request_record *record = &operation->record;
    const uint64_t class = meeting->call->class;
    if ((!meeting->absent.count && !meeting->differing.count) || class == CLASS_NEIGHBOURS ||
        class == CLASS_FILE)
        return PROSPECT_UNKNOWN;
    if (!(group->record.flags & COMMUNICATOR_INTER) &&
        (class == CLASS_BARRIER ||
         (class == CLASS_ALL_TO_ALL && (record->bytes || is_current_call(record)))))
        return PROSPECT_NEEDS;
    return meeting->certain && operation->quiet_ns >= MIN_QUIET_NS ? PROSPECT_MAY_NEED
                                                                   : PROSPECT_UNKNOWN;
}

static void judge_collective(struct judge *judge, uint32_t rank, struct open_operation *operation)
{
    struct accounts *accounts = judge->accounts;
    const struct watched *watched = &accounts->watch->ranks[rank];
    const struct request_record *record = &operation->record;
    const struct group *group = accounts_group(accounts, rank, record->communicator);
    struct channel_record returned;
    if (!group || !group->ranks.count || group->record.flags & COMMUNICATOR_ADOPTED ||
        watched->moved || !count_returned(watched, record->communicator, &returned))
        return;
    const struct presence own = presence_of(watched, group, &returned, record);
    const struct meeting key = {group->communicator, group->owner, own.ordinal, own.family,
                                own.root};
    struct meeting *meeting = own.ordinal ? table_get(&accounts->meetings, &key) : NULL;
    if (!meeting)
        return;
    if (!meeting->call) {
        meeting->call = rank_call(&watched->rank, record->call);
        meeting->absent = meeting->differing = meeting->waiting = ARRAY_OF(uint32_t);
        take_attendance(judge, group, meeting);
    }
    operation->meeting = 1 + (size_t)(meeting - (struct meeting *)accounts->meetings.entries.items);
    operation->prospect = prospect_of(meeting, group, operation);
}

void accounts_judge_collectives(struct accounts *accounts)
{
    struct judge judge = {accounts, TABLE_OF(struct presence, 3)};
    const uint32_t ranks = accounts->watch->run.ranks;
    for (uint32_t rank = 0; rank < ranks; rank++)
        add_presences(&judge, rank);
    for (uint32_t rank = 0; rank < ranks; rank++)
        ARRAY_EACH (struct open_operation, operation, &accounts->ranks[rank].operations)
            if (operation->record.kind == EVENT_COLLECTIVE)
                judge_collective(&judge, rank, operation);
    table_free(&judge.presences);
}
