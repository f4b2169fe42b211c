#include "output/csv/dump.h"
#include "cli/stored.h"
#include "util/typed.h"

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
    struct stored stored;
    if (stored_open(&stored, operands[0], 0) && run_is_pruned(&stored.run) &&
        !dump_fits_a_copy(table))
        error_set(&stored.error, "%s is a pruned copy, and the table `%s` needs the whole run",
                  stored.run.folder.text, table);
    if (!error_is_set(&stored.error))
        dump_run(&stored.selection, table, stdout, &stored.error);
    return stored_close(&stored);
}

const struct command dump_command = {
    "dump",
    "RUN TABLE",
    "Prints one table of a run as CSV",
    dump,
    "The first line names the columns.",
    {"mpiprof dump app.mpiprof messages > messages.csv",
     "mpiprof dump app.mpiprof functions | head"},
    {"RUN", "TABLE"},
    .print_lists = print_tables,
};
