#include "wrappers/mpi/fortran.h"

#include <mpi.h>

void stub_enter(struct stub *stub, enum call_id id, void *return_address)
{
    stub->outer = binding_enter(call_families[id], return_address, (uintptr_t)stub);
    const struct caller caller = {(uintptr_t)return_address, (uintptr_t)stub};
    stub->records =
        call_table[id].class == CLASS_LOCAL && call_enter(&stub->call, ENTRY_MPI, id, caller, NULL);
    if (stub->records) {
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
