/* Writes the packets of a Perfetto trace: tracks, and events on them. */
#pragma once

#include "output/export/export.h"
#include "output/export/timeline/slice.h"

/* The values are Perfetto's. */
enum packet_type {
    PACKET_BEGIN = 1,
    PACKET_END = 2,
    PACKET_INSTANT = 3,
    PACKET_COUNTER = 4,
};

struct packets {
    struct export *export;
    struct buffer out;
    struct buffer interned; /* What the open packet is the first to use. */
    struct table known;
    size_t packet_start, event_start;
    struct table tracks;
};

void packets_open(struct packets *packets, struct export *export);
void packets_close(struct packets *packets);

/* Comes before each rank's events, and before any others. Until the next time, names are known by
 * their pointers, and so must neither move nor change. */
void packets_forget_names(struct packets *packets);

enum track_kind {
    TRACK_HOST,
    TRACK_RANK,
    TRACK_THREAD,
    TRACK_LANE,
    TRACK_SAMPLES,
    TRACK_VALUES, /* These two are counters. */
    TRACK_MEMORY,
};

struct track_key {
    uint64_t kind, rank, id; /* What the id is depends on the kind. */
};

/* Zero if there is none. */
uint64_t packets_find_track(const struct packets *packets, struct track_key key);

/* Returns the track, which it adds if it is new. A parent of zero is none. Siblings are shown by
 * rising `order`. */
uint64_t packets_track(struct packets *packets, struct track_key key, uint64_t parent,
                       uint32_t order, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

void packet_counter(struct packets *packets, uint64_t track, int64_t ns, double value);

/* The functions between these two describe the event. */
void packet_open(struct packets *packets, uint64_t track, enum packet_type type, int64_t ns);
void packet_close(struct packets *packets);

void packet_name(struct packets *packets, const char *category, const char *name);
void packet_site(struct packets *packets, uint64_t code_address);
void packet_flow(struct packets *packets, uint64_t flow, bool ends);

/* Arguments. The text of packet_text may change afterwards. */
void packet_integer(struct packets *packets, const char *argument, int64_t value);
void packet_attribute(void *packets, enum attribute attribute, uint64_t value);
void packet_label(struct packets *packets, const char *argument, const char *name);
void packet_text(struct packets *packets, const char *argument, const char *text);
