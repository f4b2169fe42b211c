/* Decides whether a call that cannot take the quick way in is the application's, and where the
 * application made it.
 *
 * Such calls come from a new site, a callback, MPI itself, a Fortran binding, mpi4py or another
 * tool. */
#pragma once

#include "core/record/recorder.h"

/* The name that the caller used. */
enum entry {
    ENTRY_MPI,
    ENTRY_PMPI
};

/* The wrapped functions, by id. */
struct call_catalog {
    const struct call_record *calls;
    const uint16_t *families; /* A large-count form has the id of the ordinary one here. */
    size_t count;

    /* Appends the events of the requests in a thread's batch, for another thread. */
    void (*list_awaited)(const struct awaited *batch, struct array *events);
};

extern struct call_catalog call_catalog;

#define UNFOLLOWED_EVENT UINT64_MAX /* For a request that the trace does not follow. */

/* Also sets call_catalog. */
void reentry_filter_start(struct call_catalog calls);

/* Without a recorder, the call is only passed on. */
struct filtered_call {
    struct recorder *recorder;
    uint64_t return_address; /* Zero if the call should get no stack. */
    uint64_t site;
    uint32_t flags;
};

/* `frame` is an address in the wrapper's own stack frame. */
struct filtered_call reentry_filter_begin(enum entry entry, uint16_t id, uint64_t return_address,
                                          uintptr_t frame) OFFERED(reentry_filter_begin);

/* Ends a call for which the filter returned these flags. */
void reentry_filter_end(uint32_t flags) OFFERED(reentry_filter_end);

/* Forgets the calls that seem to be in progress, for a thread that is known to have left them. */
void reentry_filter_abandon(void);

/* A Fortran call on its way through the library's binding. Of the C calls that the binding makes,
 * only the one that it stands for is recorded, and with the Fortran caller's address. */
struct binding {
    uint64_t return_address; /* Zero if there is none. */
    uintptr_t frame;
    unsigned depth; /* How many recorded calls were in progress around it. */
    uint16_t family;
    bool served;   /* Its C call has come. */
    bool is_quick; /* A call from its site could have taken the quick way in. */
};

extern THREAD_LOCAL struct binding this_binding OFFERED(this_binding);

/* Returns the binding that this one interrupts, for binding_leave. */
struct binding binding_enter(uint16_t family, void *return_address, uintptr_t frame)
    OFFERED(binding_enter);
void binding_leave(struct binding outer) OFFERED(binding_leave);

/* For a stub that has just begun to record its call itself: no C call of the binding counts. */
void binding_served(void) OFFERED(binding_served);

/* The Fortran caller of MPI_Init or MPI_Finalize, else `return_address`. The binding is dropped,
 * since the application's destructors run under it. */
uint64_t binding_dismiss(uint64_t return_address) OFFERED(binding_dismiss);
