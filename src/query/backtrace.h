/* Describes the chain of causes of an event. */
#pragma once

#include "analysis/summary/places.h"
#include "query/causes.h"

struct backtrace_request {
    uint64_t rank, event;
    uint64_t max_hops; /* Beyond the event itself, and apart from those on relays. */
};

/* Reads an id such as r3t0e1234 into the request. False if it is none. */
bool backtrace_parse_event(const char *text, struct backtrace_request *request);

/* Its position. If that is NOWHERE, the trace's error says why. */
uint64_t backtrace_find_event(struct analysed *trace, const struct backtrace_request *request);

struct hop_facts {
    const char *event, *name, *relation, *region;
    int64_t rank, thread;
    double time_s, duration_s;
    struct code_place code;
    bool relay;
};

/* Gets each hop, numbered from 0, while its texts are valid. Returns whether to go on. */
typedef bool hop_visitor(void *context, uint64_t number, const struct hop_facts *hop);

/* Hops are visited as they are found, so a chain of any length takes no memory. */
int backtrace_walk(struct analysed *trace, const struct backtrace_request *request,
                   hop_visitor *visit, void *context, struct chain_end *end);
