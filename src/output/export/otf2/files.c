/* write_file_access: MPI's I/O. */

#include "output/export/otf2/otf2.h"

/* Also comes before the first access to a file that was opened before the window. The trace has no
 * access mode. */
static void open_handle(struct otf2 *otf2, const struct object *file, OTF2_TimeStamp time)
{
    if (table_find(&otf2->open_files, &file->identity))
        return;
    table_put(&otf2->open_files, &file->identity);
    OTF2_EvtWriter_IoCreateHandle(otf2->writer, NULL, time, file->number,
                                  OTF2_IO_ACCESS_MODE_READ_WRITE, OTF2_IO_CREATION_FLAG_NONE,
                                  OTF2_IO_STATUS_FLAG_NONE);
}

/* A non-blocking transfer is known only to the call that completes it, and lies at its exit. */
static void write_transfer(struct otf2 *otf2, const struct call_records *call,
                           const struct action *action, const struct object *file)
{
    const struct signature *signature = &action->signature;
    const bool blocks = rank_call(otf2->rank, signature->call)->class == CLASS_FILE;
    const OTF2_TimeStamp begin = blocks ? call->enter : call->exit;
    OTF2_IoOperationFlag flags = OTF2_IO_OPERATION_FLAG_NON_BLOCKING;
    if (blocks)
        flags = strstr(call->name, "_all") || strstr(call->name, "_ordered")
                    ? OTF2_IO_OPERATION_FLAG_COLLECTIVE
                    : OTF2_IO_OPERATION_FLAG_NONE;
    open_handle(otf2, file, begin);
    OTF2_EvtWriter_IoOperationBegin(otf2->writer, NULL, begin, file->number,
                                    signature->kind == EVENT_READ ? OTF2_IO_OPERATION_MODE_READ
                                                                  : OTF2_IO_OPERATION_MODE_WRITE,
                                    flags, signature->bytes, action->event);
    if (!blocks)
        OTF2_EvtWriter_IoOperationIssued(otf2->writer, NULL, begin, file->number, action->event);
    OTF2_EvtWriter_IoOperationComplete(otf2->writer, NULL, call->exit, file->number,
                                       signature->bytes, action->event);
}

void write_file_access(struct otf2 *otf2, const struct call_records *call)
{
    for (const struct action *action = call->first; action < call->end; action++) {
        const struct signature *signature = &action->signature;
        const struct object *file =
            signature->kind == EVENT_READ || signature->kind == EVENT_WRITE
                ? groups_object(&otf2->groups, signature->object, otf2->rank->number)
                : NULL;
        if (file)
            write_transfer(otf2, call, action, file);
    }
    if (!call->object || !(call->object->flags & COMMUNICATOR_FILE))
        return;
    void *open = table_find(&otf2->open_files, &call->object->identity);
    if (strcmp(call->name, "MPI_File_open") == 0) {
        open_handle(otf2, call->object, call->exit);
    } else if (open && strcmp(call->name, "MPI_File_close") == 0) {
        table_remove(&otf2->open_files, open);
        OTF2_EvtWriter_IoDestroyHandle(otf2->writer, NULL, call->exit, call->object->number);
    }
}
