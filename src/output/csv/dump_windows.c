/* The tables of one-sided communication: who accessed whom, and the epochs. */

#include "analysis/match/epochs.h"
#include "analysis/profile/objects.h"
#include "output/csv/dump.h"

static void write_window(struct dump *dump, const struct rank *rank, uint64_t window)
{
    csv_integer(&dump->csv, rank->number);
    dump_communicator(dump, window);
    csv_text(&dump->csv, communicator_name(rank, window));
}

static void write_rank_accesses(struct dump *dump, struct rank *rank)
{
    TABLE_EACH (const struct object_total, total, &rank->objects) {
        if (total->kind != EVENT_PUT && total->kind != EVENT_GET)
            continue;
        write_window(dump, rank, total->object);
        dump_peer_or_tag(dump, total->peer);
        csv_text(&dump->csv, total->kind == EVENT_PUT ? "put" : "get");
        csv_integer(&dump->csv, (int64_t)total->events);
        csv_integer(&dump->csv, (int64_t)total->bytes);
        csv_end_row(&dump->csv);
    }
}

static void write_accesses(struct dump *dump)
{
    dump_each_rank(dump, rank_load_totals, write_rank_accesses);
}

const struct dump_table accesses_table = {
    "accesses", "rank window name target direction operations bytes", write_accesses};

static void write_epoch(void *context, const struct epoch *epoch)
{
    static const char *const kinds[] = {"fence", "lock", "lock_all", "access", "exposure"};
    struct dump *dump = ((struct dump_place *)context)->dump;
    const struct rank *rank = ((struct dump_place *)context)->rank;
    write_window(dump, rank, epoch->window);
    csv_text(&dump->csv, kinds[epoch->kind]);
    dump_peer_or_tag(dump, epoch->target);
    dump_time(dump, rank->number, epoch->open_ticks);
    dump_time(dump, rank->number, epoch->close_ticks);
    csv_integer(&dump->csv, (int64_t)epoch->puts);
    csv_integer(&dump->csv, (int64_t)epoch->put_bytes);
    csv_integer(&dump->csv, (int64_t)epoch->gets);
    csv_integer(&dump->csv, (int64_t)epoch->get_bytes);
    csv_end_row(&dump->csv);
}

static void write_rank_epochs(struct dump *dump, struct rank *rank)
{
    epochs_walk(dump->worker, rank, write_epoch, &(struct dump_place){dump, rank});
}

static void write_epochs(struct dump *dump)
{
    dump_each_rank(dump, rank_load, write_rank_epochs);
}

const struct dump_table epochs_table = {
    "epochs", "rank window name kind target open_ns close_ns puts put_bytes gets get_bytes",
    write_epochs, .needs_events = true};
