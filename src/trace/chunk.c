#include "trace/chunk.h"

#include "trace/bit_planes.h"
#include "trace/record.h"
#include "util/common.h"
#include "util/vectors.h"

/* A section's tag is its column. A row's three fields each take one byte of a narrow column, which
 * zstd codes quickly. In memory, those bytes make one word. A value that does not fit is marked
 * there as WIDE, and follows in the field's wide column: a call that slow can afford it. */
enum field {
    FIELD_SIGNATURE,
    FIELD_GAP,
    FIELD_DURATION,
    FIELDS
};

enum column {
    COLUMN_TABLE,
    FIRST_NARROW,
    FIRST_WIDE = FIRST_NARROW + FIELDS,
    COLUMN_VALUES = FIRST_WIDE + FIELDS,
    COLUMN_PLANES, /* In place of the narrow columns. */
};

#define WIDE 0xffU
#define BATCH_ROWS 32
#define SIGNATURE_FIELDS 8U
#define MAX_PERIOD 256

HOT uint8_t field_of(uint32_t word, enum field field)
{
    return (uint8_t)(word >> 8 * field);
}

HOT uint32_t word_of_fields(uint32_t signature, uint32_t gap, uint32_t duration)
{
    return signature | gap << 8 * FIELD_GAP | duration << 8 * FIELD_DURATION;
}

/* Steps over the values of a row with this signature. False if they are not all there. */
HOT bool skip_values(const struct chunk *chunk, uint64_t signature, uint64_t *value)
{
    if (LIKELY(!(chunk->signatures[signature].flags & FLAG_VALUES)))
        return true;
    if (*value >= chunk->value_count || chunk->values[*value] >= chunk->value_count - *value)
        return false;
    *value += 1 + chunk->values[*value];
    return true;
}

bool chunk_is_sound(const struct chunk *chunk)
{
    if (chunk->row_count > CHUNK_ROWS || chunk->signature_count > CHUNK_SIGNATURES ||
        chunk->value_count > CHUNK_VALUES)
        return false;
    uint64_t value = 0;
    for (uint32_t i = 0; i < chunk->row_count; i++) {
        uint32_t signature = row_signature(chunk->rows[i]);
        if (signature >= chunk->signature_count || !skip_values(chunk, signature, &value))
            return false;
    }
    return true;
}

void chunk_encoder_free(struct chunk_encoder *encoder)
{
    packer_free(&encoder->packer);
    for (size_t i = 0; i < CHUNK_COLUMNS; i++)
        buffer_free(&encoder->columns[i]);
    buffer_free(&encoder->scratch);
}

/* Turns the scratch buffer into a column, and empties it. */
static void finish_column(struct chunk_encoder *encoder, enum column column)
{
    section_write(&encoder->columns[column], column, encoder->scratch.data, encoder->scratch.size);
    encoder->columns[column].failed |= encoder->scratch.failed;
    buffer_clear(&encoder->scratch);
}

static void encode_table(struct chunk_encoder *encoder, const struct chunk *chunk)
{
    struct buffer *out = &encoder->scratch;
    buffer_put_varint(out, event_index(chunk->first_event));
    buffer_put_varint(out, chunk->row_count);
    buffer_put_varint(out, chunk->signature_count);
    buffer_put_varint(out, SIGNATURE_FIELDS);
    uint8_t *next =
        buffer_reserve(out, VARINT_MAX_BYTES * SIGNATURE_FIELDS * chunk->signature_count);
    for (uint32_t i = 0; next && i < chunk->signature_count; i++) {
        const struct signature *signature = &chunk->signatures[i];
        const uint64_t fields[SIGNATURE_FIELDS] = {
            signature->kind,
            signature->flags,
            signature->call,
            signature->site,
            signature->object,
            zigzag((uint64_t)signature->peer),
            zigzag((uint64_t)signature->tag),
            signature->bytes,
        };
        for (size_t field = 0; field < SIGNATURE_FIELDS; field++)
            next = varint_write(next, fields[field]);
        out->size = (size_t)(next - out->data);
    }
    finish_column(encoder, COLUMN_TABLE);
}

HOT uint8_t narrow(uint64_t value, uint8_t **wide)
{
    if (LIKELY(value < WIDE))
        return (uint8_t)value;
    *wide = varint_write(*wide, zigzag(value - WIDE));
    return WIDE;
}

