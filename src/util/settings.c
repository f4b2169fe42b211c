#include "util/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/common.h"
#include "util/quantity.h"
#include "util/suggestion.h"
#include "util/text.h"
#include "util/typed.h"

#define DEFAULT_MAX_SIZE "16G"
#define DEFAULT_MAX_SIZE_BYTES (UINT64_C(16) << 30)
#define MIN_AUTO_TIMEOUT_NS (5 * NS_PER_S)
#define MAX_AUTO_TIMEOUT_NS (30 * NS_PER_S)

/* For each second of the analysis. A stream is thinned at five eighths of that, which one core
 * reads in about a third of a second. */
#define READABLE_EVENTS (80U << 20) /* In a second. */
#define MAX_EVENT_BYTES 2.0         /* Larger events take longer to read. */

#define PREFIX "MPIPROF_"
#define MAX_SAMPLE_HZ 10000
#define MAX_SHOWN_BYTES 100

/* What "unlimited" stands for. No job gets there, and sums of them do not overflow. */
#define UNLIMITED_BYTES (UINT64_C(1) << 60)
#define UNLIMITED_NS (UINT64_C(365) * 24 * 3600 * NS_PER_S)

static bool choose(const char *text, const char *const *words, uint64_t *choice)
{
    *choice = (uint64_t)text_choice(text, words);
    return text_choice(text, words) >= 0;
}

static bool parse_switch(const char *text, uint64_t *on)
{
    if (!choose(text, WORDS("off", "on", "0", "1", "no", "yes", "false", "true"), on))
        return false;
    *on %= 2;
    return true;
}

static bool parse_mode(const char *text, uint64_t *mode)
{
    if (!parse_switch(text, mode))
        return choose(text, WORDS("trace", "profile"), mode);
    *mode = *mode ? MODE_TRACE : MODE_OFF;
    return true;
}

static bool parse_sample_hz(const char *text, uint64_t *hertz)
{
    return choose(text, WORDS("off"), hertz) ||
           (parse_rate(text, hertz) && *hertz <= MAX_SAMPLE_HZ);
}

static bool parse_trace_duration(const char *text, uint64_t *ns)
{
    *ns = 0;
    return typed_is_unlimited(text) || (parse_duration(text, ns) && *ns);
}

static bool parse_size_limit(const char *text, uint64_t *bytes)
{
    *bytes = UNLIMITED_BYTES;
    return typed_is_unlimited(text) || parse_size(text, bytes);
}

static bool parse_time_limit(const char *text, uint64_t *ns)
{
    *ns = typed_is(text, "auto") ? MERGE_TIMEOUT_AUTO : UNLIMITED_NS;
    return typed_is(text, "auto") || typed_is_unlimited(text) || parse_duration(text, ns);
}

static bool copy_text(const char *text, char *copy, size_t size)
{
    return strlen(text) < size && memcpy(copy, text, strlen(text) + 1);
}

/* The shell leaves the tilde of --dir=~/runs alone. */
static bool parse_folder(const char *text, struct settings *settings)
{
    const char *home = strncmp(text, "~/", 2) == 0 ? getenv("HOME") : NULL;
    const struct path given = path_trimmed(text);
    const struct path folder = home ? path_format("%s%s", home, given.text + 1) : given;
    return (!*text || *folder.text) && !strpbrk(text, "\r\n") &&
           copy_text(folder.text, settings->folder.text, sizeof folder.text);
}

static bool parse_launch_id(const char *text, struct settings *settings)
{
    return copy_text(text, settings->launch_id, sizeof settings->launch_id);
}

static bool parse_user_code(const char *text, struct settings *settings)
{
    return copy_text(text, settings->user_code, sizeof settings->user_code);
}

static bool parse_counters(const char *text, struct settings *settings)
{
    const bool is_none = text_choice(text, WORDS("none", "off")) >= 0;
    return copy_text(is_none ? "" : text, settings->counters, sizeof settings->counters);
}

#define NUMBER(member, parse) offsetof(struct settings, member), parse
#define CHOICE(member, ...) offsetof(struct settings, member), .choices = WORDS(__VA_ARGS__)

