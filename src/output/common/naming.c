#include "output/common/naming.h"

#include <stdlib.h>
#include <strings.h>

#include "analysis/engine/row_order.h"
#include "analysis/model/stand_ins.h"
#include "analysis/symbols/user_code.h"
#include "output/common/abbreviation.h"
#include "output/common/grid.h"
#include "util/suggestion.h"
#include "util/text.h"
#include "util/typed.h"

#define MAX_LISTED 4

struct candidate {
    enum name_kind kind;
    struct code_place code;
};

/* One way to read what was typed. */
struct wish {
    unsigned kinds;
    const char *name;
    const char *file; /* NULL for any. */
    int64_t line;
};

/* The closest first. Those from FIT_SHORTENED on are one for each step of abbreviation. */
enum fit {
    FIT_EXACT,
    FIT_AS_SHOWN,
    FIT_SHORTENED,
    FIT_CUT = FIT_SHORTENED + WITHOUT_CLASSES + 1,
    FIT_BUT_FOR_CASE,
    FIT_NONE
};

static void offer(struct array *all, unsigned kinds, enum name_kind kind, struct code_place code)
{
    if (kinds & kind && code.function)
        array_push(all, &(struct candidate){kind, code});
}

static void gather_candidates(const struct merged *merged, unsigned kinds, struct array *all)
{
    const struct run_summary *summary = merged->summary;
    LIST_EACH (row, summary->regions)
        offer(all, kinds, NAME_OF_REGION, (struct code_place){row->name});
    LIST_EACH (row, summary->functions)
        offer(all, kinds, NAME_OF_FUNCTION, row->code);
    LIST_EACH (row, summary->calls)
        offer(all, kinds, NAME_OF_CALL, (struct code_place){row->name});
    LIST_EACH (row, summary->libraries)
        offer(all, kinds, NAME_OF_LIBRARY, (struct code_place){row->name});
    if (!(kinds & NAME_OF_CALLER)) {
        offer(all, kinds, NAME_OF_FUNCTION, (struct code_place){NAME_ON_CPU});
        return;
    }
    offer(all, kinds, NAME_OF_CALL, (struct code_place){"MPI_Finalize"});
    TABLE_EACH (const struct symbol, symbol, &merged->symbols.known)
        offer(all, kinds, NAME_OF_FUNCTION,
              (struct code_place){symbol->function, symbol->function_file,
                                  (int64_t)symbol->function_line});
    LIST_EACH (row, summary->sites)
        if (row->module && strcmp(row->module, "python") == 0)
            offer(all, kinds, NAME_OF_FUNCTION,
                  (struct code_place){row->site.code.function, row->site.code.file});
}

/* As a terminal shows it, and without what typing loses. */
static const char *as_shown(const char *text, struct pool *pool)
{
    SCOPED(buffer) valid = {0};
    SCOPED(buffer) line = {0};
    text_as_utf8(text, &valid);
    text_as_line(buffer_text(&valid), &line);
    buffer_put(&line, "", 1);
    return line.failed ? "" : pool_keep(pool, typed_unwrap((char *)line.data));
}

static const char *unwrapped(const char *text, size_t length, struct pool *pool)
{
    SCOPED(buffer) copy = {0};
    buffer_put(&copy, text, length);
    buffer_put(&copy, "", 1);
    return copy.failed ? "" : pool_keep(pool, typed_unwrap((char *)copy.data));
}

static bool fits_cut(const char *name, const char *typed)
{
    const char *cut = strstr(typed, GRID_ELLIPSIS);
    if (!cut || strlen(typed) == strlen(GRID_ELLIPSIS))
        return false;
    const size_t head = (size_t)(cut - typed);
    const char *tail = cut + strlen(GRID_ELLIPSIS);
    return strlen(name) >= head + strlen(tail) && strncmp(name, typed, head) == 0 &&
           strcmp(name + strlen(name) - strlen(tail), tail) == 0;
}

static bool is_in_file(const struct code_place *code, const char *typed, struct pool *pool)
{
    const char *file = as_shown(or_empty(code->file), pool);
    const size_t before = strlen(file) - MIN(strlen(typed), strlen(file));
    return strcmp(file + before, typed) == 0 && (!before || file[before - 1] == '/');
}

