#include "analysis/symbols/fortran_lines.h"

#include <dwarf.h>
#include <string.h>
#include <strings.h>

#include "analysis/symbols/debug_units.h"
#include "analysis/symbols/fortran_source.h"
#include "util/common.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/text.h"

struct row {
    uint64_t address, line;
};

/* A source file, as one unit has compiled it. */
struct source_file {
    uint64_t key;
    struct array rows;       /* struct row, by address */
    struct array with_code;  /* Their lines, rising. */
    struct array statements; /* Empty if the source cannot be read, or has changed. */
    bool uses_modules;       /* Without them, next to no callee has an interface. */
};

void fortran_lines_free(struct fortran_lines *lines)
{
    TABLE_EACH (struct source_file, file, &lines->files) {
        array_free(&file->rows);
        array_free(&file->with_code);
        array_free(&file->statements);
    }
    table_free(&lines->files);
    pool_free(&lines->pool);
}

/* After link-time optimisation, the language is that of the unit in which the function was written.
 * Without the unit's description, the file's name must do. */
bool fortran_lines_apply(Dwarf_Die *scope, const char *file)
{
    Dwarf_Attribute name;
    Dwarf_Die unit;
    const char *ending = file ? strrchr(file, '.') : NULL;
    if (!scope || !dwarf_attr_integrate(scope, DW_AT_name, &name) ||
        !dwarf_cu_die(name.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        return ending && strncasecmp(ending, ".f", strlen(".f")) == 0;
    const char *producer = entry_text(&unit, DW_AT_producer);
    return file && producer && text_starts_with(producer, "GNU Fortran");
}

static void read_rows(struct source_file *file, Dwarf_Die *unit, const char *path)
{
    Dwarf_Lines *rows;
    size_t count = 0;
    dwarf_getsrclines(unit, &rows, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        const char *source = dwarf_linesrc(row, NULL, NULL);
        Dwarf_Addr address;
        int line;
        if (source && strcmp(path_base(source), path_base(path)) == 0 &&
            dwarf_lineno(row, &line) == 0 && dwarf_lineaddr(row, &address) == 0) {
            array_push(&file->rows, &(struct row){address, (uint64_t)line});
            array_push(&file->with_code, &(uint64_t){(uint64_t)line});
        }
    }
    array_sort(&file->with_code, by_first_word);
}

static const struct statement *statement_at(const struct source_file *file, uint64_t line)
{
    const size_t count = array_count_up_to(&file->statements, line);
    const struct statement *statement = count ? array_at(&file->statements, count - 1) : NULL;
    return statement && line <= statement->last_line ? statement : NULL;
}

static const struct statement *statement_after(const struct source_file *file,
                                               const struct statement *statement)
{
    return statement == array_last(&file->statements) ? statement : statement + 1;
}

struct survey {
    struct source_file *file;
    const Dwarf_Die *unit;
    const char *path;
    bool has_changed;
};

/* The main program needs no first statement, and the compiler's own procedures have none. */
static void survey_entry(void *context, Dwarf_Die *entry)
{
    struct survey *survey = context;
    const int tag = dwarf_tag(entry);
    survey->file->uses_modules |=
        tag == DW_TAG_module || tag == DW_TAG_imported_module || tag == DW_TAG_imported_declaration;
    const char *name = tag == DW_TAG_subprogram ? entry_text(entry, DW_AT_name) : NULL;
    Dwarf_Die unit = *survey->unit;
    const char *path = name ? entry_file(entry, DW_AT_decl_file, &unit) : NULL;
    if (!path || strcmp(path_base(path), path_base(survey->path)) != 0 || *name == '_' ||
        strchr(name, '.') || strcmp(name, "main") == 0 || dwarf_hasattr(entry, DW_AT_declaration) ||
        strcmp(name, "MAIN__") == 0)
        return;
    const struct statement *header =
        statement_at(survey->file, entry_number(entry, DW_AT_decl_line));
    survey->has_changed |= !header || header->kind != STATEMENT_HEADER;
}

/* A source that has gained or lost a line since the build has its procedures elsewhere, or has no
 * statement where some code came from. */
static void survey_file(struct source_file *file, Dwarf_Die *unit, const char *path)
{
    struct survey survey = {file, unit, path};
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    entry_visit_all(split.addr ? &split : unit, survey_entry, &survey);
    file->uses_modules |= dwarf_tag(unit) != DW_TAG_compile_unit && !split.addr;
    ARRAY_EACH (const uint64_t, line, &file->with_code)
        survey.has_changed |= *line && !statement_at(file, *line);
    if (survey.has_changed)
        array_free(&file->statements);
}

static const struct source_file *file_of(struct fortran_lines *lines, Dwarf_Die *unit,
                                         const char *path)
{
    if (!lines->files.key_words)
        lines->files = TABLE_OF(struct source_file, 1);
    const uint64_t key = hash_text(dwarf_dieoffset(unit), path);
    struct source_file *file = table_get(&lines->files, &key);
    if (!file || file->rows.item_size)
        return file;
    *file = (struct source_file){key, ARRAY_OF(struct row), ARRAY_OF(uint64_t),
                                 ARRAY_OF(struct statement)};
    read_rows(file, unit, path);
    fortran_source_read(path, &file->statements, &lines->pool);
    survey_file(file, unit, path);
    return file;
}

static bool has_code(const struct source_file *file, const struct statement *statement)
{
    return array_count_up_to(&file->with_code, statement->last_line) >
           array_count_up_to(&file->with_code, statement->first_line - 1);
}

static bool is_boundary(const struct statement *statement)
{
    return statement->kind == STATEMENT_BRANCH || statement->kind == STATEMENT_CLOSE ||
           statement->kind == STATEMENT_END || statement->kind == STATEMENT_DIRECTIVE ||
           statement->label;
}

/* Whether the statement is the last of a branch of the construct, or lies within that last one. */
static bool ends_branch(const struct source_file *file, size_t construct,
                        const struct statement *statement)
{
    while (statement->construct != construct && statement->construct != NO_CONSTRUCT)
        statement = array_at(&file->statements, statement->construct);
    if (statement->construct != construct)
        return false;
    const struct statement *last = array_last(&file->statements);
    const struct statement *next = statement_after(file, statement);
    while (next < last && next->construct != construct)
        next++;
    return is_boundary(statement) || is_boundary(next);
}

/* Whether a call in the construct may have got the line of `given`. An `if` and a `do` always have
 * a line to lend. The others may pass on that of the construct around them. */
static bool may_lend(const struct source_file *file, size_t construct,
                     const struct statement *given)
{
    const struct statement *first = file->statements.items;
    if (given->kind == STATEMENT_DIRECTIVE ||
        statement_after(file, given)->kind == STATEMENT_DIRECTIVE)
        return true;
    for (; construct != NO_CONSTRUCT; construct = first[construct].construct) {
        if (given == &first[construct] || ends_branch(file, construct, given))
            return true;
        if (first[construct].kind != STATEMENT_OTHER_CONSTRUCT)
            return false;
    }
    return given->kind == STATEMENT_HEADER || given == first ||
           ends_branch(file, NO_CONSTRUCT, given);
}

/* Only the lines at which something begins or ends are lent. */
static bool is_lender(const struct source_file *file, const struct statement *given)
{
    return given->kind > STATEMENT_CALL || given == file->statements.items || is_boundary(given) ||
           is_boundary(statement_after(file, given));
}

/* The other calls of the procedure that may have got the line of `given`. One that has code may
 * have it only because it lends its own line, and may then borrow that of a construct's opening. */
static struct array find_borrowers(const struct source_file *file, const struct statement *given,
                                   const struct statement *inside)
{
    struct array borrowers = ARRAY_OF(struct statement);
    const struct statement *first = file->statements.items;
    const struct statement *statement = inside;
    while (statement > first && statement[-1].kind != STATEMENT_END)
        statement--;
    for (; statement < first + file->statements.count && statement->kind != STATEMENT_END;
         statement++) {
        const bool may_lack_line =
            !has_code(file, statement) ||
            (given->kind != STATEMENT_CALL &&
             (statement->label || is_boundary(statement_after(file, statement))));
        if (statement->kind == STATEMENT_CALL && statement != given && may_lack_line &&
            may_lend(file, statement->construct, given))
            array_push(&borrowers, statement);
    }
    return borrowers;
}

static bool is_straight(const struct source_file *file, uint64_t after_line, uint64_t before_line)
{
    ARRAY_EACH (const struct statement, statement, &file->statements)
        if (statement->first_line > after_line && statement->last_line < before_line &&
            (statement->kind > STATEMENT_CALL || statement->label))
            return false;
    return true;
}

/* The code around an address that has the lent line, and the lines on either side of that. */
struct surroundings {
    uint64_t start, end;
    uint64_t line_before, line_after;
};

static struct surroundings surroundings_of(const struct source_file *file, uint64_t address,
                                           uint64_t lent_line)
{
    struct surroundings around = {0};
    ARRAY_EACH (const struct row, row, &file->rows) {
        if (row->line == lent_line) {
            around.start = around.start ? around.start : row->address;
        } else if (row->address <= address) {
            around = (struct surroundings){.line_before = row->line};
        } else {
            around.end = row->address;
            around.line_after = row->line;
            break;
        }
    }
    return around;
}

/* Which of the calls of one function in the surroundings lies at the code address, and how many do.
 */
static size_t count_calls(struct machine_code *code, struct fortran_call call,
                          struct surroundings around, size_t *position)
{
    const uint64_t bias = call.code_address - call.address;
    struct transfer own;
    struct transfer other;
    size_t count = 0;
    if (!around.start || around.start > call.address ||
        !machine_code_call(code, call.code_address, &own))
        return 0;
    for (uint64_t at = around.start + bias; at < around.end + bias; at++) {
        if (at == call.code_address)
            *position = count;
        count += machine_code_call(code, at, &other) && strcmp(other.name, own.name) == 0;
    }
    return count;
}

/* Those that lie between the lines on either side are matched with the calls in the code, in order.
 * That is sure if no branch parts them from both lines, or a single one from one of the lines. */
static const struct statement *choose(const struct source_file *file, struct machine_code *code,
                                      const struct array *candidates, struct fortran_call call,
                                      uint64_t lent_line)
{
    const struct surroundings around = surroundings_of(file, call.address, lent_line);
    const struct statement *first = NULL;
    size_t fitting = 0;
    ARRAY_EACH (const struct statement, candidate, candidates)
        if (around.line_before < candidate->first_line &&
            candidate->last_line < around.line_after && !fitting++)
            first = candidate;
    size_t position = 0;
    if (!first || count_calls(code, call, around, &position) != fitting)
        return NULL;
    const bool follows = is_straight(file, around.line_before, first->first_line);
    const bool precedes = is_straight(file, first->last_line, around.line_after);
    return (fitting == 1 ? follows || precedes : follows && precedes) ? first + position : NULL;
}

static bool is_mpi(const char *callee)
{
    return strncasecmp(callee, "mpi_", strlen("mpi_")) == 0;
}

static uint64_t line_by_source(const struct source_file *file, struct machine_code *code,
                               struct fortran_call call, const struct symbol *symbol)
{
    const char *callee = call.callee;
    const struct statement *given = statement_at(file, symbol->line);
    const struct statement *header = statement_at(file, symbol->function_line);
    if (!given)
        return 0;
    const bool may_call = given->kind != STATEMENT_HEADER && given->kind != STATEMENT_END;
    const bool is_named = may_call && statement_mentions(given, callee);
    /* A procedure of the program's own may be called by a generic name. */
    const bool may_be_unnamed = may_call && !(is_mpi(callee) && file->uses_modules);
    if (!is_lender(file, given))
        return is_named || may_be_unnamed ? symbol->line : 0;
    SCOPED(array) borrowers = find_borrowers(file, given, header ? header : given);
    SCOPED(array) candidates = ARRAY_OF(struct statement);
    ARRAY_EACH (const struct statement, borrower, &borrowers)
        if (statement_mentions(borrower, callee))
            array_push(&candidates, borrower);
    if (!candidates.count && (is_named || (may_be_unnamed && !borrowers.count)))
        return symbol->line;
    if (is_named)
        array_push(&candidates, given);
    array_sort(&candidates, by_first_word);
    const struct statement *found = candidates.count == 1
                                        ? candidates.items
                                        : choose(file, code, &candidates, call, symbol->line);
    return found ? found->last_line : 0;
}

uint64_t fortran_true_line(struct fortran_lines *lines, struct machine_code *code,
                           struct fortran_call call, const struct symbol *symbol)
{
    const struct source_file *file = file_of(lines, call.unit, symbol->file);
    if (file && file->statements.count)
        return line_by_source(file, code, call, symbol);
    if (!file || symbol->line == symbol->function_line)
        return 0;
    if (!*call.callee || !file->uses_modules)
        return symbol->line;
    if (!lines->lacking && is_mpi(call.callee))
        lines->lacking = pool_keep(&lines->pool, symbol->file);
    return 0;
}

/* "__module_MOD_name", "name.1" within a procedure, "name_", and MPI's "name_f08_". */
const char *fortran_name(const char *symbol, struct pool *pool)
{
    const char *module_end = strstr(symbol, "_MOD_");
    const char *name = module_end ? module_end + strlen("_MOD_") : symbol;
    const char *binding = strstr(name, "_f08");
    size_t length = binding ? (size_t)(binding - name) : strcspn(name, ".@");
    length -= !module_end && length && name[length - 1] == '_';
    return pool_format(pool, "%.*s", (int)length, name);
}
