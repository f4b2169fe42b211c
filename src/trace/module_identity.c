#include "trace/module_identity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/common.h"
#include "util/hash.h"

#define PIECES UINT64_C(16)
#define PIECE_BYTES UINT64_C(32768)

uint64_t module_key(const struct module_record *module)
{
    const uint64_t key = hash_text(hash_text(0, module->path), module->build_id);
    return *module->contents ? hash_text(key, module->contents) : key;
}

struct path module_copy_path(const struct run *run, uint64_t key)
{
    return path_format("%s/module-%016" PRIx64, run->folder.text, key);
}

uint64_t layout_fingerprint(const void *program_headers, size_t size)
{
    return hash_bytes(0, program_headers, size);
}

/* The last piece ends with the file, where linkers put the section headers. */
uint64_t contents_fingerprint(int descriptor)
{
    struct stat status;
    void *piece = fstat(descriptor, &status) == 0 ? malloc(PIECE_BYTES) : NULL;
    if (!piece)
        return 0;
    const uint64_t size_bytes = (uint64_t)status.st_size;
    const uint64_t piece_bytes = MIN(size_bytes, PIECE_BYTES);
    const uint64_t steps = MIN(size_bytes / PIECE_BYTES, PIECES - 1);
    uint64_t hash = hash_word(0, size_bytes);
    for (uint64_t step = 0; hash && step <= steps; step++) {
        const uint64_t offset = step ? (size_bytes - piece_bytes) * step / steps : 0;
        hash = read_fully_at(descriptor, piece, piece_bytes, offset) == 0
                   ? hash_bytes(hash, piece, piece_bytes)
                   : 0;
    }
    free(piece);
    return hash;
}
