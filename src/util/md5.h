/* MD5, as in RFC 1321. DWARF 5 tells one version of a source file from another by it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MD5_BYTES 16

struct md5 {
    char text[2 * MD5_BYTES + 1]; /* In hexadecimal. */
};

struct md5 md5_of(const void *data, size_t size);

/* Spells a digest that is already known. */
struct md5 md5_from_bytes(const uint8_t *digest);
