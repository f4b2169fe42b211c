#include "wrappers/mpi/fortran.h"

#include <mpi.h>

void stub_enter(struct stub *stub, enum call_id id, void *return_address)
{
    stub->outer = binding_enter(call_families[id], return_address, (uintptr_t)stub);
    struct filtered_call filtered = {0};
    if (call_table[id].class == CLASS_LOCAL)
        filtered = reentry_filter_begin(ENTRY_MPI, id, (uintptr_t)return_address, (uintptr_t)stub);
    stub->records = filtered.recorder != NULL;
    if (stub->records) {
        call_prepare(&stub->call, id);
        call_adopt(&stub->call, filtered);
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
