#include "output/common/abbreviation.h"

#include <ctype.h>
#include <string.h>

#include "util/buffer.h"

struct writer {
    struct buffer out;
    size_t name_start, scope_start; /* In `out`: of the qualified name, and of its last part. */
};

static size_t length_of(const char *start, const char *text)
{
    return strncmp(text, start, strlen(start)) == 0 ? strlen(start) : 0;
}

/* The brackets of an operator's name open nothing. */
static size_t operator_length(const char *text)
{
    const size_t word = length_of("operator", text);
    const size_t call = word ? length_of("()", text + word) : 0;
    const size_t signs = word && !call ? strspn(text + word, "<>=+-*/%&|^!~[],") : call;
    return signs ? word + signs : 0;
}

/* Up to and with the bracket that closes the first. Zero if none does. */
static size_t bracketed_length(const char *text, char close)
{
    int depth = 0;
    for (size_t i = 0; text[i]; i += operator_length(text + i) ? operator_length(text + i) : 1) {
        depth += (text[i] == *text) - (text[i] == close);
        if (!depth)
            return i + 1;
    }
    return 0;
}

/* How much to leave out here. A bracket after a space is prose, or a file and line. */
static size_t dropped_length(const char *text, bool in_name, enum abbreviation step)
{
    const size_t anonymous = length_of("(anonymous namespace)::", text);
    if (anonymous)
        return anonymous;
    if (in_name && *text == '(') {
        const size_t length = bracketed_length(text, ')');
        return length ? length + length_of(" const", text + length) : 0;
    }
    if (step < WITHOUT_TEMPLATES)
        return 0;
    if (in_name && *text == '<')
        return bracketed_length(text, '>');
    return in_name ? 0 : length_of("void ", text); /* A template's name has its return type. */
}

static void end_scope(struct writer *writer, enum abbreviation step)
{
    struct buffer *out = &writer->out;
    buffer_put(out, "::", 2);
    if (step >= WITHOUT_NAMESPACES && !out->failed) {
        const size_t kept = step == WITHOUT_CLASSES ? 0 : out->size - writer->scope_start;
        memmove(out->data + writer->name_start, out->data + writer->scope_start, kept);
        out->size = writer->name_start + kept;
    }
    writer->scope_start = out->size;
}

/* Returns how much of the text it took. A lambda is known by the function that it is in. */
static size_t take(struct writer *writer, const char *text, enum abbreviation step)
{
    struct buffer *out = &writer->out;
    size_t length = dropped_length(text, out->size > writer->scope_start, step);
    if (length)
        return length;
    if ((length = length_of("}::operator()", text))) {
        buffer_put(out, "}", 1);
    } else if (!length_of("::{", text) && (length = length_of("::", text))) {
        end_scope(writer, step);
    } else {
        length = operator_length(text) ? operator_length(text) : 1;
        buffer_put(out, text, length);
        if (isspace((unsigned char)*text) || *text == '(')
            writer->name_start = writer->scope_start = out->size;
    }
    return length;
}

const char *abbreviated(const char *text, enum abbreviation step, struct pool *pool)
{
    struct writer writer = {0};
    while (*text)
        text += take(&writer, text, step);
    const char *kept = pool_keep(pool, buffer_text(&writer.out));
    buffer_free(&writer.out);
    return kept;
}
