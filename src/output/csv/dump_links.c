/* The tables of what ranks exchange: messages, the matrix and collectives. */

#include "analysis/analysed/links.h"
#include "analysis/match/joiner.h"
#include "analysis/profile/objects.h"
#include "output/csv/dump.h"
#include "util/common.h"

/* Sorters compare words as unsigned, and times before the start of the run are negative. */
struct message_row {
    uint64_t send_order, sender, send_event;
    uint64_t receiver, communicator, tag, bytes;
    uint64_t post_ticks, receive_ticks, receive_event, ambiguous;
};

struct instance_row {
    uint64_t first_enter_order, communicator, sequence;
    uint64_t first_rank, call, members, bytes;
    uint64_t last_rank, last_event;
    int64_t last_enter_ns, last_exit_ns;
};

/* Has the visitor put the dump's rows, whose first three words are their order. */
static void gather(struct dump *dump, size_t row_bytes, struct analysed_link_visitor visitor)
{
    sorter_open(&dump->rows, &dump->reading.worker, row_bytes, 3);
    analysed_each_link(&dump->reading.trace, &dump->reading.worker, &visitor);
}

static void put_link(void *context, const struct link *link)
{
    struct dump *dump = context;
    const struct channel *channel = &link->send->channel;
    const struct message_end *receive = link->receive;
    int64_t send_ns = reading_ns(&dump->reading, channel->sender, link->send->posted.enter_ticks);
    const int64_t receive_ns =
        receive->completed.exit_ticks
            ? reading_ns(&dump->reading, channel->receiver, receive->completed.exit_ticks)
            : send_ns;
    if (!(dump_has_rank(dump, channel->sender) || dump_has_rank(dump, channel->receiver)) ||
        !dump_has_time(dump, send_ns, MAX(receive_ns, send_ns)))
        return;
    struct message_row row = {
        .send_order = order_of_ns(send_ns),
        .sender = channel->sender,
        .send_event = link->send->posted.event,
        .receiver = channel->receiver,
        .communicator = channel->communicator,
        .tag = channel->tag,
        .bytes = link->send->bytes,
        .post_ticks = receive->flags & OPERATION_POST_UNTIMED ? 0 : receive->posted.enter_ticks,
        .receive_ticks = receive->completed.exit_ticks,
        .receive_event =
            receive->completed.exit_ticks ? receive->completed.event : receive->posted.event,
        .ambiguous = link->ambiguous,
    };
    sorter_put(&dump->rows, &row);
}

/* The first name for an identity is kept. */
static void learn_names(struct dump *dump, struct rank *rank)
{
    TABLE_EACH (const struct communicator_record, record, &rank->communicators) {
        const char *name = communicator_name(rank, record->identity);
        if (*name && !table_find(&dump->names, &record->identity))
            table_put(&dump->names,
                      &(struct known_name){record->identity, pool_keep(&dump->pool, name)});
    }
}

static void write_messages(struct dump *dump)
{
    gather(dump, sizeof(struct message_row), (struct analysed_link_visitor){put_link, NULL, dump});
    for (const struct message_row *row;
         !ferror(dump->csv.file) && (row = sorter_next(&dump->rows));) {
        const struct known_name *known = table_find(&dump->names, &row->communicator);
        int64_t send_ns = ns_of_order(row->send_order);
        int64_t receive_ns = reading_ns(&dump->reading, row->receiver, row->receive_ticks);
        CSV_ROW(
            &dump->csv, INTEGER_CELL(row->sender), INTEGER_CELL(row->receiver),
            communicator_cell(row->communicator), INTEGER_CELL(row->tag), INTEGER_CELL(row->bytes),
            INTEGER_CELL(send_ns), time_cell(dump, row->receiver, row->post_ticks),
            CELL_IF(row->receive_ticks, INTEGER_CELL(MAX(receive_ns, send_ns))),
            event_cell(row->sender, row->send_event), event_cell(row->receiver, row->receive_event),
            truth_cell(row->ambiguous), CELL_IF(known, text_cell(known->name)));
    }
    sorter_close(&dump->rows);
}

const struct dump_table messages_table = {
    "messages",
    "sender receiver comm:text tag bytes send_ns post_ns recv_ns send_event:text recv_event:text "
    "ambiguous:boolean comm_name:text",
    learn_names, write_messages,
    NEEDS_EVENTS | NEEDS_ANALYSIS | FITS_A_COPY | BY_BOTH | VISITS_ALL_RANKS};

