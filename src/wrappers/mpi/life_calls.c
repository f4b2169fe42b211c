#include "wrappers/mpi/life_calls.h"

#include "wrappers/mpi/completion.h"
#include "wrappers/mpi/forward.h"
#include "wrappers/mpi/lifecycle.h"

static struct life_call life_call_of(enum call_id id, void *caller)
{
    return (struct life_call){.id = id, .return_address = binding_dismiss(caller)};
}

static int opened(bool ours, const struct life_call *call, bool is_session, int result)
{
    const struct call_catalog catalog = {call_table, call_families, CALL_COUNT, batch_list_awaited};
    if (ours)
        lifecycle_open_after(call, catalog, is_session, result);
    return result;
}

static int wrap_Init(enum entry entry, void *caller, int *argc, char ***argv)
{
    struct life_call call = life_call_of(CALL_Init, caller);
    bool ours = lifecycle_open_before(&call);
    return opened(ours, &call, false, NEXT(entry, Init)(argc, argv));
}

static int wrap_Init_thread(enum entry entry, void *caller, int *argc, char ***argv, int required,
                            int *provided)
{
    struct life_call call = life_call_of(CALL_Init_thread, caller);
    bool ours = lifecycle_open_before(&call);
    return opened(ours, &call, false, NEXT(entry, Init_thread)(argc, argv, required, provided));
}

static int wrap_Finalize(enum entry entry, void *caller)
{
    lifecycle_finalize_before(life_call_of(CALL_Finalize, caller));
    int result = NEXT(entry, Finalize)();
    lifecycle_finalize_after();
    return result;
}

/* Defines the wrappers of both names. The rest is the call's arguments. */
#define BOTH_NAMES(name, parameters, ...)                                                          \
    int hook_MPI_##name parameters                                                                 \
    {                                                                                              \
        return wrap_##name(ENTRY_MPI, CALLER, ##__VA_ARGS__);                                      \
    }                                                                                              \
    int hook_PMPI_##name parameters                                                                \
    {                                                                                              \
        return wrap_##name(ENTRY_PMPI, CALLER, ##__VA_ARGS__);                                     \
    }

BOTH_NAMES(Init, (int *argc, char ***argv), argc, argv)
BOTH_NAMES(Init_thread, (int *argc, char ***argv, int required, int *provided), argc, argv,
           required, provided)
BOTH_NAMES(Finalize, (void))

#ifdef HAVE_SESSIONS

static int wrap_Session_init(enum entry entry, void *caller, MPI_Info info, MPI_Errhandler handler,
                             MPI_Session *session)
{
    struct life_call call = life_call_of(CALL_Session_init, caller);
    bool ours = lifecycle_open_before(&call);
    return opened(ours, &call, true, NEXT(entry, Session_init)(info, handler, session));
}

static int wrap_Session_finalize(enum entry entry, void *caller, MPI_Session *session)
{
    struct life_call call = life_call_of(CALL_Session_finalize, caller);
    bool ours = lifecycle_close_before(&call);
    int result = NEXT(entry, Session_finalize)(session);
    if (ours)
        lifecycle_close_after(&call);
    return result;
}

BOTH_NAMES(Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session), info,
           errhandler, session)
BOTH_NAMES(Session_finalize, (MPI_Session * session), session)

#endif
