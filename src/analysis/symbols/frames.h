/* Reads a rank's stacks as functions, and says which of them are the user's own. */
#pragma once

#include "analysis/symbols/symbols.h"
#include "analysis/symbols/user_code.h"

/* One function of a stack. The texts are never NULL, and last while the rank and the symbols do. */
struct frame {
    uint64_t key; /* Of the function, whatever the line. The same on all ranks. */
    const char *function;
    const char *file, *function_file; /* As in a struct symbol. */
    uint64_t line, function_line;
    const char *module;  /* As module_name gives it. */
    const char *library; /* As library_name gives it. */
    const char *path;    /* Of the module's real file, or of the script. */
    const char *callee;  /* The function of another module that is called here by name, or "". */
    const char *query;   /* Of OpenMP's runtime: the function's name, if is_openmp_query. */
    bool is_user;
    bool is_stripped; /* Its file has no name for it, so `function` holds an offset. */
    bool is_runtime;  /* `function` is a stand-in for all of OpenMP's runtime, or the like. */
};

/* Innermost first. */
struct stack {
    const struct frame *frames;
    size_t depth;
};

/* An empty stack may have NULL for its frames. */
#define STACK_EACH(frame, stack)                                                                   \
    for (const struct frame *(frame) = (stack).frames;                                             \
         (frame) && (frame) < (stack).frames + (stack).depth; (frame)++)

struct frames {
    const struct rank *rank;
    struct symbols *symbols;
    struct user_code user;
    struct table places;
    struct array known, latest;
};

void frames_open(struct frames *frames, const struct rank *rank, struct symbols *symbols);
void frames_close(struct frames *frames);

/* These give what is valid until the next call of one of them. Without memory it may be empty. */

/* The function at a code address, and those that it was inlined into. */
struct stack frames_at(struct frames *frames, uint64_t code_address);

/* The functions at a stack's code addresses. Code that a stripped library has no name for counts as
 * the exported function through which it was entered. In a rank with teams, the code of a construct
 * follows its caller without OpenMP's runtime between. */
struct stack frames_of_stack(struct frames *frames, const uint64_t *code_addresses, size_t count);

/* The same for the stack of a call, whose site stays a frame of its own. */
struct stack frames_of_call_stack(struct frames *frames, const uint64_t *code_addresses,
                                  size_t count);

/* The innermost of the user's functions that has a name, or NULL. */
const struct frame *stack_user_frame(struct stack stack);

/* The same function, and the user's others above it: each once, and at most so many. They end at
 * `main`, and at a runtime. Returns how many. */
size_t stack_user_frames(struct stack stack, const struct frame **frames, size_t most);

/* The name by which a frame's caller knows it: memcpy for __memcpy_avx_unaligned. "" if it has
 * none. */
const char *stack_called_name(struct stack stack, size_t position);

/* How many of the innermost frames the time is spent in, as opposed to being called back from.
 * They end with the user's first. */
size_t stack_inner_depth(struct stack stack);

/* Its library, or "" for the user's code, for all that lies in the program, and for a stand-in. */
const char *frame_foreign_library(const struct frame *frame);

/* A frame for time that belongs to no function of the program. */
struct frame stand_in_frame(const char *name);

bool frame_is_openmp(const struct frame *frame);

/* Whether a function of OpenMP's runtime only answers the program, as omp_get_wtime does. Its time
 * is the program's own. */
bool is_openmp_query(const char *function);

/* The stand-in for a module in which time is spinning or scheduling, whatever its functions are
 * called. NULL for any other. */
const char *runtime_name(const char *module);
