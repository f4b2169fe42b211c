#include "util/md5.h"

#include <string.h>

#define BLOCK_BYTES 64
#define LENGTH_BYTES 8

/* The integer part of 2^32 times |sin(i + 1)|. */
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

static void add_block(uint32_t *state, const uint8_t *block)
{
    static const unsigned shifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = state[0];
    uint32_t b = state[1];
    uint32_t c = state[2];
    uint32_t d = state[3];
    for (size_t i = 0; i < 64; i++) {
        const size_t round = i / 16;
        const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const size_t places[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
        const uint8_t *bytes = block + 4 * (places[round] % 16);
        const uint32_t word = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
                              (uint32_t)bytes[3] << 24;
        const uint32_t sum = a + mixes[round] + sines[i] + word;
        const unsigned shift = shifts[round][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << shift | sum >> (32 - shift);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

struct md5 md5_of(const void *data, size_t size)
{
    uint32_t state[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    const size_t left = size % BLOCK_BYTES;
    for (size_t done = 0; done < size - left; done += BLOCK_BYTES)
        add_block(state, (const uint8_t *)data + done);

    uint8_t tail[2 * BLOCK_BYTES] = {0};
    const size_t end = left + 1 + LENGTH_BYTES <= BLOCK_BYTES ? BLOCK_BYTES : sizeof tail;
    if (left)
        memcpy(tail, (const uint8_t *)data + size - left, left);
    tail[left] = 0x80;
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        tail[end - LENGTH_BYTES + i] = (uint8_t)((uint64_t)size * 8 >> 8 * i);
    for (size_t done = 0; done < end; done += BLOCK_BYTES)
        add_block(state, tail + done);

    uint8_t digest[MD5_BYTES];
    for (size_t i = 0; i < MD5_BYTES; i++)
        digest[i] = (uint8_t)(state[i / 4] >> 8 * (i % 4));
    return md5_from_bytes(digest);
}

struct md5 md5_from_bytes(const uint8_t *digest)
{
    static const char digits[] = "0123456789abcdef";
    struct md5 md5 = {0};
    for (size_t i = 0; i < MD5_BYTES; i++) {
        md5.text[2 * i] = digits[digest[i] >> 4];
        md5.text[2 * i + 1] = digits[digest[i] & 15];
    }
    return md5;
}
