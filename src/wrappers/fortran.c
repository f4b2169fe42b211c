#include "wrappers/fortran.h"

#include <dlfcn.h>
#include <glob.h>

#include "core/loaded.h"
#include "util/files.h"

/* MPICH knows MPI_IN_PLACE and its like by the addresses of these common blocks. A program exports
 * them only if some library that it links refers to them, and with the stubs here the linker may
 * drop the one that would have. */
extern char mpipriv1_[] __attribute__((weak)), mpipriv2_[] __attribute__((weak)),
    mpiprivc_[] __attribute__((weak)), mpifcmb5_[] __attribute__((weak)),
    mpifcmb9_[] __attribute__((weak)), mpifcmba_[] __attribute__((weak));

__attribute__((used)) static const char *const common_blocks[] = {
    mpipriv1_, mpipriv2_, mpiprivc_, mpifcmb5_, mpifcmb9_, mpifcmba_,
};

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
