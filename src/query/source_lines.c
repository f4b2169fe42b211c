#include "query/source_lines.h"

#include "analysis/symbols/stack_pattern.h"
#include "query/portions.h"
#include "util/hash.h"
#include "util/memory.h"

#define MAX_UNASKED_LISTINGS 5
#define MIN_UNASKED_SHARE 0.005 /* Of the selection, for a function and for a line. */
#define CONTEXT_LINES 2
#define MAX_BRIDGED_LINES 40 /* Between two lines of a function that was asked for. */

struct sums {
    double total_ns, self_ns, mpi_ns, wait_ns;
    uint64_t last_portion; /* So that recursion counts once. */
};

struct function_sums {
    uint64_t key; /* Of the function and the file. */
    const char *name, *file, *module;
    uint64_t line;
    double nearest_ns; /* In which it was the innermost of the user's functions. */
    struct sums sums;
};

struct line_sums {
    uint64_t function, line; /* Zero is no line. */
    struct sums sums;
};

struct gathering {
    const struct source_question *question;
    struct arena *arena;
    struct table functions, lines;
    uint64_t portions;
    bool has_waits, has_met_function;
};

static const char *file_of(const struct frame *frame)
{
    return frame->line && *frame->file ? frame->file : frame->function_file;
}

static bool is_asked_for(const struct source_question *question, const struct frame *frame)
{
    return !question->function || (function_is_named(frame->function, question->function) &&
                                   (!question->function_file ||
                                    strcmp(frame->function_file, question->function_file) == 0));
}

static bool wants_all_lines(const struct source_question *question)
{
    return question->function || question->whole_functions;
}

static const struct frame *nearest_with_source(struct stack stack)
{
    const struct frame *any = NULL;
    STACK_EACH (frame, stack) {
        if (*file_of(frame) && frame->is_user)
            return frame;
        any = !any && *file_of(frame) ? frame : any;
    }
    return any;
}

static void add_to(struct sums *sums, const struct portion *portion, uint64_t number, bool is_self)
{
    if (sums->last_portion == number)
        return;
    sums->last_portion = number;
    sums->total_ns += portion->ns;
    sums->self_ns += is_self ? portion->ns : 0;
    sums->mpi_ns += portion->kind == PORTION_MPI_CALL ? portion->ns : 0;
    sums->wait_ns += portion->wait_ns;
}

static void add_portion(void *context, const struct portion *portion)
{
    struct gathering *work = context;
    const struct frame *nearest = nearest_with_source(portion->stack);
    work->portions++;
    for (size_t i = 0; i < portion->stack.depth; i++) {
        const struct frame *frame = &portion->stack.frames[i];
        const char *file = file_of(frame);
        if (!is_asked_for(work->question, frame))
            continue;
        work->has_met_function = true;
        const uint64_t key = hash_text(frame->key, file);
        struct function_sums *function = *file ? table_get(&work->functions, &key) : NULL;
        struct line_sums *line =
            function ? table_get(&work->lines, (uint64_t[]){key, frame->line}) : NULL;
        if (!line)
            continue;
        if (!function->name)
            *function = (struct function_sums){
                key, arena_text(work->arena, frame->function), arena_text(work->arena, file),
                arena_text(work->arena, frame->module),
                strcmp(file, frame->function_file) == 0 ? frame->function_line : 0};
        function->nearest_ns += frame == nearest ? MAX(portion->ns, portion->wait_ns) : 0;
        add_to(&function->sums, portion, work->portions, !i);
        add_to(&line->sums, portion, work->portions, !i);
    }
}

static struct line_times times_of(const struct gathering *work, struct sums sums)
{
    return (struct line_times){SECONDS(sums.total_ns), SECONDS(sums.self_ns), SECONDS(sums.mpi_ns),
                               number_if(work->has_waits, SECONDS(sums.wait_ns))};
}

