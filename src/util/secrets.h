/* Takes passwords, tokens and keys out of a program's arguments. In doubt, it takes too much. */
#pragma once

#include "util/buffer.h"
#include "util/secret_names.h"

#define SECRET_MASK "REDACTED"

/* Appends the argument, with a mask for each secret. `announced` is what the argument before said
 * of this one, and is set for the next; it starts as SECRECY_NONE. A second pass changes nothing.
 */
void secrets_hide(const char *argument, enum secrecy *announced, struct buffer *out);
