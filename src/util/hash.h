/* 64-bit hashes. Stored runs hold their values, so they must never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Folds one more word into a hash. The order of words matters. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash + 1) * HASH_MULTIPLIER;
    hash = (hash ^ (hash >> 32) ^ word) * HASH_MULTIPLIER;
    return hash ^ (hash >> 29);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t word = 0;
    size_t done = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        hash = hash_word(hash, word);
    }
    for (word = size & 0xff; done < size; done++)
        word = word << 8 | bytes[done];
    return hash_word(hash, word);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}