/* Makes BATCH_ROWS words, in a loop that compilers turn into vector code. There must be a row
 * before these. False if some value is wide. */
HOT bool narrow_batch(const struct row *restrict rows, uint32_t *restrict words)
{
    uint64_t bits = 0;
    for (ptrdiff_t i = 0; i < BATCH_ROWS; i++) {
        const uint64_t signature = row_signature(rows[i]);
        const uint64_t gap = rows[i].enter_ticks - rows[i - 1].enter_ticks - row_ticks(rows[i - 1]);
        const uint64_t duration = row_ticks(rows[i]);
        bits |= (signature + 1) | gap | (gap + 1) | (duration + 1);
        words[i] = (uint32_t)(signature | gap << 8 * FIELD_GAP | duration << 8 * FIELD_DURATION);
    }
    return bits <= WIDE;
}

/* Moves the ends of the wide columns on. */
HOT void narrow_rows(const struct chunk *chunk, uint32_t *words, uint8_t *wide[FIELDS])
{
    const struct row *rows = chunk->rows;
    for (size_t first = 0, count = chunk->row_count; first < count; first += BATCH_ROWS) {
        const size_t end = MIN(first + BATCH_ROWS, count);
        if (first && end - first == BATCH_ROWS && narrow_batch(rows + first, words + first))
            continue;
        uint64_t exit_ticks = first ? rows[first - 1].enter_ticks + row_ticks(rows[first - 1]) : 0;
        for (size_t i = first; i < end; i++) {
            const struct row row = rows[i];
            words[i] = word_of_fields(narrow(row_signature(row), &wide[FIELD_SIGNATURE]),
                                      narrow(row.enter_ticks - exit_ticks, &wide[FIELD_GAP]),
                                      narrow(row_ticks(row), &wide[FIELD_DURATION]));
            exit_ticks = row.enter_ticks + row_ticks(row);
        }
    }
}

FOR_WIDE_REGISTERS static void narrow_rows_widely(const struct chunk *chunk, uint32_t *words,
                                                  uint8_t *wide[FIELDS])
{
    narrow_rows(chunk, words, wide);
}

/* After how many rows the signatures in the middle of the chunk repeat. Zero if they do not. */
static size_t period_of(const struct chunk *chunk)
{
    const struct row *middle = chunk->rows + chunk->row_count / 2;
    for (size_t period = 1; period <= MAX_PERIOD && chunk->row_count >= 4 * MAX_PERIOD; period++) {
        size_t same = 0;
        while (same < MAX_PERIOD &&
               row_signature(middle[same]) == row_signature(middle[same + period]))
            same++;
        if (same == MAX_PERIOD)
            return period;
    }
    return 0;
}

static void put_column(struct chunk_encoder *encoder, enum column column, const uint8_t *from,
                       const uint8_t *to)
{
    section_write(&encoder->columns[column], column, from, (size_t)(to - from));
}

/* It may read and write up to a batch too many. */
static void take_field(const uint32_t *restrict words, size_t count, enum field field,
                       uint8_t *restrict bytes)
{
    for (size_t first = 0; first < count; first += BATCH_ROWS)
        for (size_t i = 0; i < BATCH_ROWS; i++)
            bytes[first + i] = field_of(words[first + i], field);
}

static void encode_rows(struct chunk_encoder *encoder, const struct chunk *chunk)
{
    const size_t count = chunk->row_count;
    const size_t word_bytes = (count + BATCH_ROWS) * sizeof(uint32_t);
    const size_t narrow_bytes = VARINT_MAX_BYTES + planes_max_bytes(count);
    const size_t wide_bytes = count * VARINT_MAX_BYTES;
    uint32_t *words =
        (void *)buffer_reserve(&encoder->scratch, word_bytes + narrow_bytes + FIELDS * wide_bytes);
    if (!words)
        return;
    uint8_t *const room = (uint8_t *)words + word_bytes;
    uint8_t *const wide = room + narrow_bytes;
    uint8_t *wide_ends[FIELDS] = {wide, wide + wide_bytes, wide + 2 * wide_bytes};
    if (HAS_WIDE_REGISTERS)
        narrow_rows_widely(chunk, words, wide_ends);
    else
        narrow_rows(chunk, words, wide_ends);

    const size_t period = encoder->prefers_speed ? period_of(chunk) : 0;
    if (period)
        put_column(encoder, COLUMN_PLANES, room,
                   planes_pack(words, count, period, varint_write(room, period)));
    for (enum field field = 0; field < FIELDS && !period; field++) {
        take_field(words, count, field, room);
        put_column(encoder, FIRST_NARROW + field, room, room + count);
    }
    for (enum field field = 0; field < FIELDS; field++)
        put_column(encoder, FIRST_WIDE + field, wide + field * wide_bytes, wide_ends[field]);
}

