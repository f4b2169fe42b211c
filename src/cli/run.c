#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "util/installed.h"
#include "util/settings.h"

#define MOST_SETTINGS 32

static void print_help(FILE *out)
{
    fprintf(out, "Each option sets the variable beside it.\n\n");
    for (const struct setting *setting = setting_table; setting->variable; setting++) {
        fprintf(out, "  --%-14s %-22s %s\n  %-39s %s", setting->option, setting->variable,
                setting->help, "", setting->values);
        fprintf(out, *setting->fallback ? "; default %s\n" : "%s\n", setting->fallback);
    }
    fprintf(out, "\nExample: mpirun -n 4 mpiprof run --dir first-try ./app input.dat\n");
}

/* The loader splits LD_PRELOAD at spaces, so a folder that has one goes on the search path. */
static int preload(struct error *error)
{
    struct path library;
    if (installed_library(&library, error) < 0)
        return -1;
    const char *name = library.text;
    const char *variables[][2] = {{"LD_PRELOAD", name}, {"LD_LIBRARY_PATH", NULL}};
    if (strchr(name, ' ')) {
        variables[0][1] = path_base(name);
        variables[1][1] = name;
        *strrchr(library.text, '/') = '\0';
    }
    for (size_t i = 0; i < 2 && variables[i][1]; i++) {
        const char *old = getenv(variables[i][0]);
        struct buffer value = {0};
        buffer_format(&value, old && *old ? "%s:%s" : "%s", variables[i][1], old);
        setenv(variables[i][0], buffer_text(&value), true);
        buffer_free(&value);
    }
    return 0;
}

/* Last, so that the user's own modules come first. Only a script that imports it will miss it. */
static void offer_python_module(void)
{
    struct path module;
    if (installed_python_module(&module, &(struct error){0}) < 0)
        return;
    *strrchr(module.text, '/') = '\0';
    const char *old = getenv("PYTHONPATH");
    struct buffer value = {0};
    buffer_format(&value, "%s%s%s", old ? old : "", old && *old ? ":" : "", module.text);
    setenv("PYTHONPATH", buffer_text(&value), true);
    buffer_free(&value);
}

static int run(int count, char **arguments)
{
    struct option options[MOST_SETTINGS] = {0};
    struct syntax syntax = {options, 0, (const char *[]){"PROGRAM", NULL}, .takes_rest = true};
    for (; setting_table[syntax.option_count].variable; syntax.option_count++)
        options[syntax.option_count].name = setting_table[syntax.option_count].option;
    parse_arguments(&run_command, &syntax, count, arguments);

    struct error error = {0};
    for (size_t i = 0; i < syntax.option_count; i++) {
        struct settings checked;
        if (!options[i].value)
            continue;
        if (setting_apply(&setting_table[i], options[i].value, &checked, &error) < 0)
            return usage_error(&run_command, "--%s: %s", options[i].name, error.text);
        setenv(setting_table[i].variable, options[i].value, true);
    }
    offer_python_module();
    if (preload(&error) == 0) {
        execvp(arguments[0], arguments);
        bool is_here = errno == ENOENT && access(arguments[0], X_OK) == 0;
        if (is_here && !strchr(arguments[0], '/'))
            error_set(&error, "%s is not on the PATH; write ./%s", arguments[0], arguments[0]);
        error_set_errno(&error, "cannot run %s", arguments[0]);
    }
    complain("%s.", error.text);
    return EXIT_FAILURE;
}

const struct command run_command = {
    "run",
    "[OPTIONS] PROGRAM [ARGUMENTS]",
    "Runs a program with the profiler preloaded",
    print_help,
    run,
};
