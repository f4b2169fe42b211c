#include "analysis/analysed/block_codec.h"

#define SIGNATURE_WORDS (sizeof(struct classed_signature) / sizeof(uint64_t))

/* A node's shape starts with these, below the number of its edges. */
enum {
    HAS_MARKS = 1 << 0,
    HAS_NEW_REGION = 1 << 1,
    HAS_VALUES = 1 << 2,
    IS_PART = 1 << 3,
    HEAD_BITS = 4
};

/* An edge starts with where its time is, below its kind. Waits and the critical path repeat the
 * times of edges and nodes, and so cost next to nothing. */
enum {
    TIME_NONE,
    TIME_OF_ENTRY,
    TIME_AS_BEFORE,
    TIME_STORED,
    TIME_BITS = 2
};

static bool has_time(unsigned kind)
{
    return kind < WAIT_KINDS || kind >= EDGE_WAIT_BEGINS;
}

static bool has_cause(unsigned kind)
{
    return kind <= EDGE_MEMBERSHIP || kind == EDGE_WAIT_BEGINS || kind == EDGE_WAIT_ENDS;
}

static bool has_value(unsigned kind)
{
    return (kind >= EDGE_MEMBERSHIP && kind <= EDGE_UNLINKED) || kind == EDGE_WAIT_ENDS;
}

/* A cause is stored by how its distance from the node differs from the last of its kind and rank.
 */
HOT uint64_t *recent_cause(struct block_history *history, const struct node_edge *edge)
{
    return &history->cause_events[(edge->rank + 11U * edge->kind) % RECENT_CAUSES];
}

HOT uint64_t index_for(unsigned kind, uint32_t index)
{
    return kind == EDGE_WAIT_ENDS ? 0 : index;
}

void block_encoder_init(struct block_encoder *encoder)
{
    *encoder =
        (struct block_encoder){.signatures = TABLE_OF(struct classed_signature, SIGNATURE_WORDS)};
}

void block_encoder_free(struct block_encoder *encoder)
{
    table_free(&encoder->signatures);
    for (size_t i = 0; i < NODE_COLUMNS; i++)
        buffer_free(&encoder->columns[i]);
    packer_free(&encoder->packer);
}

HOT void put(struct buffer *column, uint64_t number)
{
    if (LIKELY(number < 0x80 && column->size + 1 < column->capacity))
        column->data[column->size++] = (uint8_t)number;
    else
        buffer_put_varint(column, number);
}

HOT void put_time(struct block_encoder *encoder, enum node_column column, uint64_t number)
{
    struct buffer *low = &encoder->columns[column];
    const uint8_t byte = (uint8_t)(number < 0x80 ? number : number | 0x80);
    if (LIKELY(low->size + 1 < low->capacity))
        low->data[low->size++] = byte;
    else
        buffer_put(low, &byte, 1);
    if (number >= 0x80)
        put(&encoder->columns[COLUMN_HIGH_BYTES], number >> 7);
}

HOT uint32_t number_signature(struct block_encoder *encoder, const struct node *node)
{
    const struct classed_signature wanted = {*node->event.signature, node->class};
    const struct array *known = &encoder->signatures.entries;
    uint32_t *guess =
        &encoder->recent_signatures[(uintptr_t)node->event.signature / sizeof wanted.signature %
                                    COUNT_OF(encoder->recent_signatures)];
    if (UNLIKELY(*guess >= known->count ||
                 memcmp(array_at(known, *guess), &wanted, sizeof wanted) != 0)) {
        const struct classed_signature *found = table_get(&encoder->signatures, &wanted);
        encoder->columns[COLUMN_SIGNATURES].failed |= !found;
        *guess = found ? (uint32_t)(found - (const struct classed_signature *)known->items) : 0;
    }
    return *guess;
}

HOT void put_edge(struct block_encoder *encoder, const struct node *node,
                  const struct node_edge *edge)
{
    struct block_history *history = &encoder->history;
    struct buffer *shape = &encoder->columns[COLUMN_SHAPE];
    const unsigned time = !has_time(edge->kind)          ? TIME_NONE
                          : edge->ns == node->enter_ns   ? TIME_OF_ENTRY
                          : edge->ns == history->edge_ns ? TIME_AS_BEFORE
                                                         : TIME_STORED;
    put(shape, (unsigned)edge->kind << TIME_BITS | time);
    if (time == TIME_STORED) {
        put_time(encoder, COLUMN_LEADS, zigzag((uint64_t)node->exit_ns - (uint64_t)edge->ns));
        history->edge_ns = edge->ns;
    }
    if (edge->kind < EDGE_WAIT_BEGINS)
        put(shape, edge->flags);
    if (has_cause(edge->kind)) {
        const uint64_t distance = edge->event - index_for(edge->kind, encoder->count);
        put(shape, zigzag((uint64_t)edge->rank - encoder->rank));
        put(shape, zigzag(distance - *recent_cause(history, edge)));
        *recent_cause(history, edge) = distance;
    }
    if (has_value(edge->kind)) {
        put(shape, zigzag(edge->value - history->values[edge->kind]));
        history->values[edge->kind] = edge->value;
    }
}

