/* Reads a thread's Python frames, without the interpreter's lock or its headers.
 *
 * CPython's structs differ between versions, so only those in a table here can be read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum python_presence {
    PYTHON_ABSENT,
    PYTHON_UNKNOWN,
    PYTHON_READABLE
};

/* Looks for an interpreter in this process. `code` gets an address within its machine code. */
enum python_presence python_frames_start(uintptr_t *code);

struct python_frame {
    /* In a signal handler the frames may be half built, so every read goes through the kernel. */
    bool careful;
    uintptr_t next;
    uintptr_t code, name, file, line_table; /* Python objects. */
    int first_line;
    int instruction; /* The byte offset of the one that is running. */
};

/* The interpreter's state of the calling thread, or zero. Safe in a signal handler. */
uintptr_t python_own_thread(void);

/* A cursor before the innermost frame of such a thread. Only a careful one may read another's. */
struct python_frame python_frames_open(uintptr_t thread, bool careful);

/* Moves one frame outwards. False at the end, and at anything that is no sound frame. */
bool python_frames_next(struct python_frame *frame);

/* Of the calling thread, outside a signal handler. False if there is none. */
bool python_innermost_frame(struct python_frame *frame);

/* Zero if it is not known. */
int python_frame_line(const struct python_frame *frame, bool in_handler);

/* Copies a Python string as UTF-8, cut to fit. Safe in a signal handler. */
void python_copy_text(uintptr_t string, char *text, size_t size);
