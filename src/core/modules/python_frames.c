#include "core/modules/python_frames.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/loader/loaded.h"
#include "core/modules/python_lines.h"
#include "util/common.h"
#include "util/text.h"

#define NONE (-1)
#define FRAME_BYTES 112
#define CODE_BYTES 144
#define TYPE_OFFSET 8
#define FIRST_INTERNAL_OWNER 3 /* From here on, frames are the interpreter's own. */

/* Offsets in bytes, as offsetof gives them in each version's own headers. */
struct layout {
    int minor;
    int state_frame, state_frame_inner; /* The second is for a frame that lies one step further. */
    int frame_previous, frame_code, frame_owner;
    int frame_instruction; /* A pointer into code_bytes, or without those, an index. */
    int index_bytes;
    int code_bytes, code_file, code_name, code_first_line; /* The line table follows the name. */
    int ascii_text, compact_text;
};

static const struct layout layouts[] = {
    {9, 24, NONE, 24, 32, NONE, 104, 1, NONE, 104, 112, 40, 48, 72},
    {10, 24, NONE, 24, 32, NONE, 96, 2, NONE, 104, 112, 40, 48, 72},
    {11, 56, 8, 48, 32, 69, 56, 0, 184, 112, 128, 72, 48, 72},
    {12, 56, 0, 8, 0, 70, 56, 0, 192, 112, 128, 68, 40, 56},
    {13, 72, NONE, 8, 0, 70, 56, 0, 200, 112, 128, 68, 40, 56},
    {14, 72, NONE, 8, 0, 74, 56, 0, 208, 112, 128, 68, 40, 56},
};

static struct {
    const struct layout *layout;
    bool reads_lines; /* python_line_of has not contradicted the interpreter. */
    bool proven;      /* A careful read has found a sound frame with this layout. */
    void *(*thread_state)(void);
    int (*is_initialized)(void);
    int (*line_of)(void *code, int instruction);
    uintptr_t code_type, string_type;
} python;

enum python_presence python_frames_start(uintptr_t *code)
{
    const char *(*version_of)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    python.is_initialized = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    if (!version_of || !python.is_initialized)
        return PYTHON_ABSENT;
    python.thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python.line_of = dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
    python.code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.string_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    *code = (uintptr_t)python.line_of;

    const char *version = version_of();
    if (!python.thread_state || !python.line_of || strncmp(version, "3.", 2) != 0 ||
        strstr(version, "free-threading"))
        return PYTHON_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == strtol(version + 2, NULL, 10))
            python.layout = &layouts[i];
    struct python_frame trial = python_frames_open(python_own_thread(), true);
    if (trial.next && !python_frames_next(&trial))
        python.layout = NULL;
    python.reads_lines = python.layout != NULL;
    if (python.layout && trial.code)
        python.reads_lines = python_frame_line(&trial, true) == python_frame_line(&trial, false);
    return python.layout ? PYTHON_READABLE : PYTHON_UNKNOWN;
}

/* Where the bytes can be read: in place, or in `copy`. NULL if they cannot. */
static const char *view(bool careful, uintptr_t address, void *copy, size_t size)
{
    if (!address || (careful && !read_carefully(address, copy, size)))
        return NULL;
    return careful ? copy : (const char *)address;
}

static uintptr_t pointer_at(const char *bytes, int offset)
{
    uintptr_t value;
    memcpy(&value, bytes + offset, sizeof value);
    return value;
}

static int int_at(const char *bytes, int offset)
{
    int value;
    memcpy(&value, bytes + offset, sizeof value);
    return value;
}

static uintptr_t follow(bool careful, uintptr_t address, int offset)
{
    uintptr_t copy;
    const char *bytes =
        address ? view(careful, address + (uintptr_t)offset, &copy, sizeof copy) : NULL;
    return bytes ? pointer_at(bytes, 0) : 0;
}

uintptr_t python_own_thread(void)
{
    return python.layout && python.is_initialized() ? (uintptr_t)python.thread_state() : 0;
}

