#include "core/unwind/frame_cache.h"

#include <string.h>

#include "util/common.h"

#define FRESH_CACHE_BITS 14
#define MAX_FRAME_WORDS 4

/* How it begins in every release since 1.0. A frame's first word is its address, or zero. */
struct cache {
    uint64_t *frames;
    size_t size_bits, used;
};

static pthread_key_t cache_key;
static size_t frame_words; /* Zero until a cache is seen. */
static bool unknown_layout;

/* In a new cache every address is zero, and the word after it is not. */
static size_t measure_frame(const struct cache *cache)
{
    if (cache->size_bits != FRESH_CACHE_BITS || cache->used)
        return 0;
    const uint64_t *words = cache->frames;
    for (size_t count = 2; count <= MAX_FRAME_WORDS; count++)
        if (!words[0] && words[1] && !memcmp(words, words + count, 8 * count * sizeof *words))
            return count;
    return 0;
}

int frame_cache_notice(pthread_key_t key, const void *value)
{
    if (value && !PUBLISHED(frame_words) && !PUBLISHED(unknown_layout)) {
        const size_t words = measure_frame(value);
        PUBLISH(cache_key, key);
        PUBLISH(frame_words, words);
        PUBLISH(unknown_layout, !words);
    }
    return pthread_setspecific(key, value);
}

bool frame_cache_clear(void)
{
    const size_t words = PUBLISHED(frame_words);
    struct cache *cache = words ? pthread_getspecific(PUBLISHED(cache_key)) : NULL;
    if (cache && cache->used) {
        memset(cache->frames, 0, words * sizeof *cache->frames << cache->size_bits);
        cache->used = 0;
    }
    return !PUBLISHED(unknown_layout);
}