bool chunk_encode(struct chunk_encoder *encoder, const struct chunk *chunk, struct anchor anchor,
                  struct buffer *out)
{
    for (size_t i = 0; i < CHUNK_COLUMNS; i++)
        buffer_clear(&encoder->columns[i]);
    encode_table(encoder, chunk);
    encode_rows(encoder, chunk);
    for (uint32_t i = 0; i < chunk->value_count; i++)
        buffer_put_varint(&encoder->scratch, chunk->values[i]);
    finish_column(encoder, COLUMN_VALUES);
    size_t other_bytes = encoder->columns[COLUMN_TABLE].size;
    for (size_t i = FIRST_WIDE; i <= COLUMN_VALUES; i++)
        other_bytes += encoder->columns[i].size;
    encoder->packer.skips_huffman =
        encoder->columns[COLUMN_PLANES].size && other_bytes <= chunk->row_count / 2;

    struct block block = {
        .kind = encoder->is_thinning ? BLOCK_THINNED : BLOCK_EVENTS,
        .thread = event_thread(chunk->first_event),
        .sequence = chunk->sequence,
        .anchor = anchor,
    };
    return block_pack(&encoder->packer, block, encoder->columns, CHUNK_COLUMNS, out);
}

/* Thinning makes no bit planes. */
uint32_t chunk_most_rows(const struct block *block)
{
    return (uint32_t)MIN(block->kind == BLOCK_THINNED ? block->raw_bytes / FIELDS
                                                      : planes_max_count(block->raw_bytes),
                         CHUNK_ROWS);
}

static bool decode_table(struct cursor in, uint32_t thread, struct chunk *chunk)
{
    uint64_t first_index = cursor_varint(&in);
    uint64_t rows = cursor_varint(&in);
    uint64_t signatures = cursor_varint(&in);
    uint64_t fields = cursor_varint(&in);
    if (rows > CHUNK_ROWS || signatures > CHUNK_SIGNATURES || fields < SIGNATURE_FIELDS ||
        thread >= MAX_THREADS || first_index != event_index(first_index))
        return false;
    chunk->first_event = event_id(thread, first_index);
    chunk->row_count = (uint32_t)rows;
    chunk->signature_count = (uint32_t)signatures;
    for (uint32_t i = 0; i < signatures; i++) {
        struct signature *signature = &chunk->signatures[i];
        signature->kind = (uint16_t)cursor_varint(&in);
        signature->flags = (uint32_t)cursor_varint(&in);
        signature->call = (uint16_t)cursor_varint(&in);
        signature->site = cursor_varint(&in);
        signature->object = cursor_varint(&in);
        signature->peer = (int32_t)unzigzag(cursor_varint(&in));
        signature->tag = (int32_t)unzigzag(cursor_varint(&in));
        signature->bytes = cursor_varint(&in);
        for (uint64_t newer = SIGNATURE_FIELDS; newer < fields && !in.failed; newer++)
            cursor_varint(&in);
    }
    return !in.failed;
}

/* Most wide values take one or two bytes. */
HOT uint64_t widen(uint8_t value, struct cursor *wide)
{
    if (value < WIDE)
        return value;
    if (UNLIKELY(wide->left < 2 || (wide->next[0] & wide->next[1] & 0x80)))
        return WIDE + unzigzag(cursor_varint(wide));
    const uint64_t more = wide->next[0] >> 7;
    const uint64_t bits = (wide->next[0] & 0x7fU) | wide->next[1] * more << 7;
    wide->next += 1 + more;
    wide->left -= 1 + more;
    return WIDE + unzigzag(bits);
}

/* Whether BATCH_ROWS have nothing wide, and signatures below a limit. Compilers make vector code.
 */
