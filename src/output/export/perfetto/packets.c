#include "output/export/perfetto/packets.h"

#include <stdarg.h>

#include "output/export/perfetto/protobuf.h"

#define FLUSH_BYTES (32U << 10)
#define LONGEST_TRACK_NAME 2048

/* Field numbers and values from Perfetto's protos/perfetto/trace, by message. */
enum {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,
    SEQUENCE_STATE_CLEARED = 1,

    DESCRIPTOR_UUID = 1,
    DESCRIPTOR_NAME = 2,
    DESCRIPTOR_PARENT = 5,
    DESCRIPTOR_COUNTER = 8,
    DESCRIPTOR_CHILD_ORDERING = 11,
    DESCRIPTOR_SIBLING_ORDER = 12,
    ORDERING_EXPLICIT = 3,
    COUNTER_UNIT = 3,
    UNIT_BYTES = 3,

    TRACK_EVENT_CATEGORY = 3,
    TRACK_EVENT_ARGUMENT = 4,
    TRACK_EVENT_TYPE = 9,
    TRACK_EVENT_NAME = 10,
    TRACK_EVENT_TRACK = 11,
    TRACK_EVENT_SOURCE = 34,
    TRACK_EVENT_VALUE = 44,
    TRACK_EVENT_FLOW = 47,
    TRACK_EVENT_ENDING_FLOW = 48,

    ARGUMENT_NAME = 1,
    ARGUMENT_UNSIGNED = 3,
    ARGUMENT_INTEGER = 4,
    ARGUMENT_TEXT = 6,
    ARGUMENT_INTERNED_TEXT = 17,

    INTERNED_CATEGORIES = 1,
    INTERNED_EVENT_NAMES = 2,
    INTERNED_ARGUMENT_NAMES = 3,
    INTERNED_SOURCES = 4,
    INTERNED_ARGUMENT_TEXTS = 29,
    ENTRY_ID = 1,
    ENTRY_TEXT = 2,
    SOURCE_FILE = 2,
    SOURCE_FUNCTION = 3,
    SOURCE_LINE = 4,
};

#define ONLY_SEQUENCE 1

struct known {
    uint64_t list, key;
    uint64_t id;
};

void packets_open(struct packets *packets, struct export *export)
{
    *packets = (struct packets){export, .known = TABLE_OF(struct known, 2),
                                .tracks = TABLE_OF(struct track_key, 3)};
}

static void flush(struct packets *packets)
{
    export_put(packets->export, packets->out.data, packets->out.size);
    buffer_clear(&packets->out);
}

void packets_close(struct packets *packets)
{
    flush(packets);
    buffer_free(&packets->out);
    buffer_free(&packets->interned);
    table_free(&packets->known);
    table_free(&packets->tracks);
}

static size_t open_in_sequence(struct buffer *out)
{
    size_t start = proto_open(out, TRACE_PACKET);
    proto_number(out, PACKET_SEQUENCE, ONLY_SEQUENCE);
    return start;
}

void packets_forget_names(struct packets *packets)
{
    table_free(&packets->known);
    size_t packet = open_in_sequence(&packets->out);
    proto_number(&packets->out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    proto_close(&packets->out, packet);
}

uint64_t packets_find_track(const struct packets *packets, struct track_key key)
{
    const struct track_key *found = table_find(&packets->tracks, &key);
    return found ? 1 + (uint64_t)(found - (const struct track_key *)packets->tracks.entries.items)
                 : 0;
}

uint64_t packets_track(struct packets *packets, struct track_key key, uint64_t parent,
                       uint32_t order, const char *format, ...)
{
    if (packets_find_track(packets, key) || !table_get(&packets->tracks, &key))
        return packets_find_track(packets, key);
    char name[LONGEST_TRACK_NAME];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);

    struct buffer *out = &packets->out;
    size_t packet = open_in_sequence(out);
    size_t descriptor = proto_open(out, PACKET_TRACK_DESCRIPTOR);
    proto_number(out, DESCRIPTOR_UUID, packets->tracks.entries.count);
    proto_text(out, DESCRIPTOR_NAME, name);
    if (parent)
        proto_number(out, DESCRIPTOR_PARENT, parent);
    proto_number(out, DESCRIPTOR_SIBLING_ORDER, order);
    if (key.kind < TRACK_VALUES) {
        proto_number(out, DESCRIPTOR_CHILD_ORDERING, ORDERING_EXPLICIT);
    } else {
        size_t counter = proto_open(out, DESCRIPTOR_COUNTER);
        if (key.kind == TRACK_MEMORY)
            proto_number(out, COUNTER_UNIT, UNIT_BYTES);
        proto_close(out, counter);
    }
    proto_close(out, descriptor);
    proto_close(out, packet);
    return packets->tracks.entries.count;
}

