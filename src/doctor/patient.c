#include "doctor/patient.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/program.h"

#define BLANKS " \t\r"

/* From the first line, past `env` and its options and variables. NULL if it is no script. */
static const char *interpreter_of(const char *path, struct pool *pool)
{
    char line[256];
    file_read_start(path, line, sizeof line);
    line[strcspn(line, "\n")] = '\0';
    const char *ending = strrchr(path, '.');
    if (strncmp(line, "#!", 2) != 0)
        return ending && strcmp(ending, ".py") == 0 ? "python3" : NULL;
    char *rest;
    const char *word = strtok_r(line + 2, BLANKS, &rest);
    while (word && (strcmp(path_base(word), "env") == 0 || *word == '-' || strchr(word, '=')))
        word = strtok_r(NULL, BLANKS, &rest);
    return word ? pool_keep(pool, word) : NULL;
}

static void add_matches(const char *folder, glob_t *found)
{
    glob(path_format("%s/mpi4py/MPI.*so", folder).text,
         GLOB_BRACE | (found->gl_pathc ? GLOB_APPEND : 0), NULL, found);
}

/* The usual places, in Python's own order. Asking Python would run the site's start-up code. */
static void find_mpi4py(const char *python, glob_t *found)
{
    const char *list = getenv("PYTHONPATH");
    while (list && *list) {
        const int length = (int)strcspn(list, ":");
        add_matches(path_format("%.*s", length, list).text, found);
        list += length + (list[length] != '\0');
    }
    struct path real;
    const char *name = realpath(python, real.text) ? path_base(real.text) : "python3";
    const struct path packages = path_format("lib{,64}/{%s,python3}/{site,dist}-packages", name);
    const int bin_length = (int)(path_base(python) - python);
    struct path prefix;
    if (!realpath(path_format("%.*s..", bin_length, python).text, prefix.text))
        return;
    const bool is_virtual = access(path_format("%s/pyvenv.cfg", prefix.text).text, F_OK) == 0;
    if (!is_virtual && getenv("HOME"))
        add_matches(path_format("%s/.local/%s", getenv("HOME"), packages.text).text, found);
    add_matches(path_format("%s/{local/,}%s", prefix.text, packages.text).text, found);
}

/* A wheel has a module for each family side by side, and takes the one whose library is there. */
static void add_mpi4py(struct patient *patient, const char *python)
{
    const size_t own_count = patient->binaries.count;
    glob_t found = {0};
    find_mpi4py(python, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (strncmp(path, found.gl_pathv[0], (size_t)(path_base(path) - path)) != 0)
            break;
        patient->binaries.count = own_count;
        patient->has_mpi4py = true;
        binaries_load(&patient->binaries, path, &patient->pool);
        if (binaries_mpi(&patient->binaries, &(const char *){NULL}))
            break;
    }
    globfree(&found);
}

static bool is_named_python(const char *path)
{
    const char *name = path_base(path);
    const size_t length = strlen("python");
    return strncmp(name, "python", length) == 0 &&
           !name[length + strspn(name + length, "0123456789.t")];
}

/* A library or a script need not be executable. */
static int locate(const char *name, struct path *path, struct error *error)
{
    struct stat status;
    if (!program_find(name, path))
        *path = path_format("%s", name);
    if (access(path->text, R_OK) < 0 || stat(path->text, &status) < 0)
        return error_set_errno(error, "cannot read %s", name);
    return S_ISREG(status.st_mode) ? 0 : error_set(error, "%s is not a program", name);
}

int patient_examine(struct patient *patient, const char *name, struct error *error)
{
    *patient = (struct patient){name, .binaries = ARRAY_OF(struct binary)};
    struct path path;
    if (locate(name, &path, error) < 0)
        return -1;
    patient->interpreter = interpreter_of(path.text, &patient->pool);
    if (patient->interpreter && locate(patient->interpreter, &path, &(struct error){0}) < 0)
        return error_set(error, "%s is a script for %s, which is not here", name,
                         patient->interpreter);

    binaries_load(&patient->binaries, path.text, &patient->pool);
    const struct binary *program = patient->binaries.items;
    if (!program || (!program->is_elf && !patient->interpreter))
        return error_set(error, "%s is not a program, a script or a shared library", name);
    /* A wrapper such as pyenv's is a script with Python's name. */
    patient->is_python = is_named_python(name) || is_named_python(path.text);
    if (program->is_elf && is_named_python(path.text))
        add_mpi4py(patient, path.text);
    return 0;
}

void patient_free(struct patient *patient)
{
    array_free(&patient->binaries);
    pool_free(&patient->pool);
}
