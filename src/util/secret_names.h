/* Tells from a name, such as --db-password or HF_TOKEN, whether its value is a secret. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum secrecy {
    SECRECY_NONE,
    SECRECY_LOGIN,   /* A user's name, which a colon and a password may follow. */
    SECRECY_PLURAL,  /* Secrets, or a count of something: --tokens. */
    SECRECY_LIKELY,  /* The word has other meanings: --key. */
    SECRECY_CERTAIN, /* --password */
};

/* With `by_last_word`, the other words do not count. */
enum secrecy secrecy_of(const char *name, size_t length, bool by_last_word);

/* Whether it has the form in which some well-known service issues its tokens. */
bool looks_like_token(const char *word, size_t length);
