#include "analysis/symbols/packed_sections.h"

#include <dlfcn.h>
#include <gelf.h>
#include <stdlib.h>
#include <zstd.h>

#include "util/array.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

static bool skipped;

/* libelf frees only what it has allocated, so these last as long as the process. */
static struct array unpacked = {.item_size = sizeof(void *)};

static bool unpack_zstd(Elf_Scn *section, GElf_Shdr *header)
{
    GElf_Chdr packing;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getchdr(section, &packing) || packing.ch_type != ELFCOMPRESS_ZSTD ||
        data->d_size < sizeof packing)
        return false;
    void *bytes = malloc(packing.ch_size);
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header->sh_size = packing.ch_size;
    if (!bytes ||
        ZSTD_decompress(bytes, packing.ch_size, (const char *)data->d_buf + sizeof packing,
                        data->d_size - sizeof packing) != packing.ch_size ||
        !gelf_update_shdr(section, header)) {
        free(bytes);
        return false;
    }
    array_push(&unpacked, &bytes);
    data->d_buf = bytes;
    data->d_size = packing.ch_size;
    data->d_type = ELF_T_BYTE;
    return true;
}

/* Stands in for libelf's function, through which libdw unpacks every section. That reaches the
 * separate and the split debug files too, which libdw opens by itself. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libelf's are terse.
__attribute__((visibility("default"))) int elf_compress(Elf_Scn *section, int type, unsigned flags)
{
    __typeof__(elf_compress) *original = dlsym(RTLD_NEXT, "elf_compress");
    const int status = original ? original(section, type, flags) : -1;
    GElf_Shdr header;
    if (status >= 0 || type != 0 || !gelf_getshdr(section, &header) ||
        !(header.sh_flags & SHF_COMPRESSED))
        return status;
    if (unpack_zstd(section, &header))
        return 1;
    skipped = true;
    return -1;
}

bool packed_sections_were_skipped(void)
{
    const bool answer = skipped;
    skipped = false;
    return answer;
}