const struct setting setting_table[] = {
    {PREFIX "DIR", "dir", "PATH", "a path", "",
     "the run's folder, by default PROGRAM-JOBID.mpiprof, where an interpreter's script counts as "
     "the program; a run that is there is never overwritten",
     .parse_text = parse_folder},
    {PREFIX "MODE", "mode", "MODE", "trace, profile or off", "trace",
     "whether to keep every event, only totals, or nothing", NUMBER(mode, parse_mode)},
    {SERIAL_VARIABLE, "serial", NULL, "on or off", "off",
     "whether to profile a program that never calls MPI_Init, as one rank",
     NUMBER(serial, parse_switch)},
    {PREFIX "SAMPLE_HZ", "sample-hz", "RATE", "a rate from 0 to 10000", "250",
     "samples per CPU second; 0 turns the sampler off", NUMBER(sample_hz, parse_sample_hz)},
    {PREFIX "MAX_SIZE", "max-size", "SIZE", "a size such as 500M, or unlimited", DEFAULT_MAX_SIZE,
     "the most that the whole job's trace may take; a longer one is thinned to slices of the run",
     NUMBER(max_size_bytes, parse_size_limit)},
    {PREFIX "START_AFTER", "start-after", "TIME", "a time such as 10m", "0",
     "how much of the run to leave out of the trace", NUMBER(start_after_ns, parse_duration)},
    {PREFIX "DURATION", "duration", "TIME", "a time such as 10m, or all", "all",
     "for how long to trace; totals cover the whole run",
     NUMBER(duration_ns, parse_trace_duration)},
    {PREFIX "PAUSED", "paused", "on|off", "on or off", "off",
     "whether to record nothing until the program resumes", NUMBER(paused, parse_switch)},
    {PREFIX "THREADS", "threads", "on|off", "on or off", "on",
     "whether to record how threads wait for each other", NUMBER(threads, parse_switch)},
    {PREFIX "MARKS", "marks", "on|off", "on or off", "on",
     "whether to record the marks of NVTX and Kokkos as regions", NUMBER(marks, parse_switch)},
    {PREFIX "MERGE", "merge", "on|off", "on or off", "on",
     "whether to analyse the run at MPI_Finalize", NUMBER(merge, parse_switch)},
    {PREFIX "MERGE_TIMEOUT", "merge-timeout", "TIME", "a time such as 90s, auto or unlimited",
     "auto", "the most that the analysis may add to the job; auto is 1% of the run, from 5s to 30s",
     NUMBER(merge_timeout_ns, parse_time_limit)},
    {PREFIX "CLOCK", "clock", "CLOCK", "auto or monotonic", "auto",
     "the source of timestamps; auto takes the processor's counter where the kernel does",
     CHOICE(clock, "auto", "monotonic")},
    {PREFIX "MAPPING", "mapping", "PLACE", "auto, folder or memory", "auto",
     "where the newest events are held; auto takes the folder on ext4, XFS, tmpfs or overlayfs",
     CHOICE(mapping, "auto", "folder", "memory")},
    {PREFIX "COUNTERS", "counters", "LIST", "a short list such as PAPI_TOT_INS,PAPI_L2_TCM", "none",
     "PAPI events to count in each region", .parse_text = parse_counters},
    {PREFIX "USER_CODE", "user-code", "LIST", "a short list such as libsolver,-vendor/", "",
     "parts of paths whose code is your own, or after a minus sign a library's",
     .parse_text = parse_user_code},
    {PREFIX "LAUNCH_ID", "launch-id", "TEXT", "a text of up to 255 bytes", "",
     "what tells this launch from all others, if its launcher is unknown and uses several nodes",
     .parse_text = parse_launch_id},
    {0},
};

static bool store(const struct setting *setting, const char *text, struct settings *settings)
{
    uint64_t number;
    if (setting->parse_text)
        return setting->parse_text(text, settings);
    return (setting->parse ? setting->parse(text, &number)
                           : choose(text, setting->choices, &number)) &&
           memcpy((char *)settings + setting->offset, &number, sizeof number);
}

int setting_apply(const struct setting *setting, const char *text, struct settings *settings,
                  struct error *error)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    /* Quotes survive in a file of variables, and in a second shell's command line. */
    if (length >= 2 && strchr("\"'", *text) && text[length - 1] == *text) {
        text++;
        length -= 2;
    }
    struct path trimmed = path_format("%.*s", (int)length, text);
    if (!setting->parse_text)
        typed_unwrap(trimmed.text);
    if (length >= sizeof trimmed.text ||
        !store(setting, *trimmed.text ? trimmed.text : setting->fallback, settings)) {
        const size_t shown = MIN(MIN(length, strcspn(text, "\r\n")), MAX_SHOWN_BYTES);
        return error_set(error, "'%.*s%s' is not %s", (int)shown, text, shown < length ? "..." : "",
                         setting->values);
    }
    return 0;
}

static void refuse_name(const char *name, struct buffer *complaints)
{
    struct suggestion suggestion = {name + strnlen(name, strlen(PREFIX))};
    for (const struct setting *setting = setting_table; setting->variable; setting++)
        suggestion_consider(&suggestion, setting->variable + strlen(PREFIX));
    if (suggestion.best)
        buffer_format(complaints, "%s is not a setting. Did you mean " PREFIX "%s?\n", name,
                      suggestion.best);
    else
        buffer_format(complaints, "%s is not a setting; `mpiprof run --help` lists them.\n", name);
}

void settings_read(struct settings *settings, struct buffer *complaints)
{
    for (const struct setting *setting = setting_table; setting->variable; setting++)
        store(setting, setting->fallback, settings);

    for (char **variable = environ; variable && *variable; variable++) {
        const char *value = strchr(*variable, '=');
        if (!value || strncmp(*variable, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const struct path name = path_format("%.*s", (int)(value - *variable), *variable);
        const struct setting *setting = setting_table;
        while (setting->variable && strcmp(setting->variable, name.text) != 0)
            setting++;
        struct error error = {0};
        if (!setting->variable)
            refuse_name(name.text, complaints);
        else if (setting_apply(setting, value + 1, settings, &error) < 0)
            buffer_format(complaints, "%s: %s. Using %s.\n", setting->variable, error.text,
                          *setting->fallback ? setting->fallback : "the default");
    }
}

int64_t merge_timeout_ns(uint64_t setting_ns, int64_t run_ns)
{
    return setting_ns != MERGE_TIMEOUT_AUTO
               ? (int64_t)setting_ns
               : MIN(MAX(run_ns / 100, MIN_AUTO_TIMEOUT_NS), MAX_AUTO_TIMEOUT_NS);
}

uint64_t settings_stream_bytes(const struct settings *settings, uint32_t ranks, int64_t run_ns,
                               double event_bytes)
{
    const uint64_t share_bytes = settings->max_size_bytes / ranks;
    if (!settings->merge || settings->max_size_bytes > DEFAULT_MAX_SIZE_BYTES)
        return share_bytes;
    const int64_t ns =
        MAX(merge_timeout_ns(settings->merge_timeout_ns, run_ns), MIN_AUTO_TIMEOUT_NS);
    return MIN(share_bytes, (uint64_t)(ns / NS_PER_S) *
                                (uint64_t)(READABLE_EVENTS * MIN(event_bytes, MAX_EVENT_BYTES)));
}
