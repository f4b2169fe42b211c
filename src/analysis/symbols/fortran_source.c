#include "analysis/symbols/fortran_source.h"

#include <ctype.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"
#include "util/common.h"
#include "util/text.h"

#define FIXED_FORM_MARGIN 6

#define NAME "[a-z][a-z0-9_]*"
#define CONSTRUCT "^(" NAME " *: *)?"

/* The first that fits gives the kind. */
static const struct {
    enum statement_kind kind;
    const char *expression;
} forms[] = {
    {STATEMENT_CALL, "^call +[a-z]"},
    {STATEMENT_END, "^(contains|end *((subroutine|function|program|procedure) *(" NAME ")?)?)$"},
    {STATEMENT_CLOSE, "^end *(if|do|select|block|associate|critical|interface)( +[^=(]+.*)?$"},
    {STATEMENT_IF, CONSTRUCT "if *\\(.*\\) *then$"},
    {STATEMENT_DO, CONSTRUCT "do($| *[0-9]| +[a-z])"},
    {STATEMENT_OTHER_CONSTRUCT, CONSTRUCT "(block$|critical$|(select *(case|type|rank)|associate) "
                                          "*\\(|(abstract +)?interface($| +[a-z]))"},
    {STATEMENT_BRANCH, "^(else *(if *\\(.*then)? *(" NAME ")?$|(case|type +is|class +is) *\\(|"
                       "(case|class) *default)"},
    {STATEMENT_JUMP, "^(if *\\(|go *to|(exit|cycle|return|stop)($| +[^=(]))"},
    {STATEMENT_HEADER, "(^|[ )])(subroutine|function|program|procedure|entry) +[a-z]"},
};

struct reading {
    regex_t patterns[COUNT_OF(forms)];
    bool is_fixed_form, is_continued;
    size_t construct;
    struct statement statement;
    struct buffer text;
    struct array *statements;
    struct pool *pool;
};

static enum statement_kind kind_of(const struct reading *reading, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (regexec(&reading->patterns[i], text, 0, NULL, 0) == 0)
            return forms[i].kind;
    return STATEMENT_PLAIN;
}

static const struct statement *open_construct(const struct reading *reading)
{
    return reading->construct < reading->statements->count
               ? array_at(reading->statements, reading->construct)
               : NULL;
}

/* Places the statement among the constructs. The procedures of an interface block have no code. */
static void nest(struct reading *reading, struct statement *statement)
{
    const struct statement *open = open_construct(reading);
    const enum statement_kind kind = statement->kind;
    statement->construct = reading->construct;
    if (open && statement_mentions(open, "interface") &&
        (kind == STATEMENT_HEADER || kind == STATEMENT_END)) {
        statement->kind = STATEMENT_PLAIN;
    } else if (kind == STATEMENT_END) {
        reading->construct = statement->construct = NO_CONSTRUCT;
    } else if (kind >= STATEMENT_IF && kind <= STATEMENT_OTHER_CONSTRUCT) {
        reading->construct = reading->statements->count;
    } else if (open && open->closing_label) {
        for (; open && statement->label && open->closing_label == statement->label;
             open = open_construct(reading))
            reading->construct = open->construct;
    } else if (open && kind == STATEMENT_CLOSE) {
        reading->construct = open->construct;
    }
}

static void finish_statement(struct reading *reading)
{
    struct statement *statement = &reading->statement;
    if (!statement->first_line)
        return;
    char *text;
    statement->label = strtoull(buffer_text(&reading->text), &text, 10);
    statement->text = pool_keep(reading->pool, text + strspn(text, " "));
    if (statement->kind != STATEMENT_DIRECTIVE)
        statement->kind = kind_of(reading, statement->text);
    if (statement->kind == STATEMENT_DO && strncmp(statement->text, "do", strlen("do")) == 0)
        statement->closing_label = strtoull(statement->text + strlen("do"), NULL, 10);
    nest(reading, statement);
    array_push(reading->statements, statement);
    *statement = (struct statement){0};
    buffer_clear(&reading->text);
}

/* Leaves the line's code in lower case, with blanks for strings, and returns its length. */
static size_t strip(char *line)
{
    size_t length = 0;
    char quote = 0;
    for (size_t i = 0; line[i] && (quote || line[i] != '!'); i++) {
        const char letter = line[i];
        const bool is_quote = quote ? letter == quote : letter == '"' || letter == '\'';
        const bool is_blank =
            isspace((unsigned char)letter) || is_quote || (quote && letter != '&');
        if (is_quote)
            quote = (char)(quote ? 0 : letter);
        line[i] = (char)(is_blank ? ' ' : tolower((unsigned char)letter));
        length = is_blank ? length : i + 1;
    }
    line[length] = '\0';
    return length;
}

static void add_line(struct reading *reading, char *line, uint64_t number)
{
    const bool is_old_comment = reading->is_fixed_form && *line && strchr("cC*", *line);
    if (!reading->is_continued &&
        (is_old_comment ? line[1] == '$' : strncmp(line + strspn(line, " \t"), "!$", 2) == 0)) {
        finish_statement(reading);
        reading->statement = (struct statement){number, number, STATEMENT_DIRECTIVE};
    }
    if (*line == '#' || is_old_comment)
        return;
    if (reading->is_fixed_form && strspn(line, " ") == FIXED_FORM_MARGIN - 1 &&
        !strchr("0\t\r\n", line[FIXED_FORM_MARGIN - 1])) {
        reading->is_continued = true;
        line += FIXED_FORM_MARGIN;
    }
    const size_t length = strip(line);
    if (!length)
        return;
    if (!reading->is_continued)
        finish_statement(reading);
    reading->is_continued = line[length - 1] == '&';
    line[length - reading->is_continued] = '\0';
    const size_t indent = strspn(line, " ");
    buffer_format(&reading->text, "%s", line[indent] == '&' ? line + indent + 1 : line);
    if (!reading->statement.first_line)
        reading->statement.first_line = number;
    reading->statement.last_line = number;
}

void fortran_source_read(const char *path, struct array *statements, struct pool *pool)
{
    const char *ending = strrchr(path, '.');
    struct reading reading = {
        .is_fixed_form = ending && text_choice(ending, WORDS(".f", ".for", ".ftn", ".fpp")) >= 0,
        .construct = NO_CONSTRUCT,
        .statements = statements,
        .pool = pool};
    size_t ready = 0;
    while (ready < COUNT_OF(forms) && regcomp(&reading.patterns[ready], forms[ready].expression,
                                              REG_EXTENDED | REG_NOSUB) == 0)
        ready++;
    FILE *source = ready == COUNT_OF(forms) ? fopen(path, "re") : NULL;
    if (source) {
        char *line = NULL;
        size_t capacity = 0;
        for (uint64_t number = 1; getline(&line, &capacity, source) > 0; number++)
            add_line(&reading, line, number);
        finish_statement(&reading);
        free(line);
        fclose(source);
    }
    while (ready)
        regfree(&reading.patterns[--ready]);
    buffer_free(&reading.text);
}

static bool is_part_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

bool statement_mentions(const struct statement *statement, const char *name)
{
    const char *text = statement->text;
    for (const char *at = text; *name && (at = strcasestr(at, name)); at++)
        if ((at == text || !is_part_of_name(at[-1])) && !is_part_of_name(at[strlen(name)]))
            return true;
    return false;
}
