#include "analysis/blame/agenda.h"

#define MAX_BINS 80

void agenda_input_open(struct agenda_input *input, const struct analysis *analysis,
                       struct spool *waits)
{
    critical_path_find(analysis, waits, &input->legs);
    delays_open(&input->delays, analysis, waits);
    input->next_leg = sorter_next(&input->legs);
}

void agenda_input_close(struct agenda_input *input)
{
    delays_close(&input->delays);
    sorter_close(&input->legs);
}

uint64_t utilization_bin_ns(uint64_t wall_ns)
{
    uint64_t bin_ns = NS_PER_MS;
    while (bin_ns * MAX_BINS < wall_ns)
        bin_ns *= 2;
    return bin_ns;
}

HOT void take_next_mark(struct agenda *agenda)
{
    const struct mark *mark = agenda->mark = sorter_next(&agenda->marks);
    agenda->mark_ns = mark ? mark->from_ns : UINT64_MAX;
}

HOT void begin_mark(struct agenda *agenda)
{
    const struct mark *mark = agenda->mark;
    const size_t position = mark->question;
    const struct question *question = agenda_question(agenda, position);
    if (question->kind == QUESTION_LATE && !question->profile.open)
        ARRAY_ADD(&agenda->open_late, size_t, position);
    stretches_begin(&agenda->stretches, position, mark->from_ns, mark->length_ns, mark->wait_ns);
    take_next_mark(agenda);
}

HOT void note_next_leg(struct agenda *agenda)
{
    const struct path_leg *leg = agenda->input->next_leg;
    agenda->leg_ns = leg && leg->location == agenda->location->id ? leg->from_ns : UINT64_MAX;
}

HOT void begin_leg(struct agenda *agenda)
{
    struct agenda_input *input = agenda->input;
    stretches_begin(&agenda->stretches, agenda->path, agenda->leg_ns, input->next_leg->length_ns,
                    0);
    input->next_leg = sorter_next(&input->legs);
    note_next_leg(agenda);
}

HOT void end_stretch(struct agenda *agenda)
{
    const struct open_stretch ended = stretches_end(&agenda->stretches);
    struct question *question = agenda_question(agenda, ended.question);
    if (ended.wait_ns) {
        agenda->waiting_until_ns = ended.to_ns + ended.wait_ns;
        agenda->waiting_in = question->group;
        question->waited_ns += agenda->location->is_relay ? 0 : ended.wait_ns;
        if (ended.wait_ns > occasion_ns(question->longest_wait))
            question->longest_wait =
                (struct occasion){agenda->location->id, ended.to_ns, agenda->waiting_until_ns};
    } else if (question->kind == QUESTION_LATE && !question->profile.open) {
        size_t *open = agenda->open_late.items;
        for (size_t i = agenda->open_late.count; i--;) {
            if (open[i] == ended.question) {
                open[i] = open[--agenda->open_late.count];
                break;
            }
        }
    }
}

static void find_gap(struct agenda *agenda)
{
    const struct location *location = agenda->location;
    const uint64_t end_ticks = location->rank->end_ticks;
    const struct gap gap = agenda->gap =
        gap_ending_after(&location->rank->pauses, agenda->gap.to_ticks);
    agenda->gap_from_ns =
        gap.from_ticks < end_ticks
            ? location_ns(location, MAX(gap.from_ticks, location->rank->process.start_ticks))
            : UINT64_MAX;
    agenda->gap_to_ns = gap.to_ticks < end_ticks ? location_ns(location, gap.to_ticks) : UINT64_MAX;
}

/* Moves on to the present bin and gap, and notes when the next edge of either is. */
static void pass_edges(struct agenda *agenda, uint64_t now_ns)
{
    if (now_ns >= agenda->bin_end_ns) {
        const struct wait_group bin = {.path = now_ns / agenda->bin_ns};
        stretches_begin(&agenda->stretches,
                        questions_ask(agenda->stretches.questions, QUESTION_BIN, bin), now_ns,
                        agenda->bin_ns, 0);
        agenda->bin_end_ns += agenda->bin_ns;
    }
    while (now_ns >= agenda->gap_to_ns)
        find_gap(agenda);
    const uint64_t gap_ns = now_ns < agenda->gap_from_ns ? agenda->gap_from_ns : agenda->gap_to_ns;
    agenda->edge_ns = MIN(gap_ns, agenda->bin_end_ns);
}

/* Stretches that end come before those that begin. */
void agenda_catch_up(struct agenda *agenda, uint64_t now_ns)
{
    if (UNLIKELY(agenda->edge_ns <= now_ns))
        pass_edges(agenda, now_ns);
    for (;;) {
        while (agenda->stretches.due_ns <= now_ns)
            end_stretch(agenda);
        if (agenda->mark_ns > now_ns)
            break;
        begin_mark(agenda);
    }
    if (agenda->leg_ns <= now_ns)
        begin_leg(agenda);
    uint64_t due_ns =
        MIN(MIN(agenda->stretches.due_ns, agenda->edge_ns), MIN(agenda->mark_ns, agenda->leg_ns));
    agenda->instead = now_ns >= agenda->gap_from_ns ? ACTIVITY_UNTRACED : ACTIVITY_OUTSIDE;
    if (now_ns < agenda->waiting_until_ns) {
        agenda->instead = ACTIVITY_WAITING;
        due_ns = MIN(due_ns, agenda->waiting_until_ns);
    }
    agenda->due_ns = due_ns;
}

void agenda_open(struct agenda *agenda, const struct location *location,
                 struct questions *questions, struct agenda_input *input)
{
    *agenda = (struct agenda){
        .path = questions_ask(questions, QUESTION_PATH, (struct wait_group){0}),
        .open_late = ARRAY_OF(size_t),
        .location = location,
        .input = input,
        .bin_ns = utilization_bin_ns(location->analysis->wall_ns),
    };
    stretches_open(&agenda->stretches, questions);
    delays_mark(&input->delays, location, questions, &agenda->marks);
    take_next_mark(agenda);
    while (input->next_leg && input->next_leg->location < location->id)
        input->next_leg = sorter_next(&input->legs);
    note_next_leg(agenda);
}

void agenda_close(struct agenda *agenda)
{
    stretches_close(&agenda->stretches);
    sorter_close(&agenda->marks);
    array_free(&agenda->open_late);
}
