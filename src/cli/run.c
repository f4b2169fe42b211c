#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/launcher.h"
#include "util/installed.h"
#include "util/launch.h"
#include "util/pool.h"
#include "util/program.h"
#include "util/settings.h"
#include "util/text.h"

/* One for each setting. */
static struct option options[MAX_OPTIONS];
static struct pool helps;

/* Adds to a list between colons. */
static void put_item(const char *variable, const char *item, bool is_first)
{
    const char *old = getenv(variable);
    SCOPED(buffer) value = {0};
    if (old && *old)
        buffer_format(&value, "%s:%s", is_first ? item : old, is_first ? old : item);
    setenv(variable, value.size ? buffer_text(&value) : item, true);
}

/* The loader splits LD_PRELOAD at spaces, so a folder that has one goes on the search path. The
 * library gives AddressSanitizer the same option, but a program's own defaults would hide that. */
static int preload(struct error *error)
{
    struct path library;
    if (installed_library(&library, error) < 0)
        return -1;
    put_item("ASAN_OPTIONS", "verify_asan_link_order=0", true);
    const bool has_space = strchr(library.text, ' ');
    put_item("LD_PRELOAD", has_space ? path_base(library.text) : library.text, true);
    if (has_space)
        put_item("LD_LIBRARY_PATH", path_parent(library.text).text, true);
    return 0;
}

/* So that the library can say why, should the program end with nothing recorded. */
static void leave_init_pipe(void)
{
    int ends[2];
    struct stat status;
    if (pipe(ends) < 0)
        return;
    const int kept = fcntl(ends[0], F_DUPFD, FIRST_OWN_DESCRIPTOR);
    if (fstat(kept, &status) == 0)
        setenv(INIT_PIPE_VARIABLE,
               path_format("%d %d %ju", getpid(), kept, (uintmax_t)status.st_ino).text, true);
    close(ends[0]);
    close(ends[1]);
}

/* Where the library will not be loaded, only this command can speak. */
static void foresee_silence(const char *name, const char *path)
{
    struct settings settings;
    SCOPED(buffer) unsaid = {0};
    settings_read(&settings, &unsaid);
    if (settings.mode == MODE_OFF || !is_first_rank())
        return;
    const char *obstacle = program_obstacle(path);
    if (obstacle)
        complain("%s %s.", name, obstacle);
    else
        leave_init_pipe();
}

/* Last, so that the user's own modules come first. Only a script that imports it will miss it. */
static void offer_python_module(void)
{
    struct path module;
    if (installed_file(IN_PYTHON, "mpiprof.py", &module, &(struct error){0}) == 0)
        put_item("PYTHONPATH", path_parent(module.text).text, false);
}

static void add_options(struct command *command)
{
    for (size_t i = 0; setting_table[i].variable; i++) {
        const struct setting *setting = &setting_table[i];
        const char *fallback = setting->fallback;
        options[i] = (struct option){
            setting->option, setting->placeholder,
            pool_format(&helps, "%s: %s. %s %s.%s%s%s", setting->variable, setting->help,
                        setting->placeholder ? "Takes" : "The variable takes", setting->values,
                        *fallback ? " Default: " : "", fallback, *fallback ? "." : ""),
            .is_verbatim = true};
        command->options[i] = &options[i];
    }
}

/* The job is started all the same, since ranks often do inherit the launcher's environment. */
static void mind_order(char **arguments)
{
    SCOPED(buffer) ours = {0};
    SCOPED(buffer) line = {0};
    buffer_format(&ours, "mpiprof run");
    for (size_t i = 0; options[i].name; i++) {
        if (options[i].uses)
            buffer_format(&ours, " --%s%s", options[i].name, options[i].value ? " " : "");
        if (options[i].value)
            text_as_shell_word(options[i].value, &ours);
    }
    line_with_command(arguments, buffer_text(&ours), &line);
    complain(
        "in this order, ranks on other nodes may not be profiled. To reach them all, type:\n  %s",
        buffer_text(&line));
}

static int run(char **arguments)
{
    struct error error = {0};
    for (size_t i = 0; options[i].name; i++) {
        struct settings checked;
        const char *value = options[i].value ? options[i].value : "on";
        if (!options[i].uses)
            continue;
        if (setting_apply(&setting_table[i], value, &checked, &error) < 0)
            usage_error("--%s: %s", options[i].name, error.text);
        setenv(setting_table[i].variable, value, true);
    }
    struct path here; /* A script may change its folder before it starts the program. */
    setenv(START_VARIABLE, getcwd(here.text, sizeof here.text) ? here.text : "", true);
    unsetenv(CHOSEN_VARIABLE);
    offer_python_module();
    if (preload(&error) == 0) {
        struct path found;
        const bool exists = program_find(arguments[0], &found);
        if (is_launcher(arguments[0]))
            mind_order(arguments);
        else if (exists)
            foresee_silence(arguments[0], found.text);
        setenv(PROGRAM_VARIABLE, exists ? found.text : "", true);
        execvp(exists ? found.text : arguments[0], arguments);
        program_explain_failure(arguments[0], &error);
    }
    complain("%s.", error.text);
    return EXIT_FAILURE;
}

const struct command run_command = {
    "run",
    "[OPTIONS] PROGRAM [ARGUMENTS]",
    "Runs a program with the profiler preloaded",
    run,
    "Put it between the launcher and the program. When the job ends, a summary goes to standard "
    "error, and the run is left in a folder. Each option sets the variable that it names.",
    {"mpirun -n 2 mpiprof run ./app", "mpirun -n 4 mpiprof run --dir app.mpiprof ./app",
     "mpirun -n 2 mpiprof run --start-after 10m --duration 30s ./app",
     "mpiprof run --serial ./app"},
    {"PROGRAM"},
    .takes_rest = true,
    .add_options = add_options,
};
