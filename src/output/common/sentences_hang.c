/* report_hang: who waits for whom in a job that does not go on. */
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/common/sentences.h"

#define MAX_LINKS 8
#define MAX_COLLECTIVES 4

static void put_chain(rank_list chain, struct buffer *line)
{
    const size_t length = chain.count;
    if (!length)
        return;
    const bool closes = chain.rows[0] == chain.rows[length - 1];
    buffer_format(line, "rank %jd waits for ", chain.rows[0]);
    if (closes && length == 2) {
        buffer_format(line, "a call that only it could make");
        return;
    }
    for (size_t i = 1; i < length; i++) {
        if (i < MAX_LINKS || i + 1 == length)
            buffer_format(line, "%srank %jd", i == 1 ? "" : ", which waits for ", chain.rows[i]);
        else if (i == MAX_LINKS)
            buffer_format(line, ", and so on to rank %jd", chain.rows[length - 2]);
    }
    if (!closes)
        buffer_format(line, ", which has reached MPI_Finalize");
}

static void put_condition(text_list unless, struct buffer *line)
{
    LIST_EACH (word, unless)
        buffer_format(line, " %s %s", word == unless.rows ? "Only" : "or",
                      strcmp(*word, "polling") == 0 ? "a loop of polls that gives up"
                                                    : "a thread that is now outside MPI");
    if (unless.count)
        buffer_format(line, " can end this.");
}

static void add_deadlock(const struct deadlock_summary *deadlock, const char *title,
                         struct buffer *out)
{
    if (!deadlock->known)
        return;
    SCOPED(buffer) line = {0};
    buffer_format(&line, "%s of ", title);
    put_ranks(deadlock->ranks, "rank", &line);
    buffer_format(&line, ": ");
    put_chain(deadlock->chain, &line);
    buffer_format(&line, ".");
    if (deadlock->blocked.count) {
        put_ranks(deadlock->blocked, " Rank", &line);
        buffer_format(&line, " %s stuck behind it.", deadlock->blocked.count == 1 ? "is" : "are");
    }
    put_condition(deadlock->unless, &line);
    paragraph(out, "%s", buffer_text(&line));
}

static const char *verb_for(rank_list ranks)
{
    return ranks.count == 1 ? "has" : "have";
}

static void add_collective(const struct meeting_summary *row, struct buffer *out)
{
    SCOPED(buffer) line = {0};
    put_ranks(row->waiting, "Rank", &line);
    buffer_format(&line, " %s waited up to %s for %s, collective %s on %s.", verb_for(row->waiting),
                  figure_duration(row->time_s).text, row->call,
                  figure_count((double)row->number).text, or_empty(row->communicator));
    if (row->absent.count) {
        put_ranks(row->absent, " Rank", &line);
        buffer_format(&line, " %s not reached it.", verb_for(row->absent));
    }
    if (row->differing.count) {
        put_ranks(row->differing, " Rank", &line);
        buffer_format(&line, " %s made another call in its place, or named another root.",
                      verb_for(row->differing));
    }
    paragraph(out, "%s", buffer_text(&line));
}

void report_hang(const struct run_summary *summary, struct buffer *out)
{
    const size_t size = out->size;
    const size_t count = summary->live.collectives.count;
    add_deadlock(&summary->deadlock, "Deadlock", out);
    add_deadlock(&summary->live.suspected_deadlock, "Standstill", out);
    for (size_t i = 0; i < MIN(count, MAX_COLLECTIVES); i++)
        add_collective(&summary->live.collectives.rows[i], out);
    if (count > MAX_COLLECTIVES)
        buffer_format(out, "... and %zu more such collectives.\n", count - MAX_COLLECTIVES);
    if (out->size > size)
        buffer_format(out, "\n");
}
