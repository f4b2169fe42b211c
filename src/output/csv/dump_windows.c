/* The tables of one-sided communication: who accessed whom, and the epochs. */

#include "analysis/match/epochs.h"
#include "analysis/profile/objects.h"
#include "output/csv/dump.h"

#define WINDOW_CELLS(rank, window)                                                                 \
    INTEGER_CELL((rank)->number), communicator_cell(window),                                       \
        text_cell(communicator_name(rank, window))

static void write_accesses(struct dump *dump, struct rank *rank)
{
    TABLE_EACH (const struct object_total, total, &rank->objects)
        if (total->kind == EVENT_PUT || total->kind == EVENT_GET)
            CSV_ROW(&dump->csv, WINDOW_CELLS(rank, total->object), peer_or_tag_cell(total->peer),
                    text_cell(total->kind == EVENT_PUT ? "put" : "get"),
                    INTEGER_CELL(total->events), INTEGER_CELL(total->bytes));
}

const struct dump_table accesses_table = {
    "accesses", "rank window:text name:text target:peer direction:text operations bytes",
    write_accesses, .traits = NEEDS_TOTALS | BY_RANK};

static void write_epoch(void *context, const struct epoch *epoch)
{
    static const char *const kinds[] = {"fence", "lock", "lock_all", "access", "exposure"};
    const struct dump *dump = context;
    const struct rank *rank = dump->rank;
    if (!dump_has_ticks(dump, epoch->open_ticks, epoch->close_ticks))
        return;
    CSV_ROW(&dump->csv, WINDOW_CELLS(rank, epoch->window), text_cell(kinds[epoch->kind]),
            peer_or_tag_cell(epoch->target), time_cell(dump, rank->number, epoch->open_ticks),
            time_cell(dump, rank->number, epoch->close_ticks), INTEGER_CELL(epoch->puts),
            INTEGER_CELL(epoch->put_bytes), INTEGER_CELL(epoch->gets),
            INTEGER_CELL(epoch->get_bytes));
}

static void write_epochs(struct dump *dump, struct rank *rank)
{
    epochs_walk(&dump->reading.worker, rank, write_epoch, dump);
}

const struct dump_table epochs_table = {"epochs",
                                        "rank window:text name:text kind:text target:peer open_ns "
                                        "close_ns puts put_bytes gets get_bytes",
                                        write_epochs, .traits = NEEDS_EVENTS | BY_BOTH};
