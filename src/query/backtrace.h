/* Prints the chain of causes of an event. */
#pragma once

#include <stdio.h>

#include "analysis/analysed/analysed.h"

struct backtrace_request {
    uint64_t rank, event;
    uint64_t max_hops; /* Beyond the event itself, and apart from those on relays. */
    bool json;
};

/* Reads an id such as r3t0e1234 into the request. False if it is none. */
bool backtrace_parse_event(const char *text, struct backtrace_request *request);

/* Hops are written as they are found, so a chain of any length takes no memory. */
int backtrace_write(struct analysed *trace, const struct backtrace_request *request, FILE *out);
