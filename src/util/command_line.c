#include "util/command_line.h"

#include <string.h>

#include "util/secrets.h"
#include "util/text.h"

#define MAX_BYTES 4096
#define CUT " ..."

/* Whole words, so that the line can be read back. */
static const char *join(struct cursor arguments, bool is_cut, struct pool *pool)
{
    SCOPED(buffer) line = {0};
    SCOPED(buffer) word = {0};
    enum secrecy announced = SECRECY_NONE;
    for (bool is_program = true; arguments.left; is_program = false) {
        const size_t before = line.size;
        buffer_clear(&word);
        secrets_hide(cursor_text(&arguments), &announced, &word);
        announced = is_program ? SECRECY_NONE : announced;
        buffer_format(&line, "%s", is_program ? "" : " ");
        text_as_shell_word(buffer_text(&word), &line);
        if (line.size + strlen(CUT) >= MAX_BYTES) {
            line.size = before;
            is_cut = true;
            break;
        }
    }
    return pool_format(pool, "%s%s", buffer_text(&line), is_cut ? CUT : "");
}

const char *command_line(struct cursor arguments, struct pool *pool)
{
    return join(arguments, false, pool);
}

/* Undoes text_as_shell_word. An earlier version cut a long line anywhere, and what is left of its
 * last word may no longer show that it is a secret. */
const char *command_line_cleaned(const char *stored, struct pool *pool)
{
    const size_t length = strlen(stored);
    const bool is_marked = length >= strlen(CUT) && strcmp(stored + length - strlen(CUT), CUT) == 0;
    const bool is_cut = is_marked || length >= MAX_BYTES;
    SCOPED(buffer) words = {0};
    size_t whole_bytes = 0;
    bool quoted = false;
    for (const char *next = stored; *next; next++) {
        if (*next == '\'') {
            quoted = !quoted;
        } else if (*next == ' ' && !quoted) {
            buffer_put(&words, "", 1);
            whole_bytes = words.size;
        } else {
            next += *next == '\\' && !quoted && next[1];
            buffer_put(&words, next, 1);
        }
    }
    if (is_cut)
        words.size = whole_bytes;
    else if (length)
        buffer_put(&words, "", 1);
    return words.failed ? "" : join(cursor_over(&words), is_cut, pool);
}
