#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/command.h"
#include "cli/stored.h"
#include "query/prune.h"
#include "report/dump.h"
#include "report/sheet.h"

static void list_tables(struct buffer *out)
{
    for (size_t i = 0; dump_table_name(i); i++)
        buffer_format(out, "%s%s", i ? ", " : "", dump_table_name(i));
}

static void print_help(FILE *out)
{
    struct buffer names = {0};
    struct buffer text = {0};
    list_tables(&names);
    paragraph(&text, "TABLE is one of: %s.", buffer_text(&names));
    fprintf(out, "%s\nExample: mpiprof dump app-1234.mpiprof messages > messages.csv\n",
            buffer_text(&text));
    buffer_free(&names);
    buffer_free(&text);
}

/* A pruned copy has the whole summary, and single rows of the streams. Sums would be wrong. */
static int check_table(const struct run *run, const char *table, struct error *error)
{
    if (!run_is_pruned(run) || summary_list_keys(table) || strcmp(table, "events") == 0 ||
        strcmp(table, "messages") == 0 || strcmp(table, "samples") == 0)
        return 0;
    return error_set(error, "%s is a pruned copy, and the table `%s` needs the whole run",
                     run->folder.text, table);
}

static int dump(int count, char **arguments)
{
    struct syntax syntax = {.operands = (const char *[]){"RUN", "TABLE", NULL}};
    parse_arguments(&dump_command, &syntax, count, arguments);
    const char *table;
    for (size_t i = 0; (table = dump_table_name(i)) && strcasecmp(table, arguments[1]) != 0;)
        i++;
    if (!table) {
        struct buffer names = {0};
        list_tables(&names);
        usage_error(&dump_command, "'%s' is not a table. The tables are: %s", arguments[1],
                    buffer_text(&names));
        buffer_free(&names);
        return EXIT_USAGE;
    }

    struct run run;
    struct merged merged;
    struct error error = {0};
    int status = EXIT_FAILURE;
    if (open_merged(arguments[0], &run, &merged) == 0 && check_table(&run, table, &error) == 0 &&
        dump_run(&run, &merged, table, stdout, &error) == 0)
        status = finish_output();
    if (error_is_set(&error))
        complain("%s.", error.text);
    merged_free(&merged);
    return status;
}

const struct command dump_command = {
    "dump", "RUN TABLE", "Prints one table of a run as CSV", print_help, dump,
};