void packet_open(struct packets *packets, uint64_t track, enum packet_type type, int64_t ns)
{
    struct buffer *out = &packets->out;
    packets->packet_start = open_in_sequence(out);
    proto_number(out, PACKET_TIMESTAMP, (uint64_t)ns);
    packets->event_start = proto_open(out, PACKET_TRACK_EVENT);
    proto_number(out, TRACK_EVENT_TYPE, type);
    proto_number(out, TRACK_EVENT_TRACK, track);
}

void packet_close(struct packets *packets)
{
    struct buffer *out = &packets->out;
    proto_close(out, packets->event_start);
    if (packets->interned.size) {
        size_t interned = proto_open(out, PACKET_INTERNED_DATA);
        buffer_put(out, packets->interned.data, packets->interned.size);
        proto_close(out, interned);
        buffer_clear(&packets->interned);
    }
    proto_close(out, packets->packet_start);
    if (out->size >= FLUSH_BYTES)
        flush(packets);
}

/* If the key is new, `entry` gets the start of an entry, to be filled and closed. */
static uint64_t intern(struct packets *packets, unsigned list, uint64_t key, size_t *entry)
{
    struct known *known = table_get(&packets->known, (uint64_t[]){list, key});
    if (known && !known->id) {
        known->id = packets->known.entries.count;
        *entry = proto_open(&packets->interned, list);
        proto_number(&packets->interned, ENTRY_ID, known->id);
    }
    return known ? known->id : 0;
}

static uint64_t intern_name(struct packets *packets, unsigned list, const char *name)
{
    size_t entry = 0;
    uint64_t id = intern(packets, list, (uintptr_t)name, &entry);
    if (entry) {
        proto_text(&packets->interned, ENTRY_TEXT, name);
        proto_close(&packets->interned, entry);
    }
    return id;
}

void packet_name(struct packets *packets, const char *category, const char *name)
{
    proto_number(&packets->out, TRACK_EVENT_CATEGORY,
                 intern_name(packets, INTERNED_CATEGORIES, category));
    proto_number(&packets->out, TRACK_EVENT_NAME, intern_name(packets, INTERNED_EVENT_NAMES, name));
}

void packet_site(struct packets *packets, uint64_t code_address)
{
    size_t entry = 0;
    proto_number(&packets->out, TRACK_EVENT_SOURCE,
                 intern(packets, INTERNED_SOURCES, code_address, &entry));
    if (!entry)
        return;
    const struct rank *rank = &packets->export->reading.rank;
    struct symbol symbol;
    symbols_find(&packets->export->reading.merged->symbols, rank, code_address, 0, &symbol);
    proto_text(&packets->interned, SOURCE_FILE,
               *symbol.file ? symbol.file : module_name(rank, code_address));
    proto_text(&packets->interned, SOURCE_FUNCTION, symbol.function);
    if (symbol.line)
        proto_number(&packets->interned, SOURCE_LINE, symbol.line);
    proto_close(&packets->interned, entry);
}

void packet_flow(struct packets *packets, uint64_t flow, bool ends)
{
    proto_fixed(&packets->out, ends ? TRACK_EVENT_ENDING_FLOW : TRACK_EVENT_FLOW, flow);
}

void packet_counter(struct packets *packets, uint64_t track, int64_t ns, double value)
{
    packet_open(packets, track, PACKET_COUNTER, ns);
    proto_fixed(&packets->out, TRACK_EVENT_VALUE, bits_of(value));
    packet_close(packets);
}

static size_t open_argument(struct packets *packets, const char *argument)
{
    size_t start = proto_open(&packets->out, TRACK_EVENT_ARGUMENT);
    proto_number(&packets->out, ARGUMENT_NAME,
                 intern_name(packets, INTERNED_ARGUMENT_NAMES, argument));
    return start;
}

static void put_argument(struct packets *packets, const char *argument, unsigned field,
                         uint64_t value)
{
    const size_t start = open_argument(packets, argument);
    proto_number(&packets->out, field, value);
    proto_close(&packets->out, start);
}

void packet_integer(struct packets *packets, const char *argument, int64_t value)
{
    put_argument(packets, argument, ARGUMENT_INTEGER, (uint64_t)value);
}

void packet_attribute(void *packets, enum attribute attribute, uint64_t value)
{
    const bool is_id = attribute == ATTRIBUTE_ID || attribute == ATTRIBUTE_ITERATION;
    put_argument(packets, attribute_kinds[attribute].name,
                 is_id ? ARGUMENT_UNSIGNED : ARGUMENT_INTEGER, value);
}

void packet_label(struct packets *packets, const char *argument, const char *name)
{
    put_argument(packets, argument, ARGUMENT_INTERNED_TEXT,
                 intern_name(packets, INTERNED_ARGUMENT_TEXTS, name));
}

void packet_text(struct packets *packets, const char *argument, const char *text)
{
    size_t start = open_argument(packets, argument);
    proto_text(&packets->out, ARGUMENT_TEXT, text);
    proto_close(&packets->out, start);
}
