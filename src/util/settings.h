/* The MPIPROF_ variables. One table drives the library, the options of `mpiprof run` and help. */
#pragma once

#include "util/files.h"

enum mode {
    MODE_TRACE,
    MODE_PROFILE,
    MODE_OFF
};
enum clock_choice {
    CLOCK_CHOICE_AUTO,
    CLOCK_CHOICE_MONOTONIC
};
enum mapping_choice {
    MAPPING_AUTO,
    MAPPING_FOLDER,
    MAPPING_MEMORY
};

#define MERGE_TIMEOUT_AUTO UINT64_MAX
#define SERIAL_VARIABLE "MPIPROF_SERIAL"

struct settings {
    struct path folder; /* Empty for the default. */
    uint64_t mode;
    uint64_t serial;
    uint64_t sample_hz;
    uint64_t max_size_bytes;
    uint64_t start_after_ns;
    uint64_t duration_ns; /* Zero for all. */
    uint64_t paused;
    uint64_t threads;
    uint64_t marks;
    uint64_t merge;
    uint64_t merge_timeout_ns;
    uint64_t clock;
    uint64_t mapping;
    char counters[512];
    char launch_id[256];
    char user_code[1024];
};

struct setting {
    const char *variable;
    const char *option, *placeholder; /* An option without a placeholder means "on". */
    const char *values;               /* As shown in help and complaints. */
    const char *fallback;
    const char *help;
    size_t offset; /* Of its member of struct settings, which `parse` or `choices` sets. */
    bool (*parse)(const char *text, uint64_t *number);
    const char *const *choices; /* WORDS, in the order of their numbers. */
    bool (*parse_text)(const char *text, struct settings *settings); /* Or else this. */
};

/* Ends with a row of zeros. */
extern const struct setting setting_table[];

/* Takes a value as typed, spaces and all. If it is bad, says so and changes nothing. */
int setting_apply(const struct setting *setting, const char *text, struct settings *settings,
                  struct error *error);

/* Reads the environment. Each bad value or unknown name adds a line to `complaints`. */
void settings_read(struct settings *settings, struct buffer *complaints);

/* How long the analysis may take after a run of this length. */
int64_t merge_timeout_ns(uint64_t setting_ns, int64_t run_ns);

/* How large a rank's stream may be by then. Unless the cap was raised or the merge is off, that is
 * no more than the analysis could read, and so choose its slices from. `event_bytes` is the mean
 * size of a stored event. */
uint64_t settings_stream_bytes(const struct settings *settings, uint32_t ranks, int64_t run_ns,
                               double event_bytes);