void block_encoder_add(struct block_encoder *encoder, const struct node *node)
{
    const struct event *event = &node->event;
    struct buffer *shape = &encoder->columns[COLUMN_SHAPE];
    const bool has_new_region = node->to_region != encoder->to_region + !!encoder->to_region;
    put(shape, number_signature(encoder, node));
    put(shape, (uint64_t)(node->edges_end - node->edges) << HEAD_BITS |
                   (node->marks ? HAS_MARKS : 0U) | (has_new_region ? HAS_NEW_REGION : 0U) |
                   (event->value_count ? HAS_VALUES : 0U) | (node->to_call ? IS_PART : 0U));
    if (node->marks)
        put(shape, node->marks);
    if (has_new_region)
        put(shape, node->to_region);
    if (node->to_call && !encoder->count)
        put(shape, node->to_call);
    if (!node->to_call || !encoder->count) {
        put_time(encoder, COLUMN_GAPS, event->enter_ticks - encoder->history.exit_ticks);
        put_time(encoder, COLUMN_LENGTHS, event->exit_ticks - event->enter_ticks);
        encoder->history.exit_ticks = event->exit_ticks;
    }
    if (event->value_count)
        put(shape, event->value_count);
    for (uint64_t i = 0; i < event->value_count; i++)
        put(&encoder->columns[COLUMN_VALUES], event->values[i]);
    NODE_EACH_EDGE (edge, node)
        put_edge(encoder, node, edge);
    encoder->to_region = node->to_region;
    encoder->count++;
}

/* The columns' sizes come first, in the same piece as the signatures. */
bool block_encoder_finish(struct block_encoder *encoder, struct buffer *out)
{
    struct buffer *first = &encoder->columns[COLUMN_SIGNATURES];
    for (size_t i = 1; i < NODE_COLUMNS; i++)
        put(first, encoder->columns[i].size);
    put(first, encoder->signatures.entries.count);
    const uint64_t *words = encoder->signatures.entries.items;
    for (size_t i = 0; i < encoder->signatures.entries.count * SIGNATURE_WORDS; i++)
        put(first, words[i]);
    const bool packed = block_pack(&encoder->packer, (struct block){.kind = BLOCK_RECORDS},
                                   encoder->columns, NODE_COLUMNS, out);
    for (size_t i = 0; i < NODE_COLUMNS; i++)
        buffer_clear(&encoder->columns[i]);
    table_free(&encoder->signatures);
    encoder->history = (struct block_history){0};
    encoder->count = encoder->to_region = 0;
    return packed;
}

struct decoder {
    struct node_block *block;
    uint32_t rank;
    struct block_history history;
    struct cursor columns[NODE_COLUMNS];
};

HOT uint64_t take(struct cursor *column)
{
    if (UNLIKELY(!column->left || *column->next >= 0x80))
        return cursor_varint(column);
    column->left--;
    return *column->next++;
}

HOT uint64_t take_time(struct decoder *decoder, enum node_column column)
{
    struct cursor *low = &decoder->columns[column];
    if (UNLIKELY(!low->left))
        return cursor_varint(low);
    low->left--;
    const uint8_t byte = *low->next++;
    return byte < 0x80 ? byte : (byte & 0x7fU) | take(&decoder->columns[COLUMN_HIGH_BYTES]) << 7;
}

