#include "analysis/symbols/frames.h"

#include <stdlib.h>

#include "analysis/model/stand_ins.h"
#include "util/hash.h"
#include "util/text.h"

/* The functions at a code address, as a range of `known`. */
struct place {
    uint64_t code_address;
    size_t first, count;
};

static bool is_packaged(const struct rank *rank)
{
    TABLE_EACH (const struct module_record, module, &rank->modules)
        if (is_program_path(module->path))
            return is_installed_path(module->path) && !rank->scripts.entries.count;
    return false;
}

/* The setting may be given later than the run, to correct it. */
void frames_open(struct frames *frames, const struct rank *rank, struct symbols *symbols)
{
    const char *corrections = getenv("MPIPROF_USER_CODE");
    corrections = corrections ? corrections : rank->process.user_code;
    *frames = (struct frames){rank,
                              symbols,
                              {corrections ? corrections : "", is_packaged(rank)},
                              TABLE_OF(struct place, 1),
                              ARRAY_OF(struct frame),
                              ARRAY_OF(struct frame)};
}

void frames_close(struct frames *frames)
{
    table_free(&frames->places);
    array_free(&frames->known);
    array_free(&frames->latest);
}

const char *runtime_name(const char *module)
{
    static const char *const runtimes[][2] = {
        {"libgomp", NAME_OPENMP},     {"libomp.", NAME_OPENMP}, {"libiomp", NAME_OPENMP},
        {"libnvomp", NAME_OPENMP},    {"libcuda", NAME_GPU},    {"libamdhip", NAME_GPU},
        {"libhsa-runtime", NAME_GPU}, {"libze_", NAME_GPU},     {"libmpiprof", NAME_PROFILER},
    };
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (text_starts_with(module, runtimes[i][0]))
            return runtimes[i][1];
    return NULL;
}

static struct frame with_key(struct frame frame)
{
    const uint64_t key = hash_text(hash_text(frame.function_line, frame.function), frame.module);
    frame.key = hash_text(key, frame.function_file);
    return frame;
}

struct frame stand_in_frame(const char *name)
{
    return with_key((struct frame){0, name, "", "", 0, 0, "", "", "", "", ""});
}

bool frame_is_openmp(const struct frame *frame)
{
    return frame->is_runtime && strcmp(frame->function, NAME_OPENMP) == 0;
}

bool is_openmp_query(const char *function)
{
    return text_starts_with_any(function, WORDS("omp_get_", "omp_in_", "omp_is_"));
}

static struct frame runtime_frame(const struct frame *frame)
{
    struct frame runtime = stand_in_frame(runtime_name(frame->module));
    runtime.library = frame->library;
    runtime.path = frame->path;
    runtime.query = is_openmp_query(frame->function) ? frame->function : "";
    runtime.is_runtime = true;
    return runtime;
}

/* A tail call may have led from the code address's module into another. */
static const struct module_record *
module_of_symbol(const struct rank *rank, const struct symbol *symbol, uint64_t code_address)
{
    TABLE_EACH (const struct module_record, module, &rank->modules)
        if (*symbol->other_module && strcmp(path_base(module->path), symbol->other_module) == 0)
            return module;
    return module_of(rank, code_address);
}

static struct frame frame_of(struct frames *frames, const struct symbol *symbol,
                             uint64_t code_address)
{
    const struct module_record *module = module_of_symbol(frames->rank, symbol, code_address);
    const char *path = module ? module->path : symbol->function_file;
    const char *source = *symbol->function_file ? symbol->function_file : symbol->file;
    return (struct frame){
        .function = symbol->function,
        .file = symbol->file,
        .function_file = symbol->function_file,
        .line = symbol->line,
        .function_line = symbol->function_line,
        .module = module ? path_base(path) : module_name(frames->rank, code_address),
        .library = library_name(path, &frames->symbols->pool),
        .path = module && *module->real_path ? module->real_path : path,
        .callee = symbol->callee,
        .query = "",
        .is_user = is_user_code(&frames->user,
                                (struct code_origin){module ? path : "", source, symbol->function}),
        .is_stripped = symbol_is_stripped(frames->symbols, symbol),
    };
}

static void learn_place(struct frames *frames, struct place *place)
{
    place->first = frames->known.count;
    struct symbol symbol;
    for (uint64_t level = 0;
         symbols_find(frames->symbols, frames->rank, place->code_address, level, &symbol);
         level++) {
        struct frame frame = frame_of(frames, &symbol, place->code_address);
        frame = runtime_name(frame.module) ? runtime_frame(&frame) : with_key(frame);
        if (!frame.is_runtime || !level)
            array_push(&frames->known, &frame);
    }
    place->count = frames->known.count - place->first;
}

