#include "cli/output.h"
#include "cli/side.h"
#include "output/common/draft.h"
#include "output/scaling/scaling.h"
#include "util/memory.h"
#include "util/quantity.h"
#include "util/text.h"
#include "util/typed.h"

#define MAX_PREDICTED_SIZE 100000000

static struct option weak_option = {
    "weak", NULL, "The problem grows with the cores, so the time should stay the same."};
static struct option predict_option = {
    "predict", "N", "Predicts the time on N ranks, or threads if those are what the runs vary.",
    .only_once = true};
static struct option output_option = {
    "output",           "FILE", "Also writes a page with plots.", .letter = 'o', .only_once = true,
    .is_verbatim = true};

/* The answer writes "1,024 ranks". */
static int64_t wanted_size(void)
{
    uint64_t size = 0;
    if (!predict_option.value)
        return 0;
    struct path number = path_format("%s", predict_option.value);
    char *noun = strrchr(number.text, ' ');
    if (noun && text_choice(noun + 1, WORDS("ranks", "threads", "cores")) >= 0)
        *noun = '\0';
    if (!parse_count(typed_unwrap(number.text), &size) || size < 1 || size > MAX_PREDICTED_SIZE)
        refuse_value(&predict_option, "a whole number from 1 to 100,000,000");
    return (int64_t)size;
}

static void write_page(const struct study *study, const char *path, struct error *error)
{
    SCOPED(buffer) page = {0};
    struct draft draft;
    int64_t deadline_ns; /* Writing takes a moment, so a signal can wait for its end. */
    scaling_as_page(study, &page);
    if (memory_ran_out())
        error_set(error, "out of memory");
    if (error_is_set(error) || draft_open(&draft, path, false, &deadline_ns, error) < 0)
        return;
    if (fwrite(page.data, 1, page.size, draft.file) != page.size)
        error_set_errno(error, "cannot write %s", draft.name);
    draft_close(&draft, error);
}

static void answer(struct study_request request, side_runs runs, bool as_json, struct arena *arena,
                   struct error *error)
{
    const char *page = output_option.value;
    struct study study;
    struct buffer text = {0};
    LIST_EACH (run, runs)
        LIST_ADD(arena, request.inputs, {(*run)->path, (*run)->stored.merged.summary});
    if (study_make(&study, &request, arena, error) == 0 && page)
        write_page(&study, page, error);
    if (!error_is_set(error) && (!page || strcmp(page, "-") != 0)) {
        (as_json ? scaling_as_json : scaling_as_text)(&study, &text);
        if (page && !as_json)
            buffer_format(&text, "\nThe plots are in %s. Open it in a browser.\n", page);
        print_answer(&text, error);
    }
}

/* In `-o *.json`, the shell would make the first summary the page. */
static void check_page(const char *path, struct error *error)
{
    char start[2];
    struct stat status;
    if (!*path)
        usage_error("-o: the name is empty");
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        *file_read_start(path, start, sizeof start) == '{')
        error_set(error, "%s holds JSON, which the page would replace; name another file with -o",
                  path);
    else
        draft_check(path, error);
}

static int scale(char **operands)
{
    const bool as_json = wants_json();
    struct study_request request = {.is_weak = weak_option.uses, .wanted_size = wanted_size()};
    struct error error = {0};
    struct arena arena = {0};
    side_runs runs = {0};
    size_t count = 0;
    while (operands[count])
        count++;
    if (output_option.value)
        check_page(output_option.value, &error);
    if (!error_is_set(&error) &&
        side_open(&runs, operands, count, SIDE_OF_ANY_JOBS | OPEN_WITH_SERIALISATION, &arena,
                  &error) == 0) {
        if (count == 1 && runs.count == 1)
            usage_error("the second RUN is missing");
        answer(request, runs, as_json, &arena, &error);
    }
    side_free(&runs);
    arena_free(&arena);
    return error_is_set(&error) ? fail(&error) : finish_output();
}

const struct command scale_command = {
    "scale",
    "RUN RUN... [--weak] [--predict N] [-o FILE.html] " FORMAT_USAGE,
    "Says what stops a program from scaling",
    scale,
    "The runs have different numbers of ranks or threads, and come in any order. Runs of one size "
    "are repeats. A RUN may also be a summary.json, or a folder of runs. From four sizes on, it "
    "fits models of the time.",
    {"mpiprof scale n2.mpiprof n4.mpiprof",
     "mpiprof scale n2.mpiprof n4.mpiprof --weak -o scaling.html"},
    {"RUN"},
    {&weak_option, &predict_option, &output_option, &format_option},
    .last_repeats = true,
};
