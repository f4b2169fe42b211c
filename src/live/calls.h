/* What it takes for a call to return, by its name and class. */
#pragma once

#include "trace/schema.h"

enum blocking {
    BLOCKS_NEVER, /* Or in a way that is not followed. */
    BLOCKS_ON_SEND,
    BLOCKS_ON_SYNCHRONOUS_SEND,
    BLOCKS_ON_RECEIVE,
    BLOCKS_ON_BOTH,
    BLOCKS_ON_PROBE,
    BLOCKS_ON_COLLECTIVE,
    BLOCKS_ON_ALL_REQUESTS,
    BLOCKS_ON_ANY_REQUEST,
};

enum blocking call_blocking(const struct call_record *call);

/* Whether it only asks if something has happened. */
bool call_polls(const struct call_record *call);
