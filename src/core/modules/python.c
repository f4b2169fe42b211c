#include "core/modules/python.h"

#include "core/loader/loaded.h"
#include "core/modules/python_frames.h"
#include "core/modules/registry.h"
#include "core/process/state.h"
#include "core/stream/stream.h"
#include "trace/event.h"
#include "util/hash.h"

#define MAX_FRAMES 64

struct place {
    int line, first_line;
    bool communicates, is_importer;
    char function[128], file[512];
};

static struct registry registry;
static struct place places[REGISTRY_PLACES];
static struct loaded_object interpreter; /* Empty unless its frames can be read. */

void python_start(void)
{
    uintptr_t code = 0;
    enum python_presence presence = python_frames_start(&code);
    if (presence == PYTHON_READABLE)
        loaded_find(code, &interpreter);
    else if (presence == PYTHON_UNKNOWN)
        stream_put_note(
            "this Python's frames cannot be read (those of CPython 3.9 to 3.14 can), so "
            "call sites and functions are the interpreter's native frames.");
}

bool python_is_caller(uintptr_t return_address)
{
    static THREAD_LOCAL uintptr_t start, end; /* Of mpi4py. */
    struct loaded_object object;
    if (interpreter.end && !end && loaded_find(return_address, &object) &&
        strstr(object.name, "/mpi4py/MPI.")) {
        start = object.start;
        end = object.end;
    }
    return start <= return_address && return_address < end;
}

/* Zero when there is no room for more places. */
static uint64_t locate(const struct python_frame *frame, bool with_line)
{
    const uint64_t words[] = {frame->code, frame->name, frame->file, (uint64_t)frame->first_line,
                              with_line ? (uint64_t)frame->instruction : UINT64_MAX};
    bool is_new;
    uint32_t number = registry_place(&registry, hash_bytes(0, words, sizeof words), &is_new);
    if (number == REGISTRY_FULL)
        return 0;
    if (is_new) {
        struct place *place = &places[number];
        place->first_line = frame->first_line;
        place->line = with_line ? python_frame_line(frame) : 0;
        python_copy_text(frame->name, place->function, sizeof place->function);
        python_copy_text(frame->file, place->file, sizeof place->file);
        place->is_importer = strncmp(place->file, "<frozen import", strlen("<frozen import")) == 0;
        registry_ready(&registry, number);
    }
    return code_address_of(MODULE_SCRIPT, number);
}

uint64_t python_call_site(void)
{
    KEEP_ERRNO;
    struct python_frame frame = python_frames_open(python_own_thread(), false);
    uint64_t site = python_frames_next(&frame) ? locate(&frame, true) : 0;
    python_publish();
    return site && !places[code_address_offset(site)].is_importer ? site : 0;
}

void python_mark_communicating(uint64_t site)
{
    if (!python_communicates(site))
        __atomic_store_n(&places[code_address_offset(site)].communicates, true, __ATOMIC_RELAXED);
}

bool python_communicates(uint64_t site)
{
    return __atomic_load_n(&places[code_address_offset(site)].communicates, __ATOMIC_RELAXED);
}

size_t python_splice(uintptr_t thread, uint64_t *frames, size_t *depth, size_t most,
                     bool in_handler)
{
    if (!interpreter.end)
        return *depth;
    size_t native = 0;
    while (native < *depth && !loaded_holds(&interpreter, frames[native]))
        native++;
    size_t end = native;
    struct python_frame frame = python_frames_open(thread, in_handler);
    for (uint64_t code_address; end < MIN(most, native + MAX_FRAMES) &&
                                python_frames_next(&frame) &&
                                (code_address = locate(&frame, !in_handler));)
        frames[end++] = code_address;
    if (end == native)
        return *depth;
    *depth = end;
    return native;
}

static void publish(uint32_t number)
{
    const struct place *place = &places[number];
    stream_put_record(&script_layout,
                      &(struct script_record){code_address_of(MODULE_SCRIPT, number),
                                              (uint64_t)place->line, (uint64_t)place->first_line,
                                              place->function, place->file});
}

void python_publish(void)
{
    registry_publish(&registry, publish);
}
