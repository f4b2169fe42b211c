/* The tables of what ranks exchange: messages, the matrix and collectives. */

#include "analysis/analysed/links.h"
#include "analysis/model/own_ranks.h"
#include "analysis/profile/objects.h"
#include "output/csv/dump.h"
#include "util/common.h"

/* Sorters compare words as unsigned, and times before the start of the run are negative. */
struct message_row {
    uint64_t send_order, sender, send_event;
    uint64_t receiver, communicator, tag, bytes;
    uint64_t post_ticks, receive_ticks, post_event, receive_event, ambiguous;
};

struct instance_row {
    uint64_t first_enter_order, communicator, sequence;
    uint64_t first_rank, call, members, bytes;
    uint64_t last_rank, last_event;
    int64_t last_enter_ns, last_exit_ns;
};

struct ordered {
    const struct timeline *timeline;
    struct sorter rows;
};

/* Has the visitor put rows, whose first three words are their order. */
static void gather(struct dump *dump, struct ordered *ordered, size_t row_bytes,
                   struct analysed_link_visitor visitor)
{
    ordered->timeline = &dump->merged->timeline;
    sorter_open(&ordered->rows, dump->worker, row_bytes, 3);
    visitor.context = ordered;
    analysed_each_link(dump->trace, dump->worker, &visitor);
}

static void put_link(void *context, const struct link *link)
{
    struct ordered *ordered = context;
    const struct channel *channel = &link->send->channel;
    int64_t send_ns =
        timeline_ns(ordered->timeline, channel->sender, link->send->posted.enter_ticks);
    struct message_row row = {
        .send_order = order_of_ns(send_ns),
        .sender = channel->sender,
        .send_event = link->send->posted.event,
        .receiver = channel->receiver,
        .communicator = channel->communicator,
        .tag = channel->tag,
        .bytes = link->send->bytes,
        .post_ticks =
            link->receive->flags & OPERATION_POST_UNTIMED ? 0 : link->receive->posted.enter_ticks,
        .receive_ticks = link->receive->completed.exit_ticks,
        .post_event = link->receive->posted.event,
        .receive_event = link->receive->completed.event,
        .ambiguous = link->ambiguous,
    };
    sorter_put(&ordered->rows, &row);
}

static void learn_names(void *context, struct rank *rank)
{
    struct dump *dump = context;
    TABLE_EACH (const struct communicator_record, record, &rank->communicators) {
        const char *name = communicator_name(rank, record->identity);
        if (*name && !table_find(&dump->names, record))
            table_put(&dump->names,
                      &(struct dump_name){record->identity, pool_keep(&dump->pool, name)});
    }
}

static void write_messages(struct dump *dump)
{
    own_ranks_each(dump->worker, rank_load, learn_names, dump);
    struct ordered ordered;
    struct csv *csv = &dump->csv;
    gather(dump, &ordered, sizeof(struct message_row),
           (struct analysed_link_visitor){.link = put_link});
    for (const struct message_row *row; !ferror(csv->out) && (row = sorter_next(&ordered.rows));) {
        int64_t send_ns = ns_of_order(row->send_order);
        int64_t receive_ns = timeline_ns(ordered.timeline, row->receiver, row->receive_ticks);
        csv_integer(csv, (int64_t)row->sender);
        csv_integer(csv, (int64_t)row->receiver);
        dump_communicator(dump, row->communicator);
        csv_integer(csv, (int64_t)row->tag);
        csv_integer(csv, (int64_t)row->bytes);
        csv_integer(csv, send_ns);
        dump_time(dump, row->receiver, row->post_ticks);
        csv_integer_if(csv, row->receive_ticks != 0, MAX(receive_ns, send_ns));
        dump_event_id(dump, row->sender, row->send_event);
        dump_event_id(dump, row->receiver,
                      row->receive_ticks ? row->receive_event : row->post_event);
        csv_text(csv, row->ambiguous ? "true" : "false");
        const struct dump_name *named = table_find(&dump->names, &row->communicator);
        csv_text(csv, named ? named->name : "");
        csv_end_row(csv);
    }
    sorter_close(&ordered.rows);
}

const struct dump_table messages_table = {
    "messages",
    "sender receiver comm tag bytes send_ns post_ns recv_ns send_event recv_event ambiguous "
    "comm_name",
    write_messages,
    .needs_events = true,
    .needs_analysis = true,
};

struct matrix_row {
    struct dump *dump;
    struct table cells; /* struct pair */
    uint64_t sender;
};