static const char *label_of(const char *name, const struct code_place *code, struct pool *pool)
{
    return code->file && code->line > 0
               ? pool_format(pool, "%s (%s:%jd)", name, path_base(code->file), code->line)
               : name;
}

static enum fit fit_of(const struct candidate *candidate, const struct wish *wish)
{
    SCOPED(pool) pool = {0};
    const struct code_place *code = &candidate->code;
    if (!(candidate->kind & wish->kinds) || (wish->file && !is_in_file(code, wish->file, &pool)))
        return FIT_NONE;
    if (strcmp(code->function, wish->name) == 0)
        return FIT_EXACT;
    const char *shown = as_shown(code->function, &pool);
    if (strcmp(shown, wish->name) == 0)
        return FIT_AS_SHOWN;
    if (candidate->kind == NAME_OF_CALL && text_starts_with(shown, "MPI_") &&
        strcasecmp(shown + strlen("MPI_"), wish->name) == 0)
        return FIT_BUT_FOR_CASE;
    enum fit fit = fits_cut(shown, wish->name)          ? FIT_CUT
                   : strcasecmp(shown, wish->name) == 0 ? FIT_BUT_FOR_CASE
                                                        : FIT_NONE;
    for (enum abbreviation step = WITHOUT_PARAMETERS; step <= WITHOUT_CLASSES; step++) {
        const char *shorter = abbreviated(shown, step, &pool);
        if (strcmp(shorter, wish->name) == 0)
            return (enum fit)(FIT_SHORTENED + step);
        if (fits_cut(shorter, wish->name) || fits_cut(label_of(shorter, code, &pool), wish->name))
            fit = FIT_CUT;
    }
    return fit;
}

/* A line may be that of a call within the function, so the last one to begin before it is meant. */
static uint64_t distance_of(const struct candidate *candidate, const struct wish *wish)
{
    return wish->line > 0 ? (uint64_t)(wish->line - candidate->code.line) : 0;
}

static void keep_best(const struct array *all, const struct wish *wish, struct array *best)
{
    uint64_t least[3] = {FIT_NONE};
    ARRAY_EACH (const struct candidate, candidate, all) {
        const uint64_t order[] = {fit_of(candidate, wish), candidate->kind,
                                  distance_of(candidate, wish)};
        const int comparison = compare_words(order, least, COUNT_OF(order));
        if (comparison < 0) {
            memcpy(least, order, sizeof order);
            best->count = 0;
        }
        if (comparison <= 0)
            array_push(best, candidate);
    }
}

/* From "name (file.c:12)". The parameters of a C++ function follow its name without a space. */
static struct wish with_place(struct wish wish, struct pool *pool)
{
    const size_t length = strlen(wish.name);
    const char *open = NULL;
    for (const char *next = wish.name; (next = strstr(next, " (")); next++)
        open = next;
    if (!open || wish.name[length - 1] != ')')
        return wish;
    const char *file = open + strlen(" (");
    const char *end = wish.name + length - 1;
    const char *colon = strrchr(file, ':');
    if (colon && colon + 1 + strspn(colon + 1, "0123456789") == end) {
        wish.line = strtoll(colon + 1, NULL, 10);
        end = colon;
    }
    wish.file = unwrapped(file, (size_t)(end - file), pool);
    wish.name = unwrapped(wish.name, (size_t)(open - wish.name), pool);
    return wish;
}

/* From "region solve", as the answers put it. */
static struct wish with_kind(struct wish wish, struct pool *pool)
{
    const char *region = typed_after(wish.name, "region");
    const char *library = typed_after(wish.name, "library");
    const char *name = region ? region : library ? library : typed_after(wish.name, "function");
    if (name) {
        wish.kinds &= region ? NAME_OF_REGION : library ? NAME_OF_LIBRARY : NAME_OF_FUNCTION;
        wish.name = unwrapped(name, strlen(name), pool);
    }
    return wish;
}

/* A spreadsheet shows the apostrophe that keeps it from taking a name for a formula. */
static struct wish without_guard(struct wish wish)
{
    wish.name += *wish.name == '\'';
    return wish;
}

