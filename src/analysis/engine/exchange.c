#include "analysis/engine/exchange.h"

#include <sched.h>
#include <string.h>

#include "util/timing.h"

/* Workers often outnumber cores, so one that waits soon gets out of the way. */
static void idle(struct exchange *exchange, int64_t *tries)
{
    enum {
        YIELDS = 200
    };
    if (exchange->meanwhile && exchange->meanwhile(exchange->meanwhile_context))
        *tries = 0;
    else if (exchange->give_up_ns && monotonic_ns() > exchange->give_up_ns)
        exchange->abandoned = true;
    else if (++*tries < YIELDS)
        sched_yield();
    else
        sleep_ns(MIN((*tries - YIELDS + 1) * 10 * NS_PER_US, NS_PER_MS));
}

void exchange_drain(struct exchange *exchange, size_t most)
{
    for (int64_t tries = 0;
         !exchange->abandoned && exchange->workers > 1 && exchange->unfinished(exchange) > most;)
        idle(exchange, &tries);
}

void exchange_send(struct exchange *exchange, uint32_t to, enum exchange_tag tag,
                   struct buffer *message)
{
    exchange_drain(exchange, EXCHANGE_MAX_UNFINISHED - 1);
    if (exchange->abandoned)
        buffer_free(message);
    else
        exchange->send(exchange, to, tag, message);
}

static void receive_on_tree(struct exchange *exchange, uint32_t from, struct buffer *message)
{
    buffer_clear(message);
    for (int64_t tries = 0;
         !exchange->abandoned && !exchange->receive(exchange, from, TAG_TREE, message);)
        idle(exchange, &tries);
}

/* A worker's parent is this far below it, and its children are smaller powers of two above. */
static uint32_t reach(const struct exchange *exchange)
{
    uint32_t distance = 1;
    while (distance < exchange->workers && !(exchange->worker & distance))
        distance *= 2;
    return distance;
}

void exchange_reduce(struct exchange *exchange, const struct reduction *reduction, void *state)
{
    const uint32_t self = exchange->worker;
    SCOPED(buffer) message = {0};
    for (uint32_t step = 1; step < reach(exchange) && self + step < exchange->workers; step *= 2) {
        receive_on_tree(exchange, self + step, &message);
        reduction->absorb(state, cursor_over(&message));
    }
    if (self) {
        buffer_clear(&message);
        reduction->pack(state, &message);
        exchange_send(exchange, self - reach(exchange), TAG_TREE, &message);
        exchange_drain(exchange, 0);
    }
}

void exchange_broadcast(struct exchange *exchange, struct buffer *data)
{
    const uint32_t self = exchange->worker;
    if (self)
        receive_on_tree(exchange, self - reach(exchange), data);
    for (uint32_t step = reach(exchange) / 2; step; step /= 2) {
        if (self + step < exchange->workers) {
            struct buffer copy = {0};
            buffer_put(&copy, data->data, data->size);
            exchange_send(exchange, self + step, TAG_TREE, &copy);
        }
    }
    exchange_drain(exchange, 0);
}

struct summands {
    uint8_t *records;
    size_t size, record_bytes;
    record_adder *add;
};

static void absorb_summands(void *state, struct cursor in)
{
    const struct summands *own = state;
    for (size_t done = 0; in.left == own->size && done < own->size; done += own->record_bytes)
        own->add(own->records + done, in.next + done);
}

static void pack_summands(void *state, struct buffer *out)
{
    const struct summands *own = state;
    buffer_put(out, own->records, own->size);
}

void exchange_add_up(struct exchange *exchange, void *records, size_t count, size_t record_bytes,
                     record_adder *add)
{
    struct summands own = {records, count * record_bytes, record_bytes, add};
    SCOPED(buffer) sum = {0};
    if (exchange->workers == 1)
        return;
    exchange_reduce(exchange, &(struct reduction){absorb_summands, pack_summands}, &own);
    if (!exchange->worker)
        pack_summands(&own, &sum);
    exchange_broadcast(exchange, &sum);
    if (sum.size && sum.size == own.size)
        memcpy(records, sum.data, sum.size);
}

static void add_doubles(void *sum, const void *more)
{
    *(double *)sum += *(const double *)more;
}

void exchange_add_numbers(struct exchange *exchange, double *numbers, size_t count)
{
    exchange_add_up(exchange, numbers, count, sizeof *numbers, add_doubles);
}

uint64_t exchange_max(struct exchange *exchange, uint64_t value)
{
    for (int64_t tries = 0;
         !exchange->abandoned && exchange->workers > 1 && !exchange->try_max(exchange, &value);)
        idle(exchange, &tries);
    return exchange->abandoned ? 0 : value;
}

void exchange_barrier(struct exchange *exchange)
{
    exchange_max(exchange, 0);
}

uint64_t exchange_take_relay(struct exchange *exchange, uint64_t first)
{
    if (!exchange->worker)
        return first;
    SCOPED(buffer) message = {0};
    receive_on_tree(exchange, exchange->worker - 1, &message);
    struct cursor in = cursor_over(&message);
    return cursor_varint(&in);
}

void exchange_pass_relay(struct exchange *exchange, uint64_t word)
{
    if (exchange->worker + 1 == exchange->workers)
        return;
    SCOPED(buffer) message = {0};
    buffer_put_varint(&message, word);
    exchange_send(exchange, exchange->worker + 1, TAG_TREE, &message);
    exchange_drain(exchange, 0);
}
