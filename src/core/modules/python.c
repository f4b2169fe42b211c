#include "core/modules/python.h"

#include "core/loader/loaded.h"
#include "core/modules/python_frames.h"
#include "core/modules/registry.h"
#include "core/process/state.h"
#include "core/stream/stream.h"
#include "trace/event.h"
#include "util/hash.h"

#define MAX_FRAMES 64
#define MAX_SAMPLED_LINES                                                                          \
    (REGISTRY_PLACES / 2) /* The rest is kept for functions and call sites.                        \
                           */

enum precision {
    TO_FUNCTION,
    TO_LINE,
    TO_LINE_IN_HANDLER
};

struct place {
    int line, first_line;
    bool communicates, is_importer, is_installed;
    char function[128], file[512];
};

static struct registry registry;
static struct place places[REGISTRY_PLACES];
static uint32_t sampled_lines;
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

/* A code object's address may be used again, so its names and first line count too. Every call of
 * mpi4py waits for this, and so the three hashes do not wait for each other. */
static uint64_t identity_of(const struct python_frame *frame, enum precision precision)
{
    const uint64_t instruction = precision ? (uint32_t)frame->instruction : 0;
    return hash_word(precision, frame->code) + hash_word(frame->name, frame->file) +
           hash_word(instruction, (uint64_t)frame->first_line);
}

/* Zero when there is no room for more places. */
static uint64_t locate(const struct python_frame *frame, enum precision precision)
{
    bool is_new;
    uint32_t number = registry_place(&registry, identity_of(frame, precision), &is_new);
    if (number == REGISTRY_FULL)
        return 0;
    if (is_new) {
        struct place *place = &places[number];
        place->first_line = frame->first_line;
        place->line = precision ? python_frame_line(frame, precision == TO_LINE_IN_HANDLER) : 0;
        python_copy_text(frame->name, place->function, sizeof place->function);
        python_copy_text(frame->file, place->file, sizeof place->file);
        place->is_importer = strncmp(place->file, "<frozen import", strlen("<frozen import")) == 0;
        place->is_installed = place->is_importer || strstr(place->file, "/lib/python3");
        __atomic_add_fetch(&sampled_lines, precision == TO_LINE_IN_HANDLER, __ATOMIC_RELAXED);
        registry_ready(&registry, number);
    }
    return code_address_of(MODULE_SCRIPT, number);
}

/* Each instruction that is met takes a place, so only the program's own scripts get lines. */
static uint64_t locate_sampled(const struct python_frame *frame)
{
    const uint64_t function = locate(frame, TO_FUNCTION);
    if (!function || places[code_address_offset(function)].is_installed ||
        __atomic_load_n(&sampled_lines, __ATOMIC_RELAXED) >= MAX_SAMPLED_LINES)
        return function;
    const uint64_t line = locate(frame, TO_LINE_IN_HANDLER);
    return line ? line : function;
}

uint64_t python_call_site(void)
{
    /* mpi4py makes several calls of MPI for one of its own. */
    static THREAD_LOCAL uint64_t latest_identity, latest_site;
    struct python_frame frame;
    if (!python_innermost_frame(&frame))
        return 0;
    const uint64_t identity = identity_of(&frame, TO_LINE);
    if (identity != latest_identity) {
        KEEP_ERRNO;
        const uint64_t site = locate(&frame, TO_LINE);
        python_publish();
        latest_site = site && !places[code_address_offset(site)].is_importer ? site : 0;
        latest_identity = identity;
    }
    return latest_site;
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
    for (uint64_t code_address;
         end < MIN(most, native + MAX_FRAMES) && python_frames_next(&frame) &&
         (code_address = in_handler ? locate_sampled(&frame) : locate(&frame, TO_LINE));)
        frames[end++] = code_address;
    if (end == native)
        return *depth;
    *depth = end;
    return native;
}

static void publish(void *unused, uint32_t number)
{
    (void)unused;
    const struct place *place = &places[number];
    stream_put_record(&script_layout,
                      &(struct script_record){code_address_of(MODULE_SCRIPT, number),
                                              (uint64_t)place->line, (uint64_t)place->first_line,
                                              place->function, place->file});
}

void python_publish(void)
{
    registry_publish(&registry, publish, NULL);
}
