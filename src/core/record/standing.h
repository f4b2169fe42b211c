/* Tells, from another thread, where a thread stands and what it waits for. */
#pragma once

#include "core/record/admission.h"
#include "trace/ledger.h"

struct standing {
    struct current_record current; /* Its enter_ticks are zero if the thread has made no call. */
    bool still;                    /* It has posted and completed nothing since the last pulse. */
};

/* Copies the thread's open chunk to `chunk`, and adds it to the audit. Appends the events of the
 * requests that it waits for to `awaited`. `due` is false for a pulse out of turn. The recorder's
 * `closing` must be held. False if the chunk could not be copied. */
bool standing_read(struct recorder *recorder, const struct call_catalog *catalog, bool due,
                   struct chunk *chunk, struct standing *standing, struct array *awaited);
