#include "output/export/timeline/links.h"

#include "analysis/analysed/links.h"

#define KEY_WORDS 2

static bool holds(const struct export *export, uint64_t rank, const struct step *step)
{
    return step->exit_ticks && (window_is_whole(export->reading.window) ||
                                export_holds(export, export_ns(export, rank, step->enter_ticks),
                                             export_ns(export, rank, step->exit_ticks)));
}

static void put_side(struct links *links, struct event_link link, const struct step *posted,
                     const struct step *completed)
{
    const uint64_t role = link.role;
    bool completes = holds(links->export, link.rank, completed);
    bool at_once = completes && completed->event == posted->event;
    link.event = link.request = posted->event;
    link.role = role | LINK_POSTS | (at_once ? LINK_COMPLETES : 0);
    sorter_put(&links->sorter, &link);
    if (completes && !at_once) {
        link.event = completed->event;
        link.role = role | LINK_COMPLETES;
        sorter_put(&links->sorter, &link);
    }
}

static void put_message(void *context, const struct link *found)
{
    struct links *links = context;
    struct export *export = links->export;
    const struct message_end *send = found->send;
    const struct message_end *receive = found->receive;
    const struct channel *channel = &send->channel;
    bool finished = receive->completed.exit_ticks;
    const struct step *last = finished ? &receive->completed : &receive->posted;
    /* One that was posted in a pause is shown as if its completion had done it all. */
    const struct step *first = receive->flags & OPERATION_POST_UNTIMED ? last : &receive->posted;
    if (!(finished || links->rules.keeps_unfinished) || !export_has(export, channel->sender) ||
        !export_has(export, channel->receiver) || !holds(export, channel->sender, &send->posted) ||
        !holds(export, channel->receiver, first) || !holds(export, channel->receiver, last))
        return;

    uint64_t marks = (found->ambiguous ? LINK_AMBIGUOUS : 0) | (finished ? 0 : LINK_UNFINISHED);
    struct event_link link = {
        .rank = channel->sender,
        .role = LINK_SEND | marks,
        .communicator = channel->communicator,
        .bytes = send->bytes,
        .peer = (int64_t)channel->receiver,
        .tag = (int64_t)channel->tag,
        .message = ++export->written_messages,
        .ns = export_ns(export, channel->sender, send->posted.enter_ticks),
    };
    put_side(links, link, &send->posted, &send->completed);

    int64_t arrival_ns = export_ns(export, channel->receiver, last->exit_ticks);
    link.rank = channel->receiver;
    link.role = LINK_RECEIVE | marks;
    link.peer = (int64_t)channel->sender;
    link.ns = MAX(arrival_ns, link.ns + 1);
    put_side(links, link, first, &receive->completed);
}

static uint64_t pooled_bytes_of(const struct instance *instance)
{
    const struct member *first = instance->members;
    const bool is_whole = instance->count == first->expected && !(first->flags & COMMUNICATOR_OPEN);
    uint64_t bytes = 0;
    for (size_t i = 0; i < instance->count; i++)
        bytes += instance->members[i].bytes;
    return is_whole || first->class == CLASS_ONE_TO_ALL ? bytes : 0;
}

static void put_collective(void *context, const struct instance *instance)
{
    struct links *links = context;
    const struct export *export = links->export;
    const struct member *end = instance->members + instance->count;
    uint64_t present = 0;
    for (const struct member *member = instance->members; member < end; member++)
        present += export_has(export, member->rank) &&
                   holds(export, member->rank, &member->posted) &&
                   holds(export, member->rank, &member->completed);
    if (present != links->rules.count_members(links->rules.context, end[-1].communicator))
        return;
    const uint64_t pooled_bytes = pooled_bytes_of(instance);
    for (const struct member *member = instance->members; member < end; member++) {
        struct event_link link = {
            .rank = member->rank,
            .role = LINK_COLLECTIVE,
            .communicator = member->communicator,
            .bytes = member->bytes,
            .peer = member->root,
            .call = member->call,
            .pooled_bytes = pooled_bytes,
        };
        if (export_has(export, member->rank))
            put_side(links, link, &member->posted, &member->completed);
    }
}

void links_open(struct links *links, struct export *export, struct link_rules rules)
{
    *links = (struct links){export, rules};
    struct worker *worker = &export->reading.worker;
    progress_start(&export->reading.progress, "finding messages", 0);
    sorter_open(&links->sorter, worker, sizeof(struct event_link), KEY_WORDS);
    analysed_each_link(&export->reading.trace, worker,
                       &(struct analysed_link_visitor){
                           put_message, rules.count_members ? put_collective : NULL, links});
    links->next = sorter_next(&links->sorter);
}

void links_close(struct links *links)
{
    sorter_close(&links->sorter);
}

const struct event_link *links_find(struct links *links, uint64_t rank, uint64_t event)
{
    int order = 1;
    while (links->next && (order = compare_words((const uint64_t *)links->next,
                                                 (uint64_t[]){rank, event}, KEY_WORDS)) < 0)
        links->next = sorter_next(&links->sorter);
    return order == 0 ? links->next : NULL;
}
