#include "output/csv/dump.h"
#include "cli/stored.h"
#include "util/typed.h"

static struct option verbatim_option = {
    "verbatim", NULL,
    "Puts no apostrophe before text that a spreadsheet would take for a formula."};

static void print_tables(void)
{
    SCOPED(buffer) names = {0};
    for (size_t i = 0; dump_table_name(i); i++)
        buffer_format(&names, "%s %s", i ? "," : "TABLE is one of", dump_table_name(i));
    buffer_format(&names, ".");
    help_paragraph(buffer_text(&names));
}

static int dump(char **operands)
{
    const char *table =
        dump_table_name(choose("TABLE", typed_unwrap(operands[1]), dump_table_name));
    const bool is_part = ranks_option.uses || from_option.uses || to_option.uses;
    const unsigned needs = (is_part ? OPEN_SELECTED : 0) |
                           (strcmp(table, "efficiency") == 0 ? OPEN_WITH_SERIALISATION : 0);
    struct stored stored;
    if (stored_open(&stored, operands[0], needs) && run_is_pruned(&stored.run) &&
        !dump_fits_a_copy(table))
        error_set(&stored.error, "%s is a pruned copy, and the table `%s` needs the whole run",
                  stored.run.folder.text, table);
    if (!error_is_set(&stored.error))
        dump_run(&stored.selection, table, (struct csv){stdout, verbatim_option.uses != 0},
                 &stored.error);
    return stored_close(&stored);
}

const struct command dump_command = {
    "dump",
    "RUN TABLE " SELECTION_USAGE " [--verbatim]",
    "Prints one table of a run as CSV",
    dump,
    "The first line names the columns. The table `columns` gives their types, and says which "
    "tables can be cut to some ranks or a time.",
    {"mpiprof dump app.mpiprof messages > messages.csv",
     "mpiprof dump app.mpiprof functions | head",
     "mpiprof dump app.mpiprof events --ranks 0 --to 200ms > start.csv"},
    {"RUN", "TABLE"},
    {SELECTION_OPTIONS, &verbatim_option},
    .print_lists = print_tables,
};
