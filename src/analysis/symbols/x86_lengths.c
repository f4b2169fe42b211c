#include "analysis/symbols/x86_lengths.h"

#include <stdbool.h>
#include <string.h>

#define LONGEST_BYTES 15
#define LONGEST_AFTER_PREFIXES_BYTES 16

/* What follows each opcode, sixteen to a row:
 *
 *   .  nothing         b  1 byte      w  2 bytes   e  3 bytes   r  4 bytes   a  an address
 *   z  an operand of up to 4 bytes    q  one of up to 8
 *   m  ModRM           B  ModRM and b              Z  ModRM and z
 *   t  as B for `test`, else as m                  T  as Z for `test`, else as m
 *   p  an opcode, this being a prefix              v  the rest of a VEX or EVEX prefix
 *   x  an opcode of the second table               */
static const char first_table[] = "mmmmbz..mmmmbz.x"
                                  "mmmmbz..mmmmbz.."
                                  "mmmmbzp.mmmmbzp."
                                  "mmmmbzp.mmmmbzp."
                                  "pppppppppppppppp"
                                  "................"
                                  "..vmppppzZbB...."
                                  "bbbbbbbbbbbbbbbb"
                                  "BZBBmmmmmmmmmmmm"
                                  "................"
                                  "aaaa....bz......"
                                  "bbbbbbbbqqqqqqqq"
                                  "BBw.vvBZe.w..b.."
                                  "mmmm....mmmmmmmm"
                                  "bbbbbbbbrr.b...."
                                  "p.pp..tT......mm";
static const char second_table[] = "mmmm.........m.B"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "................"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "BBBBmmm.mmmmmmmm"
                                   "rrrrrrrrrrrrrrrr"
                                   "mmmmmmmmmmmmmmmm"
                                   "...mBmmm...mBmmm"
                                   "mmmmmmmmmmBmmmmm"
                                   "mmBmBBBm........"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm";

/* Steps over the opcode, and returns what follows it. */
static char read_opcode(const uint8_t **next)
{
    const uint8_t *at = *next;
    unsigned map = 0;
    if (first_table[*at] == 'v') {
        map = *at == 0xc5 ? 1 : at[1] & 7;
        at += *at == 0xc5 ? 2 : *at == 0xc4 ? 3 : 4;
    } else if (first_table[*at] == 'x') {
        map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
        at += map == 1 ? 1 : 2;
    }
    *next = at + 1;
    if (map <= 1)
        return (map ? second_table : first_table)[*at];
    return map == 3 ? 'B' : 'm';
}

/* With the SIB byte and the displacement that it calls for. */
static size_t modrm_length(const uint8_t *modrm)
{
    const unsigned mode = *modrm >> 6;
    const bool has_sib = mode != 3 && (*modrm & 7) == 4;
    const bool has_no_base = mode == 0 && (modrm[has_sib] & 7) == 5;
    return (has_sib ? 2U : 1U) + (mode == 2 || has_no_base ? 4U : mode == 1);
}

struct widths {
    size_t operand, address;
};

static size_t immediate_length(char form, struct widths widths)
{
    static const uint8_t fixed[128] = {
        ['b'] = 1, ['B'] = 1, ['t'] = 1, ['w'] = 2, ['e'] = 3, ['r'] = 4};
    if (strchr("zZT", form))
        return widths.operand == 2 ? 2 : 4;
    return form == 'a' ? widths.address : form == 'q' ? widths.operand : fixed[(uint8_t)form];
}

size_t x86_length(const uint8_t *code, size_t size)
{
    uint8_t bytes[LONGEST_BYTES + LONGEST_AFTER_PREFIXES_BYTES] = {0};
    memcpy(bytes, code, size < LONGEST_BYTES ? size : LONGEST_BYTES);
    struct widths widths = {4, 8};
    const uint8_t *next = bytes;
    for (; first_table[*next] == 'p'; next++) {
        if (*next == 0x67)
            widths.address = 4;
        else if (*next == 0x66 || (*next & 0xf8) == 0x48)
            widths.operand = *next == 0x66 ? 2 : 8;
    }
    const char form = read_opcode(&next);
    const bool lacks_immediate = (form == 't' || form == 'T') && *next & 0x30;
    return (size_t)(next - bytes) + (strchr("mBZtT", form) ? modrm_length(next) : 0) +
           (lacks_immediate ? 0 : immediate_length(form, widths));
}
