#include "trace/block.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "util/hash.h"
#include "util/memory.h"

static uint32_t check_of(struct block block)
{
    block.check = 0;
    return (uint32_t)hash_bytes(0, &block, sizeof block);
}

bool block_is_sound(const struct block *block)
{
    return block->check == check_of(*block) && block->stored_bytes <= BLOCK_MAX_BYTES &&
           block->raw_bytes <= BLOCK_MAX_BYTES && anchor_is_sound(block->anchor);
}

void packer_free(struct packer *packer)
{
    ZSTD_freeCCtx(packer->compressor);
    ZSTD_freeDCtx(packer->decompressor);
    *packer = (struct packer){0};
}

/* Times are noise in their low bits: searching them for matches is slow and finds little, while
 * entropy coding is quick and finds the rest. So events get a brief search, and Huffman codes
 * unless there is no time even for those. A zstd that refuses a parameter still writes a right
 * frame. */
static void tune(ZSTD_CCtx *compressor, enum block_kind kind, bool skips_huffman)
{
    enum {
        HUFFMAN = 1,
        AS_THEY_ARE = 2
    }; /* zstd's names for these differ between releases. */
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
    if (kind == BLOCK_EVENTS || kind == BLOCK_THINNED) {
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, 10);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_targetLength, 256);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode,
                               skips_huffman ? AS_THEY_ARE : HUFFMAN);
    }
}

bool block_pack(struct packer *packer, struct block block, const struct buffer *pieces,
                size_t piece_count, struct buffer *out)
{
    enum {
        FLUSH_MAX_BYTES = 64
    };
    size_t raw_bytes = 0;
    for (size_t i = 0; i < piece_count; i++) {
        if (pieces[i].failed)
            return false;
        raw_bytes += pieces[i].size;
    }
    if (!packer->compressor)
        packer->compressor = ZSTD_createCCtx();
    size_t bound = ZSTD_compressBound(raw_bytes) + piece_count * FLUSH_MAX_BYTES;
    uint8_t *room = bound <= BLOCK_MAX_BYTES ? buffer_reserve(out, sizeof block + bound) : NULL;
    if (!packer->compressor || !room)
        return false;

    tune(packer->compressor, block.kind, packer->skips_huffman);
    ZSTD_CCtx_setPledgedSrcSize(packer->compressor, raw_bytes);
    ZSTD_outBuffer stored = {.dst = room + sizeof block, .size = bound};
    for (size_t i = 0; i < piece_count; i++) {
        ZSTD_inBuffer raw = {.src = pieces[i].data, .size = pieces[i].size};
        ZSTD_EndDirective then = i + 1 < piece_count ? ZSTD_e_flush : ZSTD_e_end;
        if (ZSTD_compressStream2(packer->compressor, &stored, &raw, then) != 0)
            return false;
    }

    block.raw_bytes = (uint32_t)raw_bytes;
    block.stored_bytes = (uint32_t)stored.pos;
    block.check = check_of(block);
    memcpy(room, &block, sizeof block);
    out->size += sizeof block + stored.pos;
    return true;
}

bool block_unpack(struct packer *packer, const struct block *block, const void *stored,
                  struct buffer *payload)
{
    buffer_clear(payload);
    if (!packer->decompressor)
        packer->decompressor = ZSTD_createDCtx();
    if (!packer->decompressor)
        memory_note_failure();
    uint8_t *room = buffer_reserve(payload, block->raw_bytes);
    if (!packer->decompressor || !room ||
        ZSTD_decompressDCtx(packer->decompressor, room, block->raw_bytes, stored,
                            block->stored_bytes) != block->raw_bytes)
        return false;
    payload->size = block->raw_bytes;
    return true;
}
