#include "trace/bit_planes.h"

#include <string.h>

#include "util/common.h"
#include "util/vectors.h"

#define GROUP 64
#define BYTES_IN_WORD 3
#define MAX_PLANES 8
#define HEADER_BYTES 2
#define EACH_BYTE UINT64_C(0x0101010101010101)

/* One byte of each word of a group. */
union bytes {
    uint8_t each[GROUP];
    uint64_t planes[MAX_PLANES];
};

HOT void swap_bits(uint64_t planes[MAX_PLANES], size_t distance, uint64_t mask)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < MAX_PLANES; i++) {
        if (i & distance)
            continue;
        const uint64_t differing = (planes[i] >> distance ^ planes[i + distance]) & mask;
        planes[i] ^= differing << distance;
        planes[i + distance] ^= differing;
    }
}

/* In each of their eight bytes, bit j of plane i becomes bit i of plane j. */
HOT void transpose(uint64_t planes[MAX_PLANES])
{
    swap_bits(planes, 1, 0x55 * EACH_BYTE);
    swap_bits(planes, 2, 0x33 * EACH_BYTE);
    swap_bits(planes, 4, 0x0f * EACH_BYTE);
}

size_t planes_max_bytes(size_t count)
{
    return (count / GROUP + 1) * BYTES_IN_WORD * (HEADER_BYTES + GROUP);
}

size_t planes_max_count(size_t size)
{
    return size / BYTES_IN_WORD / HEADER_BYTES * GROUP;
}

HOT uint8_t *pack_bytes(const union bytes *bytes, uint8_t *out)
{
    uint8_t least = UINT8_MAX;
    uint8_t greatest = 0;
    for (size_t i = 0; i < GROUP; i++) {
        least = MIN(least, bytes->each[i]);
        greatest = MAX(greatest, bytes->each[i]);
    }
    const size_t count = (size_t)(31 - __builtin_clz(2U * (greatest - least) + 1));
    *out++ = least;
    *out++ = (uint8_t)count;
    if (!count)
        return out;
    uint64_t planes[MAX_PLANES];
#pragma GCC unroll 8
    for (size_t i = 0; i < MAX_PLANES; i++)
        planes[i] = bytes->planes[i] - least * EACH_BYTE;
    transpose(planes);
#pragma GCC unroll 8
    for (size_t i = 0; i < MAX_PLANES; i++)
        memcpy(out + i * sizeof *planes, &planes[i], sizeof *planes);
    return out + count * sizeof *planes;
}

HOT bool unpack_bytes(struct cursor *in, union bytes *bytes)
{
    uint64_t planes[MAX_PLANES];
    const size_t count = in->left >= HEADER_BYTES ? in->next[1] : SIZE_MAX;
    const size_t size = HEADER_BYTES + count * sizeof *planes;
    if (count > MAX_PLANES || in->left < size)
        return false;
#pragma GCC unroll 8
    for (size_t i = 0; i < MAX_PLANES; i++) {
        planes[i] = 0;
        if (i < count)
            memcpy(&planes[i], in->next + HEADER_BYTES + i * sizeof *planes, sizeof *planes);
    }
    if (count)
        transpose(planes);
    const uint64_t least = *in->next * EACH_BYTE;
#pragma GCC unroll 8
    for (size_t i = 0; i < MAX_PLANES; i++)
        bytes->planes[i] = planes[i] + least;
    in->next += size;
    in->left -= size;
    return true;
}

/* Goes through all the places below `count`: those of phase 0, then those of phase 1, and so on. */
struct stride {
    size_t count, period, phase, place;
};

HOT size_t next_place(struct stride *stride)
{
    if (stride->place >= stride->count)
        stride->place = ++stride->phase;
    stride->place += stride->period;
    return stride->place - stride->period;
}

HOT bool phase_has_group(const struct stride *stride)
{
    return stride->place + (GROUP - 1) * stride->period < stride->count;
}

HOT uint8_t *pack(const uint32_t *words, size_t count, size_t period, uint8_t *out)
{
    struct stride stride = {count, period};
    for (size_t first = 0; first < count; first += GROUP) {
        uint32_t group[GROUP];
        if (phase_has_group(&stride)) {
            for (size_t i = 0; i < GROUP; i++)
                group[i] = words[stride.place + i * period];
            stride.place += GROUP * period;
        } else {
            for (size_t i = 0; i < GROUP; i++)
                group[i] = first + i < count ? words[next_place(&stride)] : group[0];
        }
        union bytes bytes[BYTES_IN_WORD];
        for (size_t i = 0; i < GROUP; i++) {
            bytes[0].each[i] = (uint8_t)group[i];
            bytes[1].each[i] = (uint8_t)(group[i] >> 8);
            bytes[2].each[i] = (uint8_t)(group[i] >> 16);
        }
        for (size_t i = 0; i < BYTES_IN_WORD; i++)
            out = pack_bytes(&bytes[i], out);
    }
    return out;
}

HOT bool unpack(struct cursor *in, size_t count, size_t period, uint32_t *words)
{
    struct stride stride = {count, period};
    for (size_t first = 0; first < count; first += GROUP) {
        union bytes bytes[BYTES_IN_WORD];
        for (size_t i = 0; i < BYTES_IN_WORD; i++)
            if (!unpack_bytes(in, &bytes[i]))
                return false;
        uint32_t group[GROUP];
        for (size_t i = 0; i < GROUP; i++)
            group[i] =
                (uint32_t)(bytes[0].each[i] | bytes[1].each[i] << 8 | bytes[2].each[i] << 16);
        if (phase_has_group(&stride)) {
            for (size_t i = 0; i < GROUP; i++)
                words[stride.place + i * period] = group[i];
            stride.place += GROUP * period;
        } else {
            for (size_t i = 0; i < MIN(GROUP, count - first); i++)
                words[next_place(&stride)] = group[i];
        }
    }
    return true;
}

FOR_WIDE_REGISTERS static uint8_t *pack_widely(const uint32_t *words, size_t count, size_t period,
                                               uint8_t *out)
{
    return pack(words, count, period, out);
}

FOR_WIDE_REGISTERS static bool unpack_widely(struct cursor *in, size_t count, size_t period,
                                             uint32_t *words)
{
    return unpack(in, count, period, words);
}

uint8_t *planes_pack(const uint32_t *words, size_t count, size_t period, uint8_t *out)
{
    return HAS_WIDE_REGISTERS ? pack_widely(words, count, period, out)
                              : pack(words, count, period, out);
}

bool planes_unpack(struct cursor *in, size_t count, size_t period, uint32_t *words)
{
    return HAS_WIDE_REGISTERS ? unpack_widely(in, count, period, words)
                              : unpack(in, count, period, words);
}
