/* The wrappers that start and end the run. */

#include "wrappers/forward.h"

#define CATALOG ((struct call_catalog){call_table, CALL_COUNT})

static int init(enum entry entry, void *caller, int *argc, char ***argv)
{
    bool ours = lifecycle_init_before();
    int result = NEXT(entry, Init)(argc, argv);
    if (ours)
        lifecycle_init_after(CATALOG, CALL_Init, caller, result);
    return result;
}

static int init_thread(enum entry entry, void *caller, int *argc, char ***argv, int required,
                       int *provided)
{
    bool ours = lifecycle_init_before();
    int result = NEXT(entry, Init_thread)(argc, argv, required, provided);
    if (ours)
        lifecycle_init_after(CATALOG, CALL_Init_thread, caller, result);
    return result;
}

static int finalize(enum entry entry, void *caller)
{
    lifecycle_finalize_before(CALL_Finalize, caller);
    return NEXT(entry, Finalize)();
}

EXPORT int MPI_Init(int *argc, char ***argv)
{
    return init(ENTRY_MPI, CALLER, argc, argv);
}

EXPORT int PMPI_Init(int *argc, char ***argv)
{
    return init(ENTRY_PMPI, CALLER, argc, argv);
}

EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(ENTRY_MPI, CALLER, argc, argv, required, provided);
}

EXPORT int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(ENTRY_PMPI, CALLER, argc, argv, required, provided);
}

EXPORT int MPI_Finalize(void)
{
    return finalize(ENTRY_MPI, CALLER);
}

EXPORT int PMPI_Finalize(void)
{
    return finalize(ENTRY_PMPI, CALLER);
}
