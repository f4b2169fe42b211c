#include <string.h>

#include "cli/command.h"
#include "util/common.h"
#include "util/error.h"

static const struct command *const commands[] = {
    &run_command,       &report_command, &view_command, &dump_command,
    &backtrace_command, &whatif_command, &diff_command, &prune_command,
    &export_command,    &merge_command,  &top_command,  &status_command,
};

static void print_help(FILE *out)
{
    fprintf(out, "Usage: mpiprof COMMAND [ARGUMENTS]\n\nProfiles MPI programs.\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->purpose);
    fprintf(out, "\nTo begin: mpirun -n 4 mpiprof run ./app\n"
                 "`mpiprof COMMAND --help` says more about each.\n");
}

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const char *word = arguments[1];
    const struct command *command = command_named(word);
    if (command)
        return command->run(count - 2, arguments + 2);

    if (strcmp(word, "--version") == 0) {
        printf("mpiprof %s\n", PACKAGE_VERSION);
    } else if (strcmp(word, "--help") != 0 && strcmp(word, "-h") != 0 &&
               strcmp(word, "help") != 0) {
        complain("'%s' is not a command; `mpiprof --help` lists them.", word);
        return EXIT_USAGE;
    } else if ((command = command_named(arguments[2]))) {
        print_command_help(command, stdout);
    } else {
        print_help(stdout);
    }
    return finish_output();
}