struct python_frame python_frames_open(uintptr_t thread, bool careful)
{
    struct python_frame frame = {.careful =
                                     careful || !__atomic_load_n(&python.proven, __ATOMIC_RELAXED)};
    const struct layout *layout = python.layout;
    if (!layout)
        return frame;
    frame.next = follow(frame.careful, thread, layout->state_frame);
    if (layout->state_frame_inner != NONE)
        frame.next = follow(frame.careful, frame.next, layout->state_frame_inner);
    return frame;
}

static bool read_code(struct python_frame *frame, const char *fields)
{
    const struct layout *layout = python.layout;
    char copy[CODE_BYTES];
    frame->code = pointer_at(fields, layout->frame_code) & ~(uintptr_t)3; /* Less its tag. */
    const char *code = view(frame->careful, frame->code, copy, sizeof copy);
    if (!code || pointer_at(code, TYPE_OFFSET) != python.code_type)
        return false;
    frame->name = pointer_at(code, layout->code_name);
    frame->line_table = pointer_at(code, layout->code_name + (int)sizeof(uintptr_t));
    frame->file = pointer_at(code, layout->code_file);
    frame->first_line = int_at(code, layout->code_first_line);
    if (layout->code_bytes == NONE)
        frame->instruction = int_at(fields, layout->frame_instruction) * layout->index_bytes;
    else
        frame->instruction = (int)(pointer_at(fields, layout->frame_instruction) - frame->code -
                                   (uintptr_t)layout->code_bytes);
    if (frame->careful)
        __atomic_store_n(&python.proven, true, __ATOMIC_RELAXED);
    return true;
}

bool python_frames_next(struct python_frame *frame)
{
    enum {
        MAX_SKIPPED = 4
    };
    const struct layout *layout = python.layout;
    char copy[FRAME_BYTES];
    for (int skipped = 0; skipped < MAX_SKIPPED; skipped++) {
        const char *fields = view(frame->careful, frame->next, copy, sizeof copy);
        if (!fields)
            return false;
        frame->next = pointer_at(fields, layout->frame_previous);
        if (layout->frame_owner == NONE || fields[layout->frame_owner] < FIRST_INTERNAL_OWNER)
            return read_code(frame, fields);
    }
    return false;
}

__attribute__((flatten)) bool python_innermost_frame(struct python_frame *frame)
{
    *frame = python_frames_open(python_own_thread(), false);
    return python_frames_next(frame);
}

int python_frame_line(const struct python_frame *frame, bool in_handler)
{
    if (!in_handler)
        return MAX(python.line_of((void *)frame->code, frame->instruction), 0);
    const struct python_code code = {python.layout->minor, frame->line_table, frame->first_line};
    return python.reads_lines ? python_line_of(code, frame->instruction) : 0;
}

void python_copy_text(uintptr_t string, char *text, size_t size)
{
    enum {
        LENGTH = 16,
        STATE = 32,
        HEADER_BYTES = 40,
        COMPACT = 0x20,
        ASCII = 0x40
    };
    char header[HEADER_BYTES];
    unsigned char units[1024];
    *text = '\0';
    if (!read_carefully(string, header, sizeof header) ||
        pointer_at(header, TYPE_OFFSET) != python.string_type || !(header[STATE] & COMPACT))
        return;
    size_t width = (size_t)(header[STATE] >> 2 & 7);
    if (width != 1 && width != 2 && width != 4)
        return;
    size_t length = MIN(pointer_at(header, LENGTH), sizeof units / width);
    int offset = header[STATE] & ASCII ? python.layout->ascii_text : python.layout->compact_text;
    if (!read_carefully(string + (uintptr_t)offset, units, length * width))
        return;
    char *out = text;
    for (size_t i = 0; i < length && out + MAX_UTF8_BYTES < text + size; i++) {
        uint32_t code = 0;
        memcpy(&code, units + i * width, width);
        out = text_put_utf8(out, code);
    }
    *out = '\0';
}
