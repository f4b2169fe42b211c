#include "query/source_file.h"

#include <sys/stat.h>
#include <time.h>

#include "util/md5.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define MAX_LINE_BYTES 1024
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *source_state_name(enum source_state state)
{
    static const char *const names[] = {"same",  "older",   "unchecked",
                                        "newer", "changed", "missing"};
    return names[state];
}

static bool is_source(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_size <= MAX_SOURCE_BYTES;
}

static bool find_file(const char *file, const char *folder, struct path *path, struct stat *status)
{
    for (const char *end = file; folder && *end; end += strcspn(end, "/")) {
        end += strspn(end, "/");
        *path = path_format("%s/%s", folder, end);
        if (is_source(path->text, status))
            return true;
    }
    *path = path_format("%s", file);
    return is_source(file, status);
}

/* The summary has whole seconds, so this is the end of that second. Zero if it is not known. */
static int64_t started_ns(const struct run_summary *summary)
{
    struct tm parts = {0};
    if (!strptime(summary->run.started, "%Y-%m-%dT%H:%M:%SZ", &parts))
        return 0;
    return (MIN(timegm(&parts), INT64_MAX / NS_PER_S - 1) + 1) * NS_PER_S;
}

/* A script is built when it runs. */
static enum source_state state_of(const struct source_file *source, const struct merged *merged,
                                  const char *module, const char *file, int64_t written_ns)
{
    const struct source_stamp *stamp =
        table_find(&merged->symbols.stamps, &(uint64_t){source_stamp_key(module, file)});
    if (stamp && *stamp->md5)
        return strcmp(md5_of(source->contents.data, source->contents.size).text, stamp->md5) == 0
                   ? SOURCE_SAME
                   : SOURCE_CHANGED;
    if (stamp && stamp->built_ns)
        return written_ns <= stamp->built_ns ? SOURCE_OLDER : SOURCE_NEWER;
    if (written_ns > started_ns(merged->summary))
        return SOURCE_NEWER;
    return strcmp(module, "python") == 0 ? SOURCE_OLDER : SOURCE_UNCHECKED;
}

void source_file_open(struct source_file *source, const struct merged *merged, const char *module,
                      const char *file, const char *folder)
{
    struct stat status;
    *source = (struct source_file){SOURCE_MISSING};
    if (find_file(file, folder, &source->path, &status) &&
        file_read(source->path.text, &source->contents) == 0)
        source->state = state_of(source, merged, module, file, modified_ns(&status));
}

void source_file_free(struct source_file *source)
{
    buffer_free(&source->contents);
}

const char *source_file_line(const struct source_file *source, uint64_t number,
                             struct line_place *place, struct pool *pool)
{
    const char *text = (const char *)source->contents.data;
    const size_t size = source->contents.size;
    const size_t mark_bytes = strlen(BYTE_ORDER_MARK);
    if (!place->offset && size >= mark_bytes && memcmp(text, BYTE_ORDER_MARK, mark_bytes) == 0)
        place->offset = mark_bytes;
    while (place->offset < size) {
        const char *start = text + place->offset;
        const char *end = memchr(start, '\n', size - place->offset);
        size_t length = end ? (size_t)(end - start) : size - place->offset;
        place->offset += length + 1;
        if (++place->lines_before < number)
            continue;
        length -= length && start[length - 1] == '\r';
        return pool_format(pool, "%.*s", (int)MIN(length, MAX_LINE_BYTES), start);
    }
    return NULL;
}