static void count_send(void *context, const struct operation *send)
{
    struct dump *dump = context;
    const uint64_t messages = messages_sent(send->flags, send->skipped);
    if (send->kind == EVENT_SEND && send->peer >= 0 &&
        (uint32_t)send->peer < dump->reading.run->ranks && messages)
        table_add_sums(&dump->pairs, &(struct pair){dump->rank->number, (uint64_t)send->peer,
                                                    messages, send->bytes});
}

static bool go_on(void *dump)
{
    return worker_may_go_on(&((struct dump *)dump)->reading.worker);
}

static int by_receiver(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

static void write_matrix_row(struct dump *dump, struct rank *rank)
{
    dump->pairs = TABLE_OF(struct pair, 2);
    operations_walk(dump->reading.run, rank, &(struct operation_visitor){count_send, go_on, dump});
    table_sort(&dump->pairs, by_receiver);
    TABLE_EACH (const struct pair, pair, &dump->pairs)
        CSV_ROW(&dump->csv, INTEGER_CELL(pair->sender), INTEGER_CELL(pair->receiver),
                INTEGER_CELL(pair->messages), INTEGER_CELL(pair->bytes));
    table_free(&dump->pairs);
}

const struct dump_table matrix_table = {"matrix", "sender receiver messages bytes",
                                        write_matrix_row, .traits = NEEDS_EVENTS | BY_RANK};

static void put_instance(void *context, const struct instance *instance)
{
    struct dump *dump = context;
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
    bool lacks_exit = false;
    bool is_chosen = false;
    for (const struct member *member = first; member < first + instance->count; member++) {
        int64_t enter_ns = reading_ns(&dump->reading, member->rank, member->posted.enter_ticks);
        int64_t exit_ns = reading_ns(&dump->reading, member->rank, member->completed.exit_ticks);
        is_chosen |= dump_has_rank(dump, member->rank);
        row.bytes += member->bytes;
        row.first_enter_order = MIN(row.first_enter_order, order_of_ns(enter_ns));
        lacks_exit |= !member->completed.exit_ticks;
        if (member->completed.exit_ticks)
            row.last_exit_ns = MAX(row.last_exit_ns, exit_ns);
        if (enter_ns > row.last_enter_ns) {
            row.last_enter_ns = enter_ns;
            row.last_rank = member->rank;
            row.last_event = member->posted.event;
        }
    }
    if (lacks_exit && dump->reading.merged->summary->estimate.known)
        row.last_exit_ns = INT64_MIN; /* A skip may have it. */
    if (is_chosen && dump_has_time(dump, ns_of_order(row.first_enter_order),
                                   MAX(row.last_enter_ns, row.last_exit_ns)))
        sorter_put(&dump->rows, &row);
}

/* Every rank of a run has the same library, and so the same ids for its calls. */
static void write_collectives(struct dump *dump)
{
    struct rank names = {0};
    gather(dump, sizeof(struct instance_row),
           (struct analysed_link_visitor){NULL, put_instance, dump});
    for (const struct instance_row *row;
         !ferror(dump->csv.file) && (row = sorter_next(&dump->rows));) {
        if (!names.process.program) {
            rank_free(&names);
            rank_load(&names, dump->reading.run, (uint32_t)row->first_rank,
                      &dump->reading.worker.error);
        }
        CSV_ROW(&dump->csv, communicator_cell(row->communicator), INTEGER_CELL(row->sequence),
                text_cell(rank_call(&names, row->call)->name), INTEGER_CELL(row->members),
                INTEGER_CELL(row->bytes), INTEGER_CELL(ns_of_order(row->first_enter_order)),
                INTEGER_CELL(row->last_enter_ns),
                CELL_IF(row->last_exit_ns != INT64_MIN, INTEGER_CELL(row->last_exit_ns)),
                INTEGER_CELL(row->last_rank), event_cell(row->last_rank, row->last_event));
    }
    rank_free(&names);
    sorter_close(&dump->rows);
}

const struct dump_table collectives_table = {"collectives",
                                             "comm:text sequence call:text members bytes "
                                             "first_enter_ns last_enter_ns last_exit_ns last_rank "
                                             "last_event:text",
                                             .write = write_collectives,
                                             NEEDS_EVENTS | NEEDS_ANALYSIS | BY_BOTH};
