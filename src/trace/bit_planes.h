/* Packs words whose bytes lie near those of the word one period earlier. That is several times
 * quicker than entropy coding. Only the lowest three bytes of a word count.
 *
 * The words are taken phase by phase, in groups of 64. For each of the three bytes, a group has
 * its least value, the number of bits that the others need above that, and a 64-bit plane for each
 * of those bits. */
#pragma once

#include "util/buffer.h"

size_t planes_max_bytes(size_t count);
size_t planes_max_count(size_t size);

/* Returns the end of what it wrote. */
uint8_t *planes_pack(const uint32_t *words, size_t count, size_t period, uint8_t *out);

/* False if `in` does not begin with so many words. */
bool planes_unpack(struct cursor *in, size_t count, size_t period, uint32_t *words);
