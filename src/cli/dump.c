#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/csv/dump.h"
#include "query/prune.h"

static void print_tables(void)
{
    struct buffer names = {0};
    for (size_t i = 0; dump_table_name(i); i++)
        buffer_format(&names, "%s %s", i ? "," : "TABLE is one of", dump_table_name(i));
    buffer_format(&names, ".");
    help_paragraph(buffer_text(&names));
    buffer_free(&names);
}

/* A pruned copy has the whole summary, and single rows of the streams. Sums would be wrong. */
static int check_table(const struct run *run, const char *table, struct error *error)
{
    if (!run_is_pruned(run) || dump_is_of_summary(table) || strcmp(table, "events") == 0 ||
        strcmp(table, "messages") == 0 || strcmp(table, "samples") == 0)
        return 0;
    return error_set(error, "%s is a pruned copy, and the table `%s` needs the whole run",
                     run->folder.text, table);
}

static int dump(int count, char **arguments)
{
    struct syntax syntax = {.operands = (const char *[]){"RUN", "TABLE", NULL}};
    parse_arguments(&dump_command, &syntax, count, arguments);
    const char *table =
        dump_table_name(choose(&dump_command, "TABLE", arguments[1], dump_table_name));

    struct run run;
    struct merged merged;
    struct error error = {0};
    int status = EXIT_FAILURE;
    if (open_merged(arguments[0], 0, &run, &merged) == 0 && check_table(&run, table, &error) == 0 &&
        dump_run(&run, &merged, table, stdout, &error) == 0)
        status = finish_output();
    if (error_is_set(&error))
        status = fail(&error);
    merged_free(&merged);
    return status;
}

const struct command dump_command = {
    "dump",
    "RUN TABLE",
    "Prints one table of a run as CSV",
    dump,
    "The first line names the columns.",
    {"mpiprof dump app.mpiprof messages > messages.csv",
     "mpiprof dump app.mpiprof functions | head"},
    print_tables,
};