struct stack frames_at(struct frames *frames, uint64_t code_address)
{
    struct place *place = table_get(&frames->places, &code_address);
    if (place && !place->count)
        learn_place(frames, place);
    if (!place || !place->count)
        return (struct stack){0};
    return (struct stack){array_at(&frames->known, place->first), place->count};
}

/* The exported function itself may have left the stack by a jump, but its caller's code names it.
 * Returns false if the frame is only a part of its caller. */
static bool name_by_entry(struct frame *frame, const struct frame *caller)
{
    if (!frame->is_stripped || !caller || is_program_path(frame->path))
        return true;
    if (!*caller->callee)
        return caller->is_stripped || strcmp(caller->module, frame->module) != 0;
    frame->function = caller->callee;
    frame->is_stripped = false;
    *frame = with_key(*frame);
    return true;
}

/* The runtime and the profiler ask too, and then the time is not the program's. A query may have
 * left the stack by a jump. Returns false if the frame is only a part of its caller. */
static bool name_query(struct frame *frame, const struct frame *caller)
{
    if (!frame_is_openmp(frame) || (caller && caller->is_runtime))
        return true;
    if (caller && *caller->query)
        return false;
    if (!*frame->query && caller && is_openmp_query(caller->callee))
        frame->query = caller->callee;
    if (*frame->query) {
        frame->function = frame->query;
        frame->module = path_base(frame->path);
        frame->is_runtime = false;
        *frame = with_key(*frame);
    }
    return true;
}

/* Where the runtime has called the frame, as a region or a task, takes it off the frame's callers,
 * which end at `end`. The function that holds the construct is then there twice, and goes too. */
static struct frame *without_runtime(const struct frame *frame, struct frame *callers,
                                     const struct frame *end)
{
    struct frame *forker = callers;
    while (forker < end && frame_is_openmp(forker))
        forker++;
    if (forker == callers || forker == end || frame->is_runtime ||
        is_system_library(frame->library) || is_system_library(forker->library))
        return callers;
    if (text_starts_with_any(forker->callee, WORDS("GOMP_", "__kmpc_")))
        forker->callee = "";
    return forker + (forker->key == frame->key);
}

static struct stack read_stack(struct frames *frames, const uint64_t *code_addresses, size_t count,
                               bool keeps_first)
{
    struct array *latest = &frames->latest;
    latest->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stack here = frames_at(frames, code_addresses[i]);
        for (size_t level = 0; level < here.depth; level++)
            ARRAY_ADD(latest, struct frame, here.frames[level]);
    }
    if (!latest->count)
        return (struct stack){0};
    struct frame *const first = latest->items;
    struct frame *const end = first + latest->count;
    struct frame *kept = end;
    for (struct frame *frame = end; frame-- > first;) {
        if (frames->rank->team_workers.entries.count)
            kept = without_runtime(frame, kept, end);
        const struct frame *caller = kept < end ? kept : NULL;
        if ((name_query(frame, caller) && name_by_entry(frame, caller)) ||
            (keeps_first && frame == first))
            *--kept = *frame;
        else
            kept->callee = frame->callee;
    }
    return (struct stack){kept, (size_t)(end - kept)};
}

struct stack frames_of_stack(struct frames *frames, const uint64_t *code_addresses, size_t count)
{
    return read_stack(frames, code_addresses, count, false);
}

struct stack frames_of_call_stack(struct frames *frames, const uint64_t *code_addresses,
                                  size_t count)
{
    return read_stack(frames, code_addresses, count, true);
}

const struct frame *stack_user_frame(struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++)
        if (stack.frames[i].is_user && !stack.frames[i].is_stripped)
            return &stack.frames[i];
    return NULL;
}

size_t stack_user_frames(struct stack stack, const struct frame **frames, size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < stack.depth && count < most; i++) {
        const struct frame *frame = &stack.frames[i];
        if (count && (frame->is_runtime || strcmp(frames[count - 1]->function, "main") == 0))
            break;
        size_t same = 0;
        while (same < count && frames[same]->key != frame->key)
            same++;
        if (frame->is_user && !frame->is_stripped && same == count)
            frames[count++] = frame;
    }
    return count;
}

const char *stack_called_name(struct stack stack, size_t position)
{
    const struct frame *frame = &stack.frames[position];
    if (position + 1 < stack.depth && *frame[1].callee && !frame->is_runtime)
        return frame[1].callee;
    return frame->is_stripped ? "" : frame->function;
}

/* Without a frame of the user's, the outermost are those that start the thread. */
size_t stack_inner_depth(struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++)
        if (stack.frames[i].is_user)
            return i + 1;
    while (stack.depth > 1 && is_system_library(stack.frames[stack.depth - 1].library))
        stack.depth--;
    return stack.depth;
}

const char *frame_foreign_library(const struct frame *frame)
{
    const bool is_script = strcmp(frame->module, "python") == 0;
    return frame->is_user || frame->is_runtime || (!is_script && is_program_path(frame->path))
               ? ""
               : frame->library;
}
