#include "analysis/symbols/line_digests.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "util/buffer.h"

#define MAX_FIELDS 8

struct table_reader {
    struct cursor in;
    size_t offset_bytes;
};

/* How each entry of the list of folders, or of files, is laid out. */
struct entry_format {
    size_t count;
    uint64_t contents[MAX_FIELDS], forms[MAX_FIELDS];
};

/* libdw has unpacked the section by now, if it was compressed. */
static struct cursor line_section(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return (struct cursor){.failed = true};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data =
            name && (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0)
                ? elf_getdata(section, NULL)
                : NULL;
        if (data && data->d_buf)
            return (struct cursor){data->d_buf, data->d_size};
    }
    return (struct cursor){.failed = true};
}

/* NULL past the end. */
static const uint8_t *take(struct cursor *in, uint64_t bytes)
{
    in->failed |= bytes > in->left;
    if (in->failed)
        return NULL;
    in->next += bytes;
    in->left -= bytes;
    return in->next - bytes;
}

static uint8_t take_byte(struct cursor *in)
{
    const uint8_t *byte = take(in, 1);
    return byte ? *byte : 0;
}

static const uint8_t *take_value(struct table_reader *reader, uint64_t form)
{
    struct cursor *in = &reader->in;
    switch (form) {
    case DW_FORM_string:
        return take(in, in->failed ? 0 : strnlen((const char *)in->next, in->left) + 1);
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return take(in, reader->offset_bytes);
    case DW_FORM_udata:
        cursor_varint(in);
        return NULL;
    case DW_FORM_block:
        return take(in, cursor_varint(in));
    case DW_FORM_data1:
        return take(in, 1);
    case DW_FORM_data2:
        return take(in, 2);
    case DW_FORM_data4:
        return take(in, 4);
    case DW_FORM_data8:
        return take(in, 8);
    case DW_FORM_data16:
        return take(in, MD5_BYTES);
    default:
        in->failed = true;
        return NULL;
    }
}

static struct entry_format take_format(struct cursor *in)
{
    struct entry_format format = {take_byte(in)};
    in->failed |= !format.count || format.count > MAX_FIELDS;
    for (size_t i = 0; i < format.count && !in->failed; i++) {
        format.contents[i] = cursor_varint(in);
        format.forms[i] = cursor_varint(in);
    }
    return format;
}

/* Returns the entry's digest, or NULL. */
static const uint8_t *take_entry(struct table_reader *reader, const struct entry_format *format)
{
    const uint8_t *digest = NULL;
    for (size_t i = 0; i < format->count && !reader->in.failed; i++) {
        const uint8_t *value = take_value(reader, format->forms[i]);
        if (format->contents[i] == DW_LNCT_MD5 && format->forms[i] == DW_FORM_data16)
            digest = value;
    }
    return digest;
}

/* Moves to the list of files. The file is of this machine, and so has its byte order. */
static void skip_to_files(struct table_reader *reader)
{
    enum {
        SIZES_BYTES = 2,
        RULES_BYTES = 5
    };
    struct cursor *in = &reader->in;
    const uint8_t *length = take(in, 4);
    reader->offset_bytes = length && memcmp(length, "\xff\xff\xff\xff", 4) == 0 ? 8 : 4;
    take(in, reader->offset_bytes == 8 ? 8 : 0);
    const uint8_t *version = take(in, sizeof(uint16_t));
    in->failed |= !version || memcmp(version, &(uint16_t){5}, sizeof(uint16_t)) != 0;
    take(in, SIZES_BYTES + reader->offset_bytes + RULES_BYTES);
    take(in, (uint8_t)(take_byte(in) - 1)); /* The lengths of the standard opcodes. */
    const struct entry_format format = take_format(in);
    for (uint64_t folders = in->failed ? 0 : cursor_varint(in); folders && !in->failed; folders--)
        take_entry(reader, &format);
}

void line_digests_each(Dwarf *dwarf, Dwarf_Die *unit,
                       void (*visit)(void *context, const char *file, struct md5 digest),
                       void *context)
{
    static const uint8_t none[MD5_BYTES];
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    Dwarf_Files *files;
    size_t count;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        dwarf_getsrcfiles(unit, &files, &count) != 0)
        return;
    struct table_reader reader = {line_section(dwarf)};
    take(&reader.in, offset);
    skip_to_files(&reader);
    const struct entry_format format = take_format(&reader.in);
    const uint64_t listed = reader.in.failed ? 0 : cursor_varint(&reader.in);
    for (size_t i = 0; i < count && i < listed && !reader.in.failed; i++) {
        const uint8_t *digest = take_entry(&reader, &format);
        const char *file = dwarf_filesrc(files, i, NULL, NULL);
        if (digest && file && memcmp(digest, none, MD5_BYTES) != 0)
            visit(context, file, md5_from_bytes(digest));
    }
}
