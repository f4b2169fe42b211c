#include "util/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/common.h"
#include "util/quantity.h"
#include "util/suggestion.h"

#define PREFIX "MPIPROF_"
#define MAX_SAMPLE_HZ 10000
#define MAX_SHOWN_BYTES 100

static bool choose(const char *text, const char *const *words, uint64_t *choice)
{
    for (uint64_t i = 0; words[i]; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *choice = i;
            return true;
        }
    }
    return false;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool parse_switch(const char *text, uint64_t *on)
{
    if (!choose(text, WORDS("off", "on", "0", "1", "no", "yes", "false", "true"), on))
        return false;
    *on %= 2;
    return true;
}

static bool parse_folder(const char *text, struct settings *settings)
{
    size_t length = strlen(text);
    while (length > 1 && text[length - 1] == '/')
        length--;
    /* The shell leaves the tilde of --dir=~/runs alone. */
    const char *home = strncmp(text, "~/", 2) == 0 ? getenv("HOME") : NULL;
    const struct path folder = home ? path_format("%s%.*s", home, (int)length - 1, text + 1)
                                    : path_format("%.*s", (int)length, text);
    if ((length && !*folder.text) || strpbrk(text, "\r\n"))
        return false;
    settings->folder = folder;
    return true;
}

static bool parse_launch_id(const char *text, struct settings *settings)
{
    if (strlen(text) >= sizeof settings->launch_id)
        return false;
    memcpy(settings->launch_id, text, strlen(text) + 1);
    return true;
}

static bool parse_mode(const char *text, struct settings *settings)
{
    uint64_t on;
    if (!parse_switch(text, &on))
        return choose(text, WORDS("trace", "profile"), &settings->mode);
    settings->mode = on ? MODE_TRACE : MODE_OFF;
    return true;
}

static bool parse_sample_hz(const char *text, struct settings *settings)
{
    uint64_t hertz = 0;
    if (strcasecmp(text, "off") != 0 && (!parse_rate(text, &hertz) || hertz > MAX_SAMPLE_HZ))
        return false;
    settings->sample_hz = hertz;
    return true;
}

static bool parse_max_size(const char *text, struct settings *settings)
{
    return parse_size(text, &settings->max_size_bytes);
}

static bool parse_paused(const char *text, struct settings *settings)
{
    return parse_switch(text, &settings->paused);
}

static bool parse_start_after(const char *text, struct settings *settings)
{
    return parse_duration(text, &settings->start_after_ns);
}

static bool parse_trace_duration(const char *text, struct settings *settings)
{
    uint64_t ns = 0;
    if (strcasecmp(text, "all") != 0 && (!parse_duration(text, &ns) || !ns))
        return false;
    settings->duration_ns = ns;
    return true;
}

static bool parse_merge(const char *text, struct settings *settings)
{
    return parse_switch(text, &settings->merge);
}

static bool parse_merge_timeout(const char *text, struct settings *settings)
{
    return parse_duration(text, &settings->merge_timeout_ns);
}

static bool parse_clock(const char *text, struct settings *settings)
{
    return choose(text, WORDS("auto", "monotonic"), &settings->clock);
}

static bool parse_mapping(const char *text, struct settings *settings)
{
    return choose(text, WORDS("auto", "folder", "memory"), &settings->mapping);
}

static bool parse_counters(const char *text, struct settings *settings)
{
    if (strcasecmp(text, "none") == 0 || strcasecmp(text, "off") == 0)
        text = "";
    if (strlen(text) >= sizeof settings->counters)
        return false;
    memcpy(settings->counters, text, strlen(text) + 1);
    return true;
}

const struct setting setting_table[] = {
    {PREFIX "DIR", "dir", "PATH", "a path", "",
     "the run's folder, by default PROGRAM-JOBID.mpiprof, where an interpreter's script counts as "
     "the program; a run that is there is never overwritten",
     parse_folder},
    {PREFIX "MODE", "mode", "MODE", "trace, profile or off", "trace",
     "whether to keep every event, only totals, or nothing", parse_mode},
    {PREFIX "SAMPLE_HZ", "sample-hz", "RATE", "a rate from 0 to 10000", "250",
     "samples per CPU second; 0 turns the sampler off", parse_sample_hz},
    {PREFIX "MAX_SIZE", "max-size", "SIZE", "a size such as 500M", "16G",
     "the most trace that the whole job may write; past its share, a rank keeps totals only",
     parse_max_size},
    {PREFIX "START_AFTER", "start-after", "TIME", "a time such as 10m", "0",
     "how much of the run to leave out of the trace", parse_start_after},
    {PREFIX "DURATION", "duration", "TIME", "a time such as 10m, or all", "all",
     "for how long to trace; totals cover the whole run", parse_trace_duration},
    {PREFIX "PAUSED", "paused", "on|off", "on or off", "off",
     "whether to record nothing until the program resumes", parse_paused},
    {PREFIX "MERGE", "merge", "on|off", "on or off", "on",
     "whether to analyse the run at MPI_Finalize", parse_merge},
    {PREFIX "MERGE_TIMEOUT", "merge-timeout", "TIME", "a time such as 90s", "30s",
     "the most that reading the events may add to the job; totals are always written",
     parse_merge_timeout},
    {PREFIX "CLOCK", "clock", "CLOCK", "auto or monotonic", "auto",
     "the source of timestamps; auto takes the processor's counter where the kernel does",
     parse_clock},
    {PREFIX "MAPPING", "mapping", "PLACE", "auto, folder or memory", "auto",
     "where the newest events are held; auto takes the folder on ext4, XFS, tmpfs or overlayfs",
     parse_mapping},
    {PREFIX "COUNTERS", "counters", "LIST", "a short list such as PAPI_TOT_INS,PAPI_L2_TCM", "none",
     "PAPI events to count in each region", parse_counters},
    {PREFIX "LAUNCH_ID", "launch-id", "TEXT", "a text of up to 255 bytes", "",
     "what tells this launch from all others, if its launcher is unknown and uses several nodes",
     parse_launch_id},
    {0},
};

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
    if (length >= sizeof trimmed.text ||
        !setting->parse(length ? trimmed.text : setting->fallback, settings)) {
        const size_t shown = MIN(MIN(length, strcspn(text, "\r\n")), MAX_SHOWN_BYTES);
        return error_set(error, "'%.*s%s' is not %s", (int)shown, text, shown < length ? "..." : "",
                         setting->values);
    }
    return 0;
}

static const struct setting *setting_named(const char *name, size_t length)
{
    for (const struct setting *setting = setting_table; setting->variable; setting++)
        if (strlen(setting->variable) == length && memcmp(setting->variable, name, length) == 0)
            return setting;
    return NULL;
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
        setting->parse(setting->fallback, settings);

    for (char **variable = environ; variable && *variable; variable++) {
        const char *value = strchr(*variable, '=');
        if (!value || strncmp(*variable, PREFIX, strlen(PREFIX)) != 0)
            continue;
        int length = (int)(value - *variable);
        const struct setting *setting = setting_named(*variable, (size_t)length);
        struct error error = {0};
        if (!setting)
            refuse_name(path_format("%.*s", length, *variable).text, complaints);
        else if (setting_apply(setting, value + 1, settings, &error) < 0)
            buffer_format(complaints, "%s: %s. Using %s.\n", setting->variable, error.text,
                          *setting->fallback ? setting->fallback : "the default");
    }
}