static void count_send(void *context, const struct operation *send)
{
    struct matrix_row *row = context;
    if (send->kind == EVENT_SEND && send->peer >= 0 &&
        (uint32_t)send->peer < row->dump->worker->run->ranks && !(send->flags & OPERATION_UNTIMED))
        table_add_sums(&row->cells,
                       &(struct pair){row->sender, (uint64_t)send->peer, 1, send->bytes});
}

static bool go_on(void *row)
{
    return worker_may_go_on(((struct matrix_row *)row)->dump->worker);
}

static int by_receiver(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

static void write_matrix_row(struct dump *dump, struct rank *rank)
{
    struct matrix_row row = {dump, TABLE_OF(struct pair, 2), rank->number};
    operations_walk(dump->worker->run, rank, &(struct operation_visitor){count_send, go_on, &row});
    table_sort(&row.cells, by_receiver);
    TABLE_EACH (const struct pair, pair, &row.cells) {
        csv_integer(&dump->csv, (int64_t)pair->sender);
        csv_integer(&dump->csv, (int64_t)pair->receiver);
        csv_integer(&dump->csv, (int64_t)pair->messages);
        csv_integer(&dump->csv, (int64_t)pair->bytes);
        csv_end_row(&dump->csv);
    }
    table_free(&row.cells);
}

static void write_matrix(struct dump *dump)
{
    dump_each_rank(dump, rank_load, write_matrix_row);
}

const struct dump_table matrix_table = {"matrix", "sender receiver messages bytes", write_matrix,
                                        .needs_events = true};

static void put_instance(void *context, const struct instance *instance)
{
    struct ordered *ordered = context;
    const struct member *first = instance->members;
    struct instance_row row = {
        .first_enter_order = UINT64_MAX,
        .communicator = first->communicator,
        .sequence = first->sequence,
        .first_rank = first->rank,
        .call = first->call,
        .members = instance->count,
        .last_enter_ns = INT64_MIN,
        .last_exit_ns = INT64_MIN,
    };
    for (const struct member *member = first; member < first + instance->count; member++) {
        int64_t enter_ns = timeline_ns(ordered->timeline, member->rank, member->posted.enter_ticks);
        int64_t exit_ns =
            timeline_ns(ordered->timeline, member->rank, member->completed.exit_ticks);
        row.bytes += member->bytes;
        row.first_enter_order = MIN(row.first_enter_order, order_of_ns(enter_ns));
        if (member->completed.exit_ticks)
            row.last_exit_ns = MAX(row.last_exit_ns, exit_ns);
        if (enter_ns > row.last_enter_ns) {
            row.last_enter_ns = enter_ns;
            row.last_rank = member->rank;
            row.last_event = member->posted.event;
        }
    }
    sorter_put(&ordered->rows, &row);
}

/* Every rank of a run has the same library, and so the same ids for its calls. */
static void write_collectives(struct dump *dump)
{
    struct ordered ordered;
    struct csv *csv = &dump->csv;
    struct rank names = {0};
    gather(dump, &ordered, sizeof(struct instance_row),
           (struct analysed_link_visitor){.instance = put_instance});
    for (const struct instance_row *row; !ferror(csv->out) && (row = sorter_next(&ordered.rows));) {
        if (!names.process.program) {
            rank_free(&names);
            rank_load(&names, dump->worker->run, (uint32_t)row->first_rank, &dump->worker->error);
        }
        dump_communicator(dump, row->communicator);
        csv_integer(csv, (int64_t)row->sequence);
        csv_text(csv, rank_call(&names, row->call)->name);
        csv_integer(csv, (int64_t)row->members);
        csv_integer(csv, (int64_t)row->bytes);
        csv_integer(csv, ns_of_order(row->first_enter_order));
        csv_integer(csv, row->last_enter_ns);
        csv_integer_if(csv, row->last_exit_ns != INT64_MIN, row->last_exit_ns);
        csv_integer(csv, (int64_t)row->last_rank);
        dump_event_id(dump, row->last_rank, row->last_event);
        csv_end_row(csv);
    }
    rank_free(&names);
    sorter_close(&ordered.rows);
}

const struct dump_table collectives_table = {
    "collectives",
    "comm sequence call members bytes first_enter_ns last_enter_ns last_exit_ns last_rank "
    "last_event",
    write_collectives,
    .needs_events = true,
    .needs_analysis = true,
};