HOT bool are_plain(const uint32_t *words, uint8_t limit)
{
    uint32_t carries = 0;
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        const uint32_t added = word_of_fields(WIDE + 1 - limit, 1, 1);
        carries |= (words[i] + added) ^ words[i] ^ added;
    }
    return limit && !(carries & word_of_fields(1, 1, 1) << 8);
}

static bool decode_words(struct cursor *columns, size_t count, uint32_t *restrict words)
{
    if (columns[COLUMN_PLANES].left) {
        const uint64_t period = cursor_varint(&columns[COLUMN_PLANES]);
        return period && period <= MAX_PERIOD &&
               planes_unpack(&columns[COLUMN_PLANES], count, period, words);
    }
    for (size_t field = 0; field < FIELDS; field++)
        if (columns[FIRST_NARROW + field].left != count)
            return false;
    const uint8_t *restrict signatures = columns[FIRST_NARROW + FIELD_SIGNATURE].next;
    const uint8_t *restrict gaps = columns[FIRST_NARROW + FIELD_GAP].next;
    const uint8_t *restrict durations = columns[FIRST_NARROW + FIELD_DURATION].next;
    size_t i = 0;
    for (; i < count / BATCH_ROWS * BATCH_ROWS; i++)
        words[i] = word_of_fields(signatures[i], gaps[i], durations[i]);
    for (; i < count; i++)
        words[i] = word_of_fields(signatures[i], gaps[i], durations[i]);
    return true;
}

/* A chunk's values must be there already. */
static bool decode_rows(struct cursor *columns, struct buffer *scratch, struct chunk *chunk)
{
    const uint32_t count = chunk->row_count;
    const uint32_t signature_count = chunk->signature_count;
    uint32_t *words = (void *)buffer_reserve(scratch, count * sizeof *words);
    if (!words || !decode_words(columns, count, words))
        return false;
    struct cursor *wide = &columns[FIRST_WIDE];
    uint8_t plain = 0; /* The signatures below this are narrow, sound and without values. */
    while (plain < MIN(signature_count, WIDE) && !(chunk->signatures[plain].flags & FLAG_VALUES))
        plain++;
    uint64_t now = 0;
    uint64_t value = 0;
    for (size_t i = 0; i < count;) {
        const size_t end = MIN(i + BATCH_ROWS, count);
        if (end - i == BATCH_ROWS && are_plain(words + i, plain)) {
#pragma GCC unroll 32
            for (size_t j = 0; j < BATCH_ROWS; j++, i++) {
                const uint64_t duration = words[i] >> 8 * FIELD_DURATION;
                now += field_of(words[i], FIELD_GAP);
                chunk->rows[i] = row_of(field_of(words[i], FIELD_SIGNATURE), now, duration);
                now += duration;
            }
        }
        for (; i < end; i++) {
            uint64_t signature = field_of(words[i], FIELD_SIGNATURE);
            if (signature >= plain) {
                signature = widen((uint8_t)signature, &wide[FIELD_SIGNATURE]);
                if (signature >= signature_count || !skip_values(chunk, signature, &value))
                    return false;
            }
            now += widen(field_of(words[i], FIELD_GAP), &wide[FIELD_GAP]);
            const uint64_t duration =
                widen(field_of(words[i], FIELD_DURATION), &wide[FIELD_DURATION]);
            chunk->rows[i] = row_of((uint32_t)signature, now, duration);
            now += duration;
        }
    }
    return !wide[FIELD_SIGNATURE].failed && !wide[FIELD_GAP].failed && !wide[FIELD_DURATION].failed;
}

bool chunk_decode(const struct block *block, struct cursor payload, struct buffer *scratch,
                  struct chunk *chunk)
{
    struct cursor columns[CHUNK_COLUMNS] = {0};
    for (struct section section; section_next(&payload, &section);)
        if (section.tag < CHUNK_COLUMNS)
            columns[section.tag] = section.body;
    if (payload.failed || !decode_table(columns[COLUMN_TABLE], block->thread, chunk))
        return false;
    chunk->sequence = block->sequence;

    struct cursor *values = &columns[COLUMN_VALUES];
    for (chunk->value_count = 0; values->left && chunk->value_count < CHUNK_VALUES;)
        chunk->values[chunk->value_count++] = cursor_varint(values);
    return !values->left && !values->failed && decode_rows(columns, scratch, chunk);
}
