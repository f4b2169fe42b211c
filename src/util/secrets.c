#include "util/secrets.h"

#include <string.h>
#include <strings.h>

#include "util/common.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.-" DIGITS
#define BLANKS " \t\r\n"
#define QUOTES "\"'"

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

/* Whether the value of a name, such as --db-password or HF_TOKEN, is a secret. With `by_last_word`,
 * the other words do not count. */
static enum secrecy secrecy_of(const char *name, size_t length, bool by_last_word)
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

/* Whether it has the form in which some well-known service issues its tokens. What follows the
 * start is random, and so has a capital; a file's name seldom has, and is short. */
static bool looks_like_token(const char *word, size_t length)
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

/* An argument may be a whole script, a URL, a connection string or JSON, so names are looked for
 * all through it. */
struct scan {
    const char *start, *end;
    const char *last_at; /* Of the character @. NULL if there is none. */
    const char *copied;  /* All before this is in `out`. */
    enum secrecy announced;
    struct buffer *out;
};

static bool is_one_of(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

/* This and the other `hide` functions return where the scan goes on. */
static const char *hide(struct scan *scan, const char *from, const char *to)
{
    if (from < to) {
        buffer_put(scan->out, scan->copied, (size_t)(from - scan->copied));
        buffer_put(scan->out, SECRET_MASK, strlen(SECRET_MASK));
        scan->copied = to;
    }
    return to;
}

static const char *hide_value(struct scan *scan, enum secrecy secrecy, const char *from,
                              const char *to)
{
    const size_t length = (size_t)(to - from);
    const char *colon = from + strspn(from, NAME_LETTERS "@\\+");
    if (secrecy == SECRECY_LOGIN)
        return colon < to && *colon == ':' && !text_starts_with(colon, "://")
                   ? hide(scan, colon + 1, to)
                   : from;
    const bool is_count = secrecy == SECRECY_PLURAL && strspn(from, DIGITS) >= length;
    return is_count ? to : hide(scan, from, to);
}

/* The quote that closes a value. NULL if it is in doubt, as with 'it''s'. */
static const char *closing_quote(const char *opening)
{
    const char *next = opening + 1;
    while (*next && *next != *opening)
        next += *next == '\\' && next[1] ? 2 : 1;
    return *next && (!next[1] || is_one_of(next[1], BLANKS ",;)]}")) ? next : NULL;
}

/* Only quotes and a URL's query say where a value ends, since a secret may hold any character. */
static const char *hide_after_name(struct scan *scan, enum secrecy secrecy, const char *name,
                                   const char *value)
{
    const char *closing = is_one_of(*value, QUOTES) ? closing_quote(value) : NULL;
    if (name > scan->start && closing)
        return hide_value(scan, secrecy, value + 1, closing);
    const bool in_query = name > scan->start && is_one_of(name[-1], "?&");
    return hide_value(scan, secrecy, value, in_query ? value + strcspn(value, "&") : scan->end);
}

/* Without `=` or `:`, a value follows only an option, or a word that leaves little doubt. */
static enum secrecy secrecy_of_bare(const struct scan *scan, const char *name, size_t length)
{
    if (*name == '-')
        return secrecy_of(name, length, false);
    const enum secrecy secrecy = secrecy_of(name, length, true);
    const bool stands_alone = name - scan->start == (*scan->start == '+') && !name[length];
    if (secrecy == SECRECY_CERTAIN)
        return stands_alone || (name[length] && (name == scan->start || name[-1] != '/'))
                   ? secrecy
                   : SECRECY_NONE;
    return stands_alone && secrecy == SECRECY_LIKELY && !memchr(name, '.', length) ? secrecy
                                                                                   : SECRECY_NONE;
}

/* NULL if the name announces no secret. */
static const char *hide_named(struct scan *scan, const char *name, size_t length)
{
    const char *closed = name + length + strspn(name + length, QUOTES "\\]");
    const char *sign = closed + strspn(closed, BLANKS);
    const bool has_sign = is_one_of(*sign, "=:>") && !text_starts_with(sign, "://");
    const bool in_list = *sign == ',' && *name == '-';
    if (!has_sign && !in_list && sign == closed && *sign)
        return NULL;
    const enum secrecy secrecy =
        has_sign ? secrecy_of(name, length, false) : secrecy_of_bare(scan, name, length);
    if (!secrecy)
        return NULL;
    const char *value = has_sign || in_list ? sign + 1 + strspn(sign + 1, BLANKS) : sign;
    if (!*value)
        scan->announced = has_sign ? MIN(secrecy, SECRECY_LIKELY) : secrecy;
    const char *next = hide_after_name(scan, secrecy, name, value);
    return next == value ? NULL : next;
}

/* The `@` may instead lie within a later secret, as in host:80/?password=a@b. */
static const char *hide_up_to_host(struct scan *scan, const char *from, const char *at)
{
    const bool is_sure = from + strcspn(from, "=" BLANKS QUOTES) > at;
    return hide(scan, from, is_sure ? at : scan->end);
}

/* A token may stand for the user's name, so that goes too. People leave `/` and `@` in passwords
 * unescaped, so after a colon the last `@` counts. */
static const char *hide_in_url(struct scan *scan, const char *authority)
{
    const size_t length = strcspn(authority, "/" BLANKS);
    const char *at =
        memchr(authority, ':', length) ? scan->last_at : memrchr(authority, '@', length);
    return at && at > authority ? hide_up_to_host(scan, authority, at) : authority;
}

/* As in user:password@host. NULL if that is not what follows the colon. */
static const char *hide_in_login(struct scan *scan, const char *colon)
{
    if (*colon != ':' || !scan->last_at || scan->last_at < colon)
        return NULL;
    const char *password = colon + 1;
    const char *at = memrchr(password, '@', strcspn(password, BLANKS));
    const bool has_url = at && memmem(colon, (size_t)(at - colon), "://", strlen("://"));
    return at && !has_url ? hide_up_to_host(scan, password, at) : NULL;
}

static const char *hide_next(struct scan *scan, const char *next)
{
    if (text_starts_with(next, "://"))
        return hide_in_url(scan, next + strlen("://"));
    const size_t length = strspn(next, NAME_LETTERS);
    if (!length)
        return next + 1;
    if (text_starts_with(next, "-----BEGIN "))
        return hide(scan, next, scan->end);
    if (looks_like_token(next, length))
        return hide(scan, next, next + length);
    const char *after = hide_named(scan, next, length);
    if (!after)
        after = hide_in_login(scan, next + length);
    return after ? after : next + length;
}

/* A password may begin with a dash, but after a name that may be a mere switch, another option is
 * more likely. */
static bool is_value(const char *argument, enum secrecy announced)
{
    return announced == SECRECY_CERTAIN || (announced && !text_starts_with(argument, "--"));
}

/* What is taken for a value may still be the name of the next, as in --auth -password x. */
void secrets_hide(const char *argument, enum secrecy *announced, struct buffer *out)
{
    struct scan scan = {argument, strchr(argument, '\0'), strrchr(argument, '@'), argument,
                        .out = out};
    const char *next = argument;
    if (strcmp(argument, "=") == 0 || strcmp(argument, ":") == 0)
        scan.announced = *announced;
    else if (is_value(argument, *announced))
        next = hide_value(&scan, *announced, argument, scan.end);
    if (next != argument && *argument == '-' && !argument[strspn(argument, NAME_LETTERS)])
        scan.announced = secrecy_of(argument, strlen(argument), false);
    while (*next)
        next = hide_next(&scan, next);
    buffer_put(out, scan.copied, (size_t)(scan.end - scan.copied));
    *announced = scan.announced;
}
