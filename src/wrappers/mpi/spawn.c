#include "wrappers/mpi/spawn.h"

#include <stdlib.h>
#include <string.h>

#include "core/job/job.h"
#include "core/process/state.h"
#include "core/stream/stream.h"
#include "util/installed.h"
#include "util/memory.h"
#include "util/program.h"

void spawn_free(struct spawn *spawn)
{
    SHIELD;
    ARRAY_EACH (void *, block, &spawn->blocks)
        free(*block);
    array_free(&spawn->blocks);
    ARRAY_EACH (MPI_Info, info, &spawn->infos)
        PMPI_Info_free(info);
    array_free(&spawn->infos);
    pool_free(&spawn->pool);
}

static void *keep(struct spawn *spawn, void *block)
{
    if (block && array_push(&spawn->blocks, &block))
        return block;
    free(block);
    return NULL;
}

/* A program that was linked with the library decides for itself which of its children are. */
static bool is_to_wrap(MPI_Comm communicator, int root)
{
    const char *preloaded = getenv("LD_PRELOAD");
    int rank = MPI_UNDEFINED;
    return preloaded && strstr(preloaded, "libmpiprof.so") && communicator != MPI_COMM_NULL &&
           PMPI_Comm_rank(communicator, &rank) == MPI_SUCCESS && rank == root;
}

static const char *hint(struct spawn *spawn, MPI_Info info, const char *key)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int found = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    return found ? pool_keep(&spawn->pool, value) : NULL;
}

/* What to give `mpiprof run`, which starts in the folder "wdir". NULL if the program is not there:
 * MPI must then get the call as it was, to return its error. */
static const char *locate(struct spawn *spawn, const char *command, MPI_Info info)
{
    const char *folder = hint(spawn, info, "wdir");
    const char *folders = hint(spawn, info, "path");
    struct path found;
    if (folders && command[0] != '/' && program_find_in(folders, command, &found))
        return pool_keep(&spawn->pool, path_absolute(found.text).text);
    if (folder && command[0] != '/' && program_find_in(folder, command, &found))
        return command;
    if (!program_find(command, &found) || (folder && found.text[0] != '/'))
        return NULL;
    return strchr(command, '/') || found.text[0] == '/'
               ? command
               : pool_keep(&spawn->pool, path_absolute(found.text).text);
}

/* The children may start in another folder, and are a launch of their own. */
static void add_settings(struct spawn *spawn, struct array *words)
{
    for (const struct setting *setting = setting_table; setting->variable; setting++) {
        const char *value = getenv(setting->variable);
        struct settings parsed = {0};
        if (!value || !*value || setting_apply(setting, value, &parsed, &(struct error){0}) < 0 ||
            *parsed.launch_id)
            continue;
        if (*parsed.folder.text && *parsed.folder.text != '/')
            value = pool_format(&spawn->pool, "%s/%s", job_start_folder(&spawn->pool),
                                parsed.folder.text);
        array_push(words,
                   &(const char *){pool_format(&spawn->pool, "--%s=%s", setting->option, value)});
    }
}

/* Hydra would put it before the path of `mpiprof`. */
static void drop_search_path(struct spawn *spawn, MPI_Info *info)
{
    MPI_Info *copy = hint(spawn, *info, "path") ? array_push(&spawn->infos, NULL) : NULL;
    if (!copy)
        return;
    PMPI_Info_dup(*info, copy);
    PMPI_Info_delete(*copy, "path");
    *info = *copy;
}

static void wrap(struct spawn *spawn, const char **command, char ***arguments, MPI_Info *info)
{
    struct path mpiprof;
    const char *program = *command ? locate(spawn, *command, *info) : NULL;
    if (!program || installed_file(IN_BIN, "mpiprof", &mpiprof, &(struct error){0}) < 0) {
        stream_put_note("a program that MPI_Comm_spawn was to start was not found from here. If it "
                        "ran, it was not profiled.");
        return;
    }
    struct array words = ARRAY_OF(const char *);
    memory_ran_out();
    array_push(&words, &(const char *){"run"});
    add_settings(spawn, &words);
    array_push(&words, &program);
    for (char **word = *arguments; word != MPI_ARGV_NULL && *word; word++)
        array_push(&words, word);
    array_push(&words, NULL);
    const char *starter = pool_keep(&spawn->pool, mpiprof.text);
    MPI_Info hints = *info;
    drop_search_path(spawn, &hints);
    if (keep(spawn, words.items) && !memory_ran_out()) {
        *command = starter;
        *arguments = words.items;
        *info = hints;
    }
}

struct spawn spawn_before(MPI_Comm communicator, int root, const char **command, char ***arguments,
                          MPI_Info *info)
{
    SHIELD;
    struct spawn spawn = {ARRAY_OF(void *), ARRAY_OF(MPI_Info)};
    if (is_to_wrap(communicator, root))
        wrap(&spawn, command, arguments, info);
    return spawn;
}

struct spawn spawn_multiple_before(MPI_Comm communicator, int root, int count, char ***commands,
                                   char ****argument_lists, const MPI_Info **infos)
{
    static char *no_arguments[1];
    SHIELD;
    struct spawn spawn = {ARRAY_OF(void *), ARRAY_OF(MPI_Info)};
    if (!is_to_wrap(communicator, root) || count <= 0 || !*commands || !*infos)
        return spawn;
    const char **new_commands = keep(&spawn, calloc((size_t)count, sizeof *new_commands));
    char ***new_lists = keep(&spawn, calloc((size_t)count, sizeof *new_lists));
    MPI_Info *new_infos = keep(&spawn, calloc((size_t)count, sizeof *new_infos));
    if (!new_commands || !new_lists || !new_infos)
        return spawn;
    for (int i = 0; i < count; i++) {
        new_commands[i] = (*commands)[i];
        new_lists[i] = *argument_lists == MPI_ARGVS_NULL ? no_arguments : (*argument_lists)[i];
        new_infos[i] = (*infos)[i];
        wrap(&spawn, &new_commands[i], &new_lists[i], &new_infos[i]);
    }
    *commands = (char **)new_commands;
    *argument_lists = new_lists;
    *infos = new_infos;
    return spawn;
}
