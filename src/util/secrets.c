#include "util/secrets.h"

#include <string.h>

#include "util/common.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.-" DIGITS
#define BLANKS " \t\r\n"
#define QUOTES "\"'"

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
