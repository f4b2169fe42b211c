/* Takes passwords, tokens and keys out of a program's arguments. In doubt, it takes too much. */
#pragma once

#include "util/buffer.h"

#define SECRET_MASK "REDACTED"

enum secrecy {
    SECRECY_NONE,
    SECRECY_LOGIN,   /* A user's name, which a colon and a password may follow. */
    SECRECY_PLURAL,  /* Secrets, or a count of something: --tokens. */
    SECRECY_LIKELY,  /* The word has other meanings: --key. */
    SECRECY_CERTAIN, /* --password */
};

/* Appends the argument, with a mask for each secret. `announced` is what the argument before said
 * of this one, and is set for the next; it starts as SECRECY_NONE. A second pass changes nothing.
 */
void secrets_hide(const char *argument, enum secrecy *announced, struct buffer *out);
