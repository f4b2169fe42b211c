#include "util/secret_names.h"

#include <string.h>
#include <strings.h>

#include "util/common.h"

#define MIN_TOKEN_BYTES 20

/* Lists of words, with spaces. */
#define CERTAIN_PARTS "password passwd passwort passphrase passcode secret credential apikey bearer"
#define LIKELY_WORDS                                                                               \
    "authorization cookie cred creds jwt otp pat pw psk sas sig signature totp webhook"
#define LIKELY_ENDINGS "auth key pass pswd pwd token"
#define PLURAL_ENDINGS "cookies keys tokens"
#define LOGIN_WORDS "login u user username userpwd"
#define HARMLESS_WORDS                                                                             \
    "bandpass bypass compass highpass hotkey lowpass monkey multipass onepass twopass"
/* After one of these, the name is about a secret, and its value is none. */
#define HARMLESS_LAST_WORDS                                                                        \
    "bits count dim dir directory file filename len length limit method mode path size stdin type"
#define HARMLESS_FIRST_WORDS "max min n num"
#define TOKEN_STARTS                                                                               \
    "AIza AKIA ASIA eyJ gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glpat- hf_ sk- sk_live_ xoxb- xoxp-"

struct word {
    const char *start;
    size_t length;
};

enum fit {
    WHOLE,
    ENDING,
    ANYWHERE
};

static bool is_listed(struct word word, const char *list, enum fit fit)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length > word.length || (fit == WHOLE && length < word.length))
            continue;
        for (size_t at = fit == ANYWHERE ? 0 : word.length - length; at + length <= word.length;
             at++)
            if (strncasecmp(word.start + at, list, length) == 0)
                return true;
    }
    return false;
}

/* The application's locale has no say. */
static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* Words are runs of letters. A capital after a small letter begins one too. */
static bool next_word(struct word *word, const char *end)
{
    const char *start = word->start + word->length;
    while (start < end && !is_lower(*start) && !is_upper(*start))
        start++;
    if (start == end)
        return false;
    const char *next = start + 1;
    while (next < end && (is_lower(*next) || (is_upper(*next) && is_upper(next[-1]))))
        next++;
    *word = (struct word){start, (size_t)(next - start)};
    return true;
}

static enum secrecy secrecy_of_word(struct word word)
{
    if (is_listed(word, CERTAIN_PARTS, ANYWHERE))
        return SECRECY_CERTAIN;
    if (is_listed(word, HARMLESS_WORDS, WHOLE))
        return SECRECY_NONE;
    if (is_listed(word, LIKELY_WORDS, WHOLE) || is_listed(word, LIKELY_ENDINGS, ENDING))
        return SECRECY_LIKELY;
    return is_listed(word, PLURAL_ENDINGS, ENDING) ? SECRECY_PLURAL : SECRECY_NONE;
}

enum secrecy secrecy_of(const char *name, size_t length, bool by_last_word)
{
    const char *end = name + length;
    struct word word = {name};
    if (!next_word(&word, end))
        return SECRECY_NONE;
    const bool is_amount = is_listed(word, HARMLESS_FIRST_WORDS, WHOLE);
    enum secrecy most = SECRECY_NONE;
    do {
        const enum secrecy own = secrecy_of_word(word);
        most = by_last_word ? own : MAX(most, own);
    } while (next_word(&word, end));
    if (is_listed(word, HARMLESS_LAST_WORDS, WHOLE))
        return SECRECY_NONE;
    if (!most)
        return is_listed(word, LOGIN_WORDS, WHOLE) ? SECRECY_LOGIN : SECRECY_NONE;
    return is_amount && most == SECRECY_LIKELY ? SECRECY_PLURAL : most;
}

/* What follows the start is random, and so has a capital; a file's name seldom has, and is short.
 */
bool looks_like_token(const char *word, size_t length)
{
    const char *list = TOKEN_STARTS;
    for (size_t start; length >= MIN_TOKEN_BYTES && *list; list += start + (list[start] == ' ')) {
        start = strcspn(list, " ");
        for (size_t i = start; i < length && strncmp(word, list, start) == 0; i++)
            if (is_upper(word[i]))
                return true;
    }
    return false;
}
