/* How the workers of an analysis talk: threads of one process, or MPI ranks.
 *
 * The functions below are collective. Data moves along a binomial tree whose root is worker 0. A
 * message for which there is no memory arrives empty, so only exchange_max may decide which
 * collective step comes next. */
#pragma once

#include "util/buffer.h"

#define ANY_WORKER UINT32_MAX
#define EXCHANGE_MAX_UNFINISHED 16

enum exchange_tag {
    TAG_TREE,
    TAG_SHUFFLE_EVEN,
    TAG_SHUFFLE_ODD
};

/* A back end's struct begins with this one. None of its functions waits. */
struct exchange {
    uint32_t worker, workers;
    uint32_t shuffles;
    bool is_of_processes; /* Else the workers share the memory of one. */

    /* Takes the message's memory. Only while fewer than EXCHANGE_MAX_UNFINISHED are unfinished. */
    void (*send)(struct exchange *exchange, uint32_t to, enum exchange_tag tag,
                 struct buffer *message);

    /* How many of this worker's messages have not been received yet. */
    size_t (*unfinished)(struct exchange *exchange);

    /* Replaces the contents of `message`. False if nothing has come. */
    bool (*receive)(struct exchange *exchange, uint32_t from, enum exchange_tag tag,
                    struct buffer *message);

    /* Offers `value` for the next maximum, unless it has already. True once that has replaced it.
     * Needs no memory. */
    bool (*try_max)(struct exchange *exchange, uint64_t *value);

    /* If set, a worker that is still waiting at this time, on the monotonic clock, gives the others
     * up. From then on it sends nothing, and all that it receives is empty. */
    int64_t give_up_ns;
    bool abandoned;

    /* If set, called during every wait. Returns whether it found work. */
    bool (*meanwhile)(void *context);
    void *meanwhile_context;
};

/* For a worker that has no others, and so needs no back end. */
#define EXCHANGE_ALONE ((struct exchange){.workers = 1})

struct reduction {
    void (*absorb)(void *state, struct cursor packed); /* Comes in rising order of workers. */
    void (*pack)(void *state, struct buffer *packed);
};

/* Afterwards worker 0's state has absorbed everyone's. */
void exchange_reduce(struct exchange *exchange, const struct reduction *reduction, void *state);

/* Replaces every other worker's buffer by worker 0's. */
void exchange_broadcast(struct exchange *exchange, struct buffer *data);

/* Gives every worker the sum of all their records. `add` gets those of later workers, in order. */
typedef void record_adder(void *sum, const void *more);
void exchange_add_up(struct exchange *exchange, void *records, size_t count, size_t record_bytes,
                     record_adder *add);

/* The same for numbers. Only the sum of whole ones does not depend on the number of workers. */
void exchange_add_numbers(struct exchange *exchange, double *numbers, size_t count);

/* The greatest value, on every worker. Zero once the exchange is abandoned. */
uint64_t exchange_max(struct exchange *exchange, uint64_t value);

void exchange_barrier(struct exchange *exchange);

/* A word that passes from each worker to the next. Every worker takes it, worker 0 getting
 * `first`, and then passes a word on. */
uint64_t exchange_take_relay(struct exchange *exchange, uint64_t first);
void exchange_pass_relay(struct exchange *exchange, uint64_t word);

/* Sends once there is room, and takes the message's memory. Not collective. */
void exchange_send(struct exchange *exchange, uint32_t to, enum exchange_tag tag,
                   struct buffer *message);

/* Waits until no more than `most` of this worker's messages are unfinished. Not collective. */
void exchange_drain(struct exchange *exchange, size_t most);
