#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/launcher.h"
#include "cli/output.h"
#include "trace/run.h"
#include "util/adapters.h"
#include "util/common.h"
#include "util/program.h"
#include "util/suggestion.h"
#include "util/text.h"

#ifdef HAVE_MPI
#define LIMITS ""
#else
#define LIMITS "; this build reads runs, but cannot record them"
#endif

#ifndef HAVE_OTF2
#define OTF2_DESCRIPTION "no"
#endif

#ifndef HAVE_PAPI
#define PAPI_DESCRIPTION "no"
#endif

#ifdef HAVE_DEMANGLER
#define DEMANGLES "yes"
#else
#define DEMANGLES "no"
#endif

static const struct command *const commands[] = {
    &run_command,    &report_command,    &tree_command,  &source_command,
    &view_command,   &doctor_command,    &diff_command,  &scale_command,
    &whatif_command, &backtrace_command, &top_command,   &status_command,
    &dump_command,   &export_command,    &prune_command, &merge_command,
};

static void print_help(FILE *out)
{
    fprintf(out, "Usage: mpiprof COMMAND [ARGUMENTS]\n\nProfiles MPI programs.\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s  %s\n", commands[i]->name, commands[i]->purpose);
    fprintf(out,
            "\n`mpiprof COMMAND --help` says more about each, and `mpiprof --version` what this\n"
            "build has.\n\nExamples:\n"
            "  mpirun -n 2 mpiprof run --dir app.mpiprof ./app\n"
            "  mpiprof view app.mpiprof\n");
}

static void print_version(void)
{
    SCOPED(adapters) adapters = adapters_read();
    SCOPED(buffer) names = {0};
    adapters_describe(&adapters, &names);
    printf("mpiprof " PACKAGE_VERSION "\n"
           "MPI:                  %s" LIMITS "\n"
           "Export to OTF2:       " OTF2_DESCRIPTION "\n"
           "Counters:             " PAPI_DESCRIPTION "\n"
           "Demangled C++ names:  " DEMANGLES "\n",
           buffer_text(&names));
}

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

/* Where the command was left out, the whole line as it should have been. Else empty. */
static void complete_line(char **words, struct buffer *line)
{
    struct run run;
    struct path program;
    if (is_launcher(words[0])) {
        line_with_command(words, "mpiprof run", line);
        return;
    }
    if (run_open(&run, words[0], &(struct error){0}) == 0)
        buffer_format(line, "mpiprof report");
    else if (strchr(words[0], '/') && program_find(words[0], &program))
        buffer_format(line, "mpiprof run");
    for (; line->size && *words; words++) {
        buffer_format(line, " ");
        text_as_shell_word(*words, line);
    }
}

static int refuse_command(char **words)
{
    struct suggestion suggestion = {words[0]};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        suggestion_consider(&suggestion, commands[i]->name);
    suggestion_consider(&suggestion, "--help");
    suggestion_consider(&suggestion, "--version");
    SCOPED(buffer) line = {0};
    complete_line(words, &line);
    if (line.size)
        complain("'%s' is not a command. Did you mean this?\n  %s", words[0], buffer_text(&line));
    else if (suggestion.best)
        complain("'%s' is not a command. Did you mean %s?", words[0], suggestion.best);
    else
        complain("'%s' is not a command; `mpiprof --help` lists them.", words[0]);
    return EXIT_USAGE;
}

static bool means_help(const char *word)
{
    return asks_for_help(word) || strcmp(word, "help") == 0;
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    char **words = arguments + 1;
    const struct command *command = command_named(words[0]);
    if (command)
        return command_run(command, words + 1);

    if (strcmp(words[0], "--version") == 0) {
        print_version();
    } else if (!means_help(words[0])) {
        return refuse_command(words);
    } else if (!words[1] || means_help(words[1])) {
        print_help(stdout);
    } else {
        command = command_named(words[1]);
        return command ? command_run(command, (char *[]){"--help", NULL})
                       : refuse_command(words + 1);
    }
    return finish_output();
}