/* The lines that have enough time, and those that help to read them if there is a text. */
static struct array lines_to_show(const struct gathering *work,
                                  const struct function_sums *function, double min_ns,
                                  bool has_text)
{
    struct array shown = RANGES_EMPTY;
    const uint32_t context = has_text ? CONTEXT_LINES : 0;
    const uint32_t first = (uint32_t)MAX(function->line, 1);
    if (has_text && function->line)
        ranges_add(&shown, first, first);
    TABLE_EACH (const struct line_sums, line, &work->lines) {
        if (line->function != function->key || !line->line || line->line > INT32_MAX ||
            MAX(line->sums.total_ns, line->sums.wait_ns) < min_ns)
            continue;
        const uint32_t number = (uint32_t)line->line;
        const struct range *last = array_last(&shown);
        uint32_t from = MIN(number, MAX(number - MIN(context, number), first));
        if (has_text && wants_all_lines(work->question) && last && from > last->last &&
            from - last->last <= MAX_BRIDGED_LINES)
            from = last->last;
        ranges_add(&shown, from, number + context);
    }
    return shown;
}

static struct sums sums_at(const struct gathering *work, uint64_t function, uint64_t number)
{
    const struct line_sums *line = table_find(&work->lines, (uint64_t[]){function, number});
    return line ? line->sums : (struct sums){0};
}

static struct source_listing listing_of(const struct gathering *work, const struct merged *merged,
                                        const struct function_sums *function, double min_ns)
{
    struct arena *arena = work->arena;
    SCOPED(source_file) source;
    source_file_open(&source, merged, function->module, function->file, work->question->folder);
    struct source_listing listing = {
        code_place_of(arena, function->name, function->file, function->line),
        function->module,
        source.state == SOURCE_MISSING ? NULL : arena_text(arena, source.path.text),
        source.state,
        source_state_name(source.state),
        times_of(work, function->sums),
        SECONDS(sums_at(work, function->key, 0).total_ns)};
    const bool has_text =
        source.state <= SOURCE_UNCHECKED || (listing.path && work->question->shows_changed);
    SCOPED(array) shown = lines_to_show(work, function, min_ns, has_text);
    struct line_place place = {0};
    LIST_OPEN(listing.lines);
    ARRAY_EACH (const struct range, range, &shown) {
        for (uint64_t number = range->first; number <= range->last; number++) {
            const struct sums sums = sums_at(work, function->key, number);
            const char *text =
                has_text ? source_file_line(&source, number, &place, &arena->texts) : NULL;
            if (text || sums.last_portion)
                LIST_ADD(arena, listing.lines, {(int64_t)number, times_of(work, sums), text});
        }
    }
    return listing;
}

static int nearest_first(const void *left, const void *right)
{
    const struct function_sums *a = left;
    const struct function_sums *b = right;
    return a->nearest_ns != b->nearest_ns ? COMPARE(b->nearest_ns, a->nearest_ns)
                                          : COMPARE(a->key, b->key);
}

static int by_line(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

static void list_functions(struct gathering *work, const struct merged *merged,
                           struct source_lines *answer)
{
    const struct source_question *question = work->question;
    const size_t most =
        question->whole_functions ? question->whole_functions : MAX_UNASKED_LISTINGS;
    const double min_ns =
        wants_all_lines(question) ? 0 : MIN_UNASKED_SHARE * answer->selection.time_s * NS_PER_S;
    table_sort(&work->functions, nearest_first);
    table_sort(&work->lines, by_line);
    LIST_OPEN(answer->listings);
    TABLE_EACH (const struct function_sums, function, &work->functions) {
        if (question->function || !answer->listings.count ||
            (answer->listings.count < most && function->nearest_ns >= min_ns))
            LIST_ADD(work->arena, answer->listings, listing_of(work, merged, function, min_ns));
        else
            answer->more_listings++;
    }
}

int source_lines_find(const struct selection *selection, struct analysed *trace,
                      const struct source_question *question, struct source_lines *answer,
                      struct error *error)
{
    struct gathering work = {question, &selection->merged->arena, TABLE_OF(struct function_sums, 1),
                             TABLE_OF(struct line_sums, 2),
                             .has_waits = selection_has_waits(selection)};
    *answer = (struct source_lines){0};
    if (portions_walk(selection, trace, &(struct portion_sink){&work, add_portion},
                      &answer->selection, error) == 0)
        list_functions(&work, selection->merged, answer);
    if (memory_ran_out())
        error_set(error, "out of memory");
    if (!work.has_met_function)
        error_set(error, "no stack in that selection has '%s'", or_empty(question->function));
    if (!answer->listings.count)
        error_set(error, "the run has no source lines for %s; build it with -g",
                  question->function ? question->function : "its program");
    table_free(&work.functions);
    table_free(&work.lines);
    return error_is_set(error) ? -1 : 0;
}
