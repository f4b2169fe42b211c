#include "wrappers/mpi/fortran.h"

#include <dlfcn.h>
#include <glob.h>

#include "core/process/loaded.h"
#include "util/files.h"

/* A binding knows MPI_IN_PLACE and its like by the addresses of these common blocks. A program
 * exports them only if some library that it links refers to them, and with the stubs here the
 * linker may drop the one that would have. */
#define COMMON_BLOCK(name)                                                                         \
    extern char(name)[] __attribute__((weak, visibility("default")));                              \
    __attribute__((used)) static const char *const name##reference = name

#ifdef OPEN_MPI
COMMON_BLOCK(mpi_fortran_argv_null_);
COMMON_BLOCK(mpi_fortran_argvs_null_);
COMMON_BLOCK(mpi_fortran_bottom_);
COMMON_BLOCK(mpi_fortran_buffer_automatic_);
COMMON_BLOCK(mpi_fortran_errcodes_ignore_);
COMMON_BLOCK(mpi_fortran_in_place_);
COMMON_BLOCK(mpi_fortran_status_ignore_);
COMMON_BLOCK(mpi_fortran_statuses_ignore_);
COMMON_BLOCK(mpi_fortran_unweighted_);
COMMON_BLOCK(mpi_fortran_weights_empty_);
#else
COMMON_BLOCK(mpipriv1_);
COMMON_BLOCK(mpipriv2_);
COMMON_BLOCK(mpiprivc_);
COMMON_BLOCK(mpifcmb5_);
COMMON_BLOCK(mpifcmb9_);
COMMON_BLOCK(mpifcmba_);
#endif

/* For a program whose linker dropped the bindings, or one that loaded them privately. */
static void *find_beside_libmpi(const char *name)
{
    static const char *const libraries[] = {"libmpi_mpifh.so*", "libmpi_usempif08.so*",
                                            "libmpifort.so*", "libmpichfort.so*"};
    const char *libmpi = libmpi_path();
    void *function = NULL;
    for (size_t i = 0; i < COUNT_OF(libraries) && !function; i++) {
        glob_t found = {0};
        glob(path_format("%.*s%s", (int)(path_base(libmpi) - libmpi), libmpi, libraries[i]).text, 0,
             NULL, &found);
        void *library = found.gl_pathc ? dlopen(found.gl_pathv[0], RTLD_LAZY) : NULL;
        function = library ? dlsym(library, name) : NULL;
        globfree(&found);
    }
    return function;
}

void *fortran_binding_slowly(void **cache, const char *name)
{
    SHIELD;
    void *function = dlsym(RTLD_NEXT, name);
    if (!function) {
        function = find_beside_libmpi(name);
        loaded_refresh();
    }
    return remember_function(cache, name, function);
}

void stub_enter(struct stub *stub, enum call_id id, void *return_address)
{
    stub->outer = binding_enter(call_families[id], return_address, (uintptr_t)stub);
    struct admission admission = {0};
    if (call_table[id].class == CLASS_LOCAL)
        admission = admit(ENTRY_MPI, id, (uintptr_t)return_address, (uintptr_t)stub);
    stub->records = admission.recorder != NULL;
    if (stub->records) {
        call_prepare(&stub->call, id);
        call_adopt(&stub->call, admission);
        binding_served();
        call_start(&stub->call);
    }
}

void stub_leave(struct stub *stub)
{
    if (stub->records) {
        call_stop(&stub->call, MPI_SUCCESS);
        call_leave(&stub->call);
    }
    binding_leave(stub->outer);
}
