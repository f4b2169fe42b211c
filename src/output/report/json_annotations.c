/* The parts of the summary's annotations that need events: notes, flows' delays, phases' tables. */

#include "output/report/json_parts.h"

#define MAX_ACTIVITIES_PER_PHASE 32

static void add_delays(json_t *root, const struct summary *summary)
{
    size_t index = 0;
    TALLY_EACH (flow, &summary->tally, TALLY_FLOWS) {
        json_t *row = json_array_get(json_at(root, "flows"), index++);
        const struct tally_row *delays = tally_find(
            &summary->tally, (struct tally_row){.kind = TALLY_FLOW_DELAYS, .name = flow->name});
        json_object_set_new(row, "linked", json_integer(delays ? (json_int_t)delays->calls : 0));
        if (delays) {
            json_object_set_new(row, "mean_delay_s",
                                json_from_ns((double)delays->total_ns / (double)delays->calls));
            json_object_set_new(row, "max_delay_s", json_from_ns((double)delays->max_ns));
        }
    }
}

static json_t *note_list(const struct summary *summary)
{
    json_t *rows = json_array();
    ARRAY_EACH (const struct note, note, &summary->notes)
        json_array_append_new(
            rows,
            json_row(
                "notes",
                json_pack("[oIooo]", json_from_ns((double)note->ns), (json_int_t)note->rank,
                          json_sprintf(EVENT_ID_FORMAT, EVENT_ID_PARTS(note->rank, note->event)),
                          json_from_text(note->name), json_from_text(note->text))));
    return rows;
}

static json_t *activity_list(const struct summary *summary)
{
    struct shown {
        uint64_t phase, count;
    };
    struct table phases = TABLE_OF(struct shown, 1);
    json_t *rows = json_array();
    TALLY_EACH (row, &summary->causes, TALLY_PHASE_ACTIVITIES) {
        struct shown *shown = table_get(&phases, &(uint64_t){hash_text(0, row->after)});
        if (shown && shown->count++ < MAX_ACTIVITIES_PER_PHASE)
            json_array_append_new(
                rows, json_row("phase_activities", json_pack("[osoo]", json_from_text(row->after),
                                                             row->before, json_from_text(row->name),
                                                             json_from_ns((double)row->total_ns))));
    }
    table_free(&phases);
    return rows;
}

void json_add_annotations(json_t *root, const struct summary *summary)
{
    if (summary->has_handovers) {
        add_delays(root, summary);
        json_object_set_new(root, "notes", note_list(summary));
    }
    if (summary->has_causes)
        json_object_set_new(root, "phase_activities", activity_list(summary));
}