HOT bool take_edge(struct decoder *decoder, const struct node_row *row, uint32_t index)
{
    struct block_history *history = &decoder->history;
    struct array *edges = &decoder->block->edges;
    struct cursor *shape = &decoder->columns[COLUMN_SHAPE];
    const uint64_t head = take(shape);
    const uint64_t time = head % (1 << TIME_BITS);
    if (UNLIKELY(head >> TIME_BITS >= EDGE_KINDS || shape->failed) ||
        (UNLIKELY(edges->count == edges->capacity) && !array_reserve(edges, 2 * edges->count + 64)))
        return false;
    struct node_edge *edge = (struct node_edge *)edges->items + edges->count++;
    *edge = (struct node_edge){.kind = (uint16_t)(head >> TIME_BITS)};
    if (time == TIME_STORED)
        history->edge_ns =
            (int64_t)((uint64_t)row->exit_ns - unzigzag(take_time(decoder, COLUMN_LEADS)));
    edge->ns = time == TIME_OF_ENTRY ? row->enter_ns : history->edge_ns;
    if (edge->kind < EDGE_WAIT_BEGINS)
        edge->flags = (uint16_t)take(shape);
    if (has_cause(edge->kind)) {
        edge->rank = (uint32_t)(decoder->rank + unzigzag(take(shape)));
        edge->event =
            index_for(edge->kind, index) + (*recent_cause(history, edge) += unzigzag(take(shape)));
    }
    if (has_value(edge->kind))
        edge->value = history->values[edge->kind] += unzigzag(take(shape));
    return edge->kind != EDGE_WAIT_ENDS || (edges->count > 1 && edge->value < WAIT_KINDS);
}

static bool take_values(struct decoder *decoder)
{
    struct cursor *values = &decoder->columns[COLUMN_VALUES];
    for (uint64_t left = take(&decoder->columns[COLUMN_SHAPE]); left; left--)
        if (!values->left || !array_push(&decoder->block->values, &(uint64_t){take(values)}))
            return false;
    return true;
}

static bool take_heading(struct decoder *decoder, struct cursor payload)
{
    uint64_t sizes[NODE_COLUMNS];
    for (size_t i = 1; i < NODE_COLUMNS; i++)
        sizes[i] = cursor_varint(&payload);
    for (uint64_t left = cursor_varint(&payload); left && !payload.failed; left--) {
        uint64_t words[SIGNATURE_WORDS];
        for (size_t i = 0; i < SIGNATURE_WORDS; i++)
            words[i] = cursor_varint(&payload);
        if (!array_push(&decoder->block->signatures, words))
            return false;
    }
    for (size_t i = 1; i < NODE_COLUMNS; i++)
        decoder->columns[i] = cursor_take(&payload, sizes[i]);
    return !payload.failed;
}

static void empty(struct array *array, size_t item_size)
{
    array->item_size = item_size;
    array->count = 0;
}

bool block_decode(struct node_block *block, struct cursor payload, uint32_t count,
                  const struct timeline *timeline, uint32_t rank)
{
    struct decoder decoder = {block, rank};
    empty(&block->rows, sizeof(struct node_row));
    empty(&block->signatures, sizeof(struct classed_signature));
    empty(&block->edges, sizeof(struct node_edge));
    empty(&block->values, sizeof(uint64_t));
    if (!take_heading(&decoder, payload) || !array_reserve(&block->rows, (size_t)count + 1) ||
        !array_reserve(&block->edges, 1) || !array_reserve(&block->values, 1))
        return false;
    struct cursor *shape = &decoder.columns[COLUMN_SHAPE];
    struct node_row *rows = block->rows.items;
    struct node_row row = {0};
    struct fit_piece piece = {0};
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t signature = take(shape);
        const uint64_t head = take(shape);
        row.signature = (uint16_t)signature;
        row.marks = head & HAS_MARKS ? (uint8_t)take(shape) : 0;
        row.to_region =
            head & HAS_NEW_REGION ? (uint32_t)take(shape) : row.to_region + !!row.to_region;
        row.to_call = !(head & IS_PART) ? 0 : index ? row.to_call + 1 : (uint32_t)take(shape);
        if (!row.to_call || !index) {
            row.enter_ticks = row.exit_ticks + take_time(&decoder, COLUMN_GAPS);
            row.exit_ticks = row.enter_ticks + take_time(&decoder, COLUMN_LENGTHS);
            row.enter_ns = ticks_to_ns(&piece, timeline, rank, row.enter_ticks);
            row.exit_ns = ticks_to_ns(&piece, timeline, rank, row.exit_ticks);
        }
        row.first_edge = (uint32_t)block->edges.count;
        row.first_value = (uint32_t)block->values.count;
        if (UNLIKELY(signature >= block->signatures.count) ||
            (UNLIKELY(head & HAS_VALUES) && !take_values(&decoder)))
            return false;
        for (uint64_t left = head >> HEAD_BITS; left; left--)
            if (!take_edge(&decoder, &row, index))
                return false;
        rows[index] = row;
    }
    rows[count] = (struct node_row){.first_edge = (uint32_t)block->edges.count,
                                    .first_value = (uint32_t)block->values.count};
    return !shape->failed && !shape->left;
}

void node_block_free(struct node_block *block)
{
    array_free(&block->rows);
    array_free(&block->signatures);
    array_free(&block->edges);
    array_free(&block->values);
}
