#include "wrappers/mpi/wrong_mpi.h"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/array.h"
#include "util/files.h"
#include "util/mpi_family.h"

#ifdef OPEN_MPI
#define OWN_FAMILY OPEN_MPI_FAMILY
#define OTHER_FAMILY MPICH_FAMILY
#define OTHER_LANDMARK MPICH_LANDMARK
#else
#define OWN_FAMILY MPICH_FAMILY
#define OTHER_FAMILY OPEN_MPI_FAMILY
#define OTHER_LANDMARK OPEN_MPI_LANDMARK
#endif

static void explain(const char *outcome)
{
    complain("this build is for " OWN_FAMILY ", but the program uses " OTHER_FAMILY
             "; configure one with its MPICC. %s",
             outcome);
}

static bool is_first_rank(void)
{
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

/* False if this library was not in it. */
static bool remove_from_preload(void)
{
    const char *list = getenv("LD_PRELOAD");
    struct buffer kept = {0};
    bool removed = false;
    while (list && *list) {
        size_t length = strcspn(list, " :");
        bool ours = strstr(path_base(path_format("%.*s", (int)length, list).text), "libmpiprof.so");
        if (!ours)
            buffer_format(&kept, "%s%.*s", kept.size ? ":" : "", (int)length, list);
        removed |= ours;
        list += length + (list[length] != '\0');
    }
    removed = removed && setenv("LD_PRELOAD", buffer_text(&kept), true) == 0;
    buffer_free(&kept);
    return removed;
}

/* Nothing of the program has run yet, so it can still be started afresh. */
__attribute__((constructor)) static void check_at_start(int count, char **arguments)
{
    (void)count;
    struct path program;
    if (!dlsym(RTLD_DEFAULT, OTHER_LANDMARK)) {
        dlerror();
    } else if (remove_from_preload() && realpath("/proc/self/exe", program.text)) {
        if (is_first_rank())
            explain("Running unprofiled.");
        execv(program.text, arguments);
    }
}

static int list_library(struct dl_phdr_info *info, size_t size, void *names)
{
    (void)size;
    if (strstr(path_base(info->dlpi_name), "libmpi"))
        array_push(names, &info->dlpi_name);
    return 0;
}

/* Python loads its MPI late and privately, so each library is asked on its own. */
void wrong_mpi_check(void)
{
    struct array names = ARRAY_OF(const char *);
    dl_iterate_phdr(list_library, &names);
    bool wrong = false;
    ARRAY_EACH (const char *, name, &names) {
        void *library = dlopen(*name, RTLD_LAZY | RTLD_NOLOAD);
        wrong |= library && dlsym(library, OTHER_LANDMARK);
        if (library)
            dlclose(library);
    }
    array_free(&names);
    dlerror();
    if (!wrong)
        return;
    /* The first rank to exit ends the job, so the one that explains gets a head start. */
    if (is_first_rank())
        explain("The program cannot run with it.");
    else
        sleep(2);
    _exit(EXIT_FAILURE);
}
