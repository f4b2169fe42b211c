#include "core/annotate/names.h"

#include <stdlib.h>
#include <string.h>

#include "core/record/handle_map.h"
#include "core/stream/stream.h"
#include "trace/event.h"

#define MAX_NAMES 16384
#define OTHER_NAMES "(other regions)"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle_map names = HANDLE_MAP_OF(struct mpiprof_name *);
static bool full;
const struct mpiprof_name *names_by_address[1U << NAME_CACHE_BITS];

static const struct mpiprof_name *find(uint64_t identity)
{
    struct mpiprof_name **entry = handle_map_find(&names, identity);
    return entry ? PUBLISHED(*entry) : NULL;
}

/* NULL without memory. */
static const struct mpiprof_name *add(const char *text, size_t length)
{
    const uint64_t identity = hash_bytes(0, text, length);
    struct mpiprof_name **entry = handle_map_add(&names, identity);
    struct mpiprof_name *name = entry && !*entry ? calloc(1, sizeof *name + length + 1) : NULL;
    if (name) {
        name->identity = identity;
        memcpy(name->text, text, length);
        PUBLISH(*entry, name);
    }
    return entry ? *entry : NULL;
}

static const struct mpiprof_name *name_slowly(const char *text, size_t length)
{
    static const struct mpiprof_name lost = {.defined = true};
    const struct mpiprof_name *name = PUBLISHED(full) ? find(hash_text(0, OTHER_NAMES)) : NULL;
    if (name)
        return name;
    SHIELD;
    HOLD(&lock);
    PUBLISH(full, names.count >= MAX_NAMES);
    name = full ? add(OTHER_NAMES, strlen(OTHER_NAMES)) : add(text, length);
    if (!name)
        recording_fail("out of memory");
    return name ? name : &lost;
}

const struct mpiprof_name *name_by_hash(const char *text)
{
    if (UNLIKELY(!text || !*text))
        text = text ? "(empty)" : "(null)";
    const size_t length = strnlen(text, MAX_TEXT_BYTES);
    const struct mpiprof_name *name = find(hash_bytes(0, text, length));
    if (!name)
        return name_slowly(text, length);
    PUBLISH(*name_cached_for(text), name);
    return name;
}

void name_define(const struct mpiprof_name *name)
{
    stream_put_record(&region_layout, &(struct region_record){name->identity, name->text});
    PUBLISH(((struct mpiprof_name *)name)->defined, true);
}