/* From the name or the path of its file, or from "fftw3" for libfftw3. */
static struct wish as_library(struct wish wish, const char *prefix, struct pool *pool)
{
    wish.kinds &= NAME_OF_LIBRARY;
    wish.name = pool_format(pool, "%s%s", prefix, library_name(wish.name, pool));
    return wish;
}

static bool is_same(const struct candidate *a, const struct candidate *b)
{
    return strcmp(a->code.function, b->code.function) == 0 &&
           strcmp(or_empty(a->code.file), or_empty(b->code.file)) == 0;
}

static int list_choices(const struct array *best, const char *typed, struct error *error)
{
    SCOPED(buffer) text = {0};
    SCOPED(pool) pool = {0};
    const struct candidate *listed[MAX_LISTED];
    size_t count = 0;
    ARRAY_EACH (const struct candidate, each, best) {
        size_t i = 0;
        while (i < count && !is_same(each, listed[i]))
            i++;
        if (i < count)
            continue;
        if (count == MAX_LISTED) {
            buffer_format(&text, " and more");
            break;
        }
        listed[count++] = each;
        buffer_format(&text, "%s'%s'", count > 1 ? ", " : "",
                      as_shown(label_of(each->code.function, &each->code, &pool), &pool));
    }
    return error_set(error, "'%s' could be any of %s", typed, buffer_text(&text));
}

static int settle(struct merged *merged, const struct array *all, const struct array *best,
                  const struct wish *wish, struct meaning *meaning, struct error *error)
{
    struct pool *pool = &merged->arena.texts;
    const struct candidate *first = best->items;
    const char *plain = abbreviated(first->code.function, WITHOUT_PARAMETERS, pool);
    *meaning = (struct meaning){first->kind, first->code.function};
    ARRAY_EACH (const struct candidate, other, best) {
        const char *name = other->code.function;
        if (strcmp(name, first->code.function) == 0)
            continue;
        if (first->kind != NAME_OF_FUNCTION || !text_starts_with(name, plain) ||
            name[strlen(plain)] != '(' || !text_starts_with(first->code.function, plain))
            return list_choices(best, wish->name, error);
        meaning->name = plain;
    }
    ARRAY_EACH (const struct candidate, other, all)
        if (wish->file && other->kind == NAME_OF_FUNCTION && !is_same(other, first) &&
            strcmp(other->code.function, first->code.function) == 0)
            meaning->file = first->code.file;
    return 0;
}

int naming_find(struct merged *merged, unsigned kinds, const char *typed, struct meaning *meaning,
                struct error *error)
{
    SCOPED(pool) pool = {0};
    SCOPED(array) all = ARRAY_OF(struct candidate);
    SCOPED(array) best = ARRAY_OF(struct candidate);
    gather_candidates(merged, kinds, &all);
    const struct wish plain = {kinds, unwrapped(typed, strlen(typed), &pool)};
    const struct wish wishes[] = {{kinds, typed},
                                  plain,
                                  with_place(plain, &pool),
                                  with_place(with_kind(plain, &pool), &pool),
                                  without_guard(plain),
                                  as_library(plain, "", &pool),
                                  as_library(plain, "lib", &pool)};
    for (size_t i = 0; i < COUNT_OF(wishes); i++) {
        keep_best(&all, &wishes[i], &best);
        if (best.count)
            return settle(merged, &all, &best, &wishes[i], meaning, error);
    }
    struct suggestion suggestion = {wishes[3].name};
    ARRAY_EACH (const struct candidate, candidate, &all)
        suggestion_consider(&suggestion, abbreviated(candidate->code.function, WITHOUT_NAMESPACES,
                                                     &merged->arena.texts));
    *meaning = (struct meaning){.name = pool_keep(&merged->arena.texts, plain.name),
                                .closest = suggestion.best};
    return 0;
}

void naming_suggest(struct error *error, const char *closest)
{
    struct error longer = {0};
    if (!closest)
        return;
    error_set(&longer, "%s. The closest name is '%s'", error->text, closest);
    *error = longer;
}
