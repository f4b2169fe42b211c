#include "analysis/profile/objects.h"

#define NAMED_APART (COMMUNICATOR_WINDOW | COMMUNICATOR_FILE)

static const struct communicator_record *record_of(const struct rank *rank, uint64_t identity)
{
    const struct communicator_record *record = table_find(&rank->communicators, &identity);
    if (record && record->flags & COMMUNICATOR_CHANNEL && !(record->flags & NAMED_APART))
        return table_find(&rank->communicators, &record->parent);
    return record;
}

const char *communicator_name(const struct rank *rank, uint64_t identity)
{
    const struct communicator_record *record = record_of(rank, identity);
    return record ? record->name : "";
}

/* " at halo.c:12", or empty. A channel has the site of the communicator that it was made on. */
static const char *place_of_making(const struct rank *rank, struct symbols *symbols,
                                   const struct communicator_record *record, struct pool *pool)
{
    struct symbol symbol;
    if (!record->site || record->flags & NAMED_APART)
        return "";
    symbols_find(symbols, rank, code_address_of_call(record->site, record->site_call), 0, &symbol);
    return symbol.line ? pool_format(pool, " at %s:%" PRIu64, path_base(symbol.file), symbol.line)
                       : pool_format(pool, " in %s", symbol.function);
}

static struct profile_row row_for(const struct rank *rank, struct symbols *symbols,
                                  const struct communicator_record *record, struct pool *pool)
{
    struct profile_row row = {.kind = ROW_COMMUNICATORS, .name = record->name};
    if (record->flags & NAMED_APART)
        row.kind = record->flags & COMMUNICATOR_FILE ? ROW_FILES : ROW_WINDOWS;
    if (!*record->name)
        row.name =
            pool_format(pool, "(from %s%s)", *record->made_by ? record->made_by : "elsewhere",
                        place_of_making(rank, symbols, record, pool));
    return row;
}

static void add_events(struct profile_row *row, const struct object_total *total, uint64_t ns)
{
    switch (total->kind) {
    case EVENT_SEND:
    case EVENT_PUT:
    case EVENT_WRITE:
        row->calls = total->events;
        row->bytes = total->bytes;
        break;
    case EVENT_GET:
    case EVENT_READ:
        row->inward = total->events;
        row->inward_bytes = total->bytes;
        break;
    case EVENT_COLLECTIVE:
        row->collectives = total->events;
        row->collective_bytes = total->bytes;
        break;
    case EVENT_EPOCH_CLOSE:
        row->epochs = total->events;
        break;
    default:
        break;
    }
    /* A communicator's time is mostly in the calls that complete requests, which do not name it. */
    row->total_ns = row->kind == ROW_COMMUNICATORS ? 0 : ns;
}

void profile_objects(const struct rank *rank, struct symbols *symbols, struct profile_table *table)
{
    SCOPED(pool) pool = {0};
    TABLE_EACH (const struct object_total, total, &rank->objects) {
        const struct communicator_record *record = record_of(rank, total->object);
        if (!record)
            continue;
        struct profile_row row = row_for(rank, symbols, record, &pool);
        add_events(&row, total, rank_ns(rank, total->ticks));
        if (row.kind != ROW_COMMUNICATORS || row.calls || row.collectives)
            profile_table_add(table, row);
    }
}
