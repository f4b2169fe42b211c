#include "trace/results.h"

#include <errno.h>
#include <string.h>

#include "trace/block.h"
#include "trace/reader.h"
#include "util/common.h"

/* A copy that is being made has no marker yet. */
bool run_is_own(const struct run *run)
{
    return folder_is_trusted(run->folder.text) &&
           (is_own(run_file(run, RUN_MARKER).text, S_IFREG) || errno == ENOENT);
}

bool run_may_store(const struct run *run, const char *name, file_recognizer *is_ours,
                   struct error *error)
{
    const struct path path = run_file(run, name);
    const bool is_ours_to_fill = run_is_own(run);
    if (is_ours_to_fill && file_is_replaceable(path.text, is_ours))
        return true;
    if (is_ours_to_fill)
        error_set(error,
                  "%s is not a file that mpiprof made for you, and is left alone; move it away",
                  path.text);
    else if (errno == EPERM)
        error_set(
            error,
            "nothing is stored in %s, since it is another user's or open to all; work on a copy",
            run->folder.text);
    else
        error_set_errno(error, "cannot write %s", path.text);
    return false;
}

static bool starts_with_block(struct cursor start)
{
    struct block block = {0};
    memcpy(&block, start.next, MIN(start.left, sizeof block));
    return block_is_sound(&block);
}

int run_save(const struct run *run, const char *name, const struct buffer *sections,
             struct error *error)
{
    if (!run_may_store(run, name, starts_with_block, error))
        return -1;
    SCOPED(packer) packer = {0};
    SCOPED(buffer) blocks = {0};
    bool packed = !sections->failed;
    for (size_t done = 0; packed && done < sections->size;) {
        struct buffer piece = {.data = sections->data + done,
                               .size = MIN(sections->size - done, BLOCK_MAX_BYTES / 2)};
        packed = block_pack(&packer, (struct block){.kind = BLOCK_RECORDS}, &piece, 1, &blocks);
        done += piece.size;
    }
    const struct path path = run_file(run, name);
    return packed ? file_replace(path.text, blocks.data, blocks.size, error)
                  : error_set(error, "cannot write %s: out of memory", path.text);
}

bool run_load(const struct run *run, const char *name, struct buffer *sections)
{
    SCOPED(buffer) blocks = {0};
    struct reader *reader =
        file_read(run_file(run, name).text, &blocks) == 0 ? reader_over(&blocks) : NULL;
    while (reader && !reader_damage(reader) && reader_next(reader)) {
        const struct cursor piece = reader_payload(reader);
        buffer_put(sections, piece.next, piece.left);
    }
    const bool sound = reader && !reader_damage(reader) && !sections->failed;
    reader_close(reader);
    return sound;
}
