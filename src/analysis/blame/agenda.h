/* What holds at each moment of a location's sweep: the stretches that are open, and whether it
 * waits or is not traced. */
#pragma once

#include "analysis/blame/delays.h"
#include "analysis/blame/stretches.h"
#include "analysis/waits/critical_path.h"

/* What blame and the critical path ask about a worker's locations. */
struct agenda_input {
    struct delays delays;
    struct sorter legs;
    const struct path_leg *next_leg;
};

/* Collective. Reads a spool of struct wait_span. */
void agenda_input_open(struct agenda_input *input, const struct analysis *analysis,
                       struct spool *waits);
void agenda_input_close(struct agenda_input *input);

struct agenda {
    uint64_t due_ns;            /* All below holds until then. */
    enum activity_kind instead; /* What hides the location's own activity, or ACTIVITY_OUTSIDE. */
    struct stretches stretches;
    size_t path;            /* The question about the critical path. */
    struct array open_late; /* The questions of that kind that have a stretch open. */
    struct wait_group waiting_in;

    const struct location *location;
    struct agenda_input *input;
    struct sorter marks;
    const struct mark *mark;           /* The next to begin. */
    uint64_t mark_ns, leg_ns, edge_ns; /* When the next of each is due. Bins and gaps have edges. */
    uint64_t waiting_until_ns;
    uint64_t bin_ns, bin_end_ns;
    struct gap gap; /* The next pause, or the like. */
    uint64_t gap_from_ns, gap_to_ns;
};

/* Locations must come in rising order. */
void agenda_open(struct agenda *agenda, const struct location *location,
                 struct questions *questions, struct agenda_input *input);
void agenda_close(struct agenda *agenda);

/* Due whenever the sweep has reached `due_ns`. */
void agenda_catch_up(struct agenda *agenda, uint64_t now_ns);

HOT struct question *agenda_question(const struct agenda *agenda, size_t position)
{
    return question_at(agenda->stretches.questions, position);
}

/* The width of the bins of utilization: 1 ms, doubled until few enough cover the run. */
uint64_t utilization_bin_ns(uint64_t wall_ns);
