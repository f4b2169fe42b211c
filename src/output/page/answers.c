#include "output/page/answers.h"

#include <stdlib.h>

#include "output/answers/answers.h"
#include "output/page/names.h"

/* With these, the answers take less than a tenth of the page. */
#define PAGE_BYTES_PER_BRANCH 2500
#define PAGE_BYTES_PER_LISTING 25000
#define MAX_BRANCHES 20000
#define MAX_LISTINGS 2000

static void end_answer(const struct error *error, struct buffer *text)
{
    json_t *why = error_is_set(error) ? json_from_text(error->text) : NULL;
    char *quoted = why ? json_dumps(why, JSON_ENCODE_ANY) : NULL;
    if (quoted)
        buffer_format(text, "{\"error\":%s}", quoted);
    buffer_put(text, "", 1);
    free(quoted);
    json_decref(why);
}

static void add_trees(struct blob_list *list, const struct selection *selection,
                      struct analysed *trace, uint64_t max_bytes)
{
    struct tree_question questions[2];
    struct tree trees[COUNT_OF(questions)];
    struct error error = {0};
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        questions[i] = (struct tree_question){
            TREE_DOWN, .max_depth = UINT64_MAX, .opens_libraries = i,
            .max_branches = MIN(max_bytes / PAGE_BYTES_PER_BRANCH, MAX_BRANCHES),
            .is_hurried = true};
    trees_build(selection, trace, questions, trees, COUNT_OF(trees), &error);
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        struct buffer *text = blob_list_add(list, NULL, 0);
        if (!error_is_set(&error))
            report_tree(selection->merged->summary, &trees[i], true, text);
        end_answer(&error, text);
    }
}

static void add_source(struct blob_list *list, const struct selection *selection,
                       struct analysed *trace, const struct answers_request *request)
{
    const struct source_question question = {
        .folder = request->source_folder,
        .whole_functions = MIN(request->page_bytes / PAGE_BYTES_PER_LISTING, MAX_LISTINGS)};
    struct source_lines lines;
    struct error error = {0};
    struct buffer *text = blob_list_add(list, NULL, 0);
    if (source_lines_find(selection, trace, &question, &lines, &error) == 0)
        report_source(selection->merged->summary, &lines, true, text);
    else
        complain("the page gets no source lines: %s", error.text);
    end_answer(&error, text);
}

void answers_add(struct blob_list *list, const struct selection *selection, struct analysed *trace,
                 const struct answers_request *request)
{
    add_trees(list, selection, trace, request->page_bytes);
    if (request->has_source)
        add_source(list, selection, trace, request);
}
