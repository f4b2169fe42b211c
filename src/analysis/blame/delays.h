/* Marks, for each wait, the time since its two locations last synchronised.
 *
 * They did so when either ended a wait of the other, or when all ranks met. Both stretches begin
 * at that moment, so the late one is longer by exactly the wait. */
#pragma once

#include "analysis/blame/questions.h"
#include "analysis/waits/waits.h"

struct mark {
    uint64_t from_ns; /* The key. */
    uint64_t length_ns, question;
    uint64_t wait_ns; /* That follows a waiter's stretch. */
};

/* The waits of a worker's locations and the waits that those ended, both read one ahead. */
struct delays {
    struct spool_reader *own;
    struct sorter ended;
    const struct wait_span *next_own;
    const struct ended_wait *next_ended;
};

/* Collective. Reads a spool of struct wait_span. */
void delays_open(struct delays *delays, const struct analysis *analysis, struct spool *waits);
void delays_close(struct delays *delays);

/* Opens `marks`, and puts the location's into it. Locations must come in rising order. */
void delays_mark(struct delays *delays, const struct location *location,
                 struct questions *questions, struct sorter *marks);
