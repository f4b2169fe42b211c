#include "output/export/export.h"

extern const struct format otf2_format, perfetto_format, folded_format;

/* The command's help and its checks come from this list. */
const struct format *export_format(size_t index)
{
    static const struct format *const formats[] = {&otf2_format, &perfetto_format, &folded_format};
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

void export_put(struct export *export, const void *data, size_t size)
{
    if (size && fwrite(data, size, 1, export->draft.file) != 1)
        error_set_errno(&export->reading.worker.error, "cannot write %s", export->draft.name);
}

struct array export_memory(const struct export *export, const struct rank *rank)
{
    const struct window window = window_overlap(export->reading.window, export->reading.kept);
    SCOPED(array) records = rank_read_memory(export->reading.run, rank->number);
    struct array uses = ARRAY_OF(struct memory_use);
    int64_t now_ns = window.from_ns;
    ARRAY_EACH (const struct memory_record, record, &records) {
        const int64_t ns = export_ns(export, rank->number, record->ticks);
        uses.count = ns < window.from_ns ? 0 : uses.count;
        now_ns = MAX(now_ns, ns);
        if (ns < window.to_ns)
            array_push(&uses, &(struct memory_use){now_ns, record->bytes});
    }
    return uses;
}

static int check_choice(const struct reading *reading, const struct format *format,
                        struct error *error)
{
    const char *folder = reading->run->folder.text;
    if (!summary_has_events(reading->merged->summary) &&
        (format->is_timeline || !window_is_whole(reading->window)))
        return error_set(error, "%s has no %s: it was recorded with MPIPROF_MODE=profile", folder,
                         format->is_timeline ? "events for a timeline"
                                             : "times for --from and --to");
    const struct window shared = window_overlap(reading->window, reading->kept);
    if (shared.from_ns >= shared.to_ns)
        return error_set(error, "%s is a pruned copy without the chosen time; use the original",
                         folder);
    return 0;
}

int export_run(struct export *export, const struct selection *selection,
               const struct format *format, const char *path, struct error *error)
{
    struct reading *reading = &export->reading;
    *export = (struct export){0};
    reading_open(reading, selection);
    if (check_choice(reading, format, error) < 0 ||
        draft_open(&export->draft, path, format->is_folder, &reading->worker.deadline_ns, error))
        return -1;
    if (reading_open_trace(reading))
        format->write(export);
    if (reading_close(reading, error) == 0 && !reading->ranks_read)
        error_set(error, "%s has no stream of any chosen rank", reading->run->folder.text);
    draft_close(&export->draft, error);
    return error_is_set(error) ? -1 : 0;
}
