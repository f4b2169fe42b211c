#include "analysis/profile/context_groups.h"

#include <string.h>

#include "analysis/profile/context_drafts.h"
#include "analysis/symbols/user_code.h"
#include "util/common.h"

#define MOST 0.5
#define NEARLY_ALL 0.8

/* A member of the part that has this share of the measure. Without one, its context is NULL. */
static struct member find_main(const struct grouping *work, struct members members, member_key *key,
                               size_t level, double min_share)
{
    const struct sums whole = sums_of(members);
    sort_into_parts(members, key, level);
    for (struct members part; take_part(&members, &part);)
        if (share_in(sums_of(part), whole, work->measure) > min_share)
            return *part.first;
    return (struct member){0};
}

static struct named_line named_line_of(struct caller caller)
{
    return (struct named_line){caller.function, caller.file, caller.line};
}

static bool is_in_library(struct member member)
{
    return member.context && !member.context->is_own;
}

static void describe_inside(const struct grouping *work, struct members members,
                            struct context_group *group)
{
    const struct member routine = find_main(work, members, by_routine, 0, MOST);
    const struct member entry = find_main(work, members, by_entry, 0, MOST);
    const struct member library = find_main(work, members, by_library, 0, MOST);
    const struct member action = find_main(work, members, by_action, 0, MOST);
    if (is_in_library(routine)) {
        group->routine = routine.context->routine;
        group->library = routine.context->library;
    } else if (is_in_library(library)) {
        group->library = library.context->library;
    }
    if (is_in_library(entry)) {
        const struct context *context = entry.context;
        group->entry_library = context->entry_library;
        const bool is_same_library = strcmp(context->entry_library, group->library) == 0;
        if (!*group->routine && (is_same_library || !*group->library)) {
            group->routine = context->entry;
            group->library = context->entry_library;
        } else if (!is_same_library || strcmp(context->entry, group->routine) != 0) {
            group->through =
                *context->entry || is_same_library ? context->entry : context->entry_library;
        }
    }
    if (action.context) {
        group->action = action.context->action;
        group->io_file = action.context->io_file;
    }
    if (routine.context && routine.context->is_own && !routine.depth) {
        group->is_nameless = true;
        group->library = routine.context->library;
    }
}

static void describe_place(const struct grouping *work, const struct draft *draft,
                           struct context_group *group)
{
    const struct member any = *draft->members.first;
    size_t level = MIN(draft->detail.callers, any.depth - 1);
    const struct member line = find_main(work, draft->members, by_line, level, MOST);
    struct caller place = function_at(line.context ? &line : &any, level);
    place.line = line.context ? place.line : place.function_line;
    group->place = named_line_of(place);
    if (level)
        *(*group->routine || *group->library ? &group->through : &group->routine) =
            function_at(&any, 0).function;
    const struct member caller = find_main(work, draft->members, by_line, ++level, NEARLY_ALL);
    if (caller.context)
        group->called_from = named_line_of(function_at(&caller, level));
}

/* The time under the user's functions that the model has from `first` to `last`. Those after the
 * first must be at the same lines. With an entry, only the time in that counts. */
static uint64_t time_under(const struct grouping *work, const struct member *model, size_t first,
                           size_t last, bool with_entry)
{
    uint64_t ns = 0;
    ARRAY_EACH (const struct member, member, &work->all) {
        size_t level = 0;
        while (!with_entry && level < member->depth &&
               strcmp(function_at(member, level).function, function_at(model, first).function) != 0)
            level++;
        bool fits = level < member->depth && member->context->class != ACTIVITY_IS_OFF_CPU &&
                    (!with_entry || by_detail(member, 0) == by_detail(model, 0));
        for (size_t i = first + !with_entry; fits && i <= last; i++)
            fits = by_line(member, level + i - first) == by_line(model, i);
        ns += fits ? member->context->ns[CONTEXT_TIME] : 0;
    }
    return ns;
}

static void offer_subject(const struct grouping *work, struct context_group *group,
                          const struct member *model, size_t first, size_t last, bool with_entry)
{
    if (group->share_of_subject >= NEARLY_ALL)
        return;
    const double own_ns = (double)group->ns[CONTEXT_TIME];
    const double all_ns = (double)MAX(time_under(work, model, first, last, with_entry), 1);
    const double share = MIN(own_ns, all_ns) / MAX(own_ns, all_ns);
    if (share <= group->share_of_subject)
        return;
    const struct context *context = model->context;
    SCOPED(buffer) text = {0};
    if (with_entry)
        put_caller(*context->entry ? context->entry : context->entry_library, "", 0, &text);
    for (size_t i = first; i <= last; i++) {
        const struct caller caller = function_at(model, i);
        put_caller(caller.function, caller.file, text.size ? caller.line : 0, &text);
    }
    group->subject = pool_keep(work->pool, buffer_text(&text));
    group->share_of_subject = share;
}

/* The simplest name that fits wins. */
static void choose_subject(const struct grouping *work, const struct draft *draft,
                           struct context_group *group)
{
    const struct member any = *draft->members.first;
    const struct member entry = find_main(work, draft->members, by_detail, 0, NEARLY_ALL);
    const bool has_entry =
        is_in_library(entry) && (*entry.context->entry || *entry.context->entry_library);
    if (!any.depth) {
        const bool is_one =
            has_entry && *entry.context->entry &&
            (draft->detail.by_entry || is_system_library(outer_library(any.context)));
        group->subject = is_one ? entry.context->entry : outer_library(any.context);
        group->share_of_subject = *group->subject != '\0';
        return;
    }
    const size_t level = MIN(draft->detail.callers, any.depth - 1);
    offer_subject(work, group, &any, level, level, false);
    if (level)
        offer_subject(work, group, &any, 0, level, false);
    if (has_entry)
        offer_subject(work, group, &entry, 0, level, true);
}

/* "[off-CPU] < checkpoint". */
static void name_part_of_stand_in(const struct grouping *work, const struct draft *draft,
                                  struct context_group *group)
{
    const struct member *any = draft->members.first;
    SCOPED(buffer) text = {0};
    put_caller(group->stand_in, "", 0, &text);
    for (size_t i = 0; i <= MIN(draft->detail.callers, any->depth - 1); i++) {
        const struct caller caller = function_at(any, i);
        put_caller(caller.function, caller.file, i || draft->detail.by_entry ? caller.line : 0,
                   &text);
    }
    group->subject = pool_keep(work->pool, buffer_text(&text));
    group->share_of_subject = 1;
}

static struct context_group blank_group(struct sums sums)
{
    struct context_group group = {
        .samples = sums.samples, .stand_in = "", .io_file = "", .subject = ""};
    group.place = group.called_from = (struct named_line){"", ""};
    group.routine = group.library = group.through = group.entry_library = "";
    memcpy(group.ns, sums.ns, sizeof group.ns);
    return group;
}

static struct context_group describe(const struct grouping *work, const struct draft *draft)
{
    const struct sums sums = sums_of(draft->members);
    const struct member any = *draft->members.first;
    struct context_group group = blank_group(sums);
    group.key = draft->key;
    group.class = (enum activity_class)any.context->class;
    describe_inside(work, draft->members, &group);
    if (any.depth)
        describe_place(work, draft, &group);
    if (is_stand_in(&any))
        group.stand_in = any.context->function;
    if (!is_stand_in(&any))
        choose_subject(work, draft, &group);
    else if (any.depth)
        name_part_of_stand_in(work, draft, &group);
    return group;
}

/* Members that need not share a function are described by the group that has most of them. */
static struct context_group describe_mixed(const struct grouping *work, const struct draft *draft)
{
    SCOPED(array) parts = draft_groups(work, draft->members);
    const struct draft *largest = parts.count ? parts.items : draft;
    const struct sums sums = sums_of(draft->members);
    const struct context *any = draft->members.first->context;
    struct context_group group = (double)largest->ns > MOST * (double)draft->ns
                                     ? describe(work, largest)
                                     : blank_group(sums);
    group.class = (enum activity_class)any->class;
    group.stand_in = group.subject = any->function;
    group.key = draft->key;
    group.samples = sums.samples;
    memcpy(group.ns, sums.ns, sizeof group.ns);
    group.share_of_subject = 1;
    return group;
}

struct array contexts_group(const struct contexts *contexts, enum context_measure measure,
                            size_t most, struct array *members, struct pool *pool)
{
    struct grouping work = {pool, measure, members_of(contexts)};
    const struct members all = whole_of(&work.all);
    SCOPED(array) drafts =
        measure == CONTEXT_BLAME ? draft_with_stand_ins(&work, all) : draft_groups(&work, all);
    struct array groups = ARRAY_OF(struct context_group);
    drafts.count = MIN(drafts.count, most);
    ARRAY_EACH (const struct draft, draft, &drafts) {
        const struct context_group group =
            draft->is_mixed ? describe_mixed(&work, draft) : describe(&work, draft);
        array_push(&groups, &group);
        MEMBERS_EACH (member, draft->members)
            if (members)
                array_push(members, &(struct membership){member->context->key, group.key});
    }
    array_free(&work.all);
    return groups;
}

struct context_group contexts_of_library(const struct contexts *contexts,
                                         enum context_measure measure, const char *library)
{
    struct grouping work = {NULL, measure, members_of(contexts)};
    SCOPED(array) inside = ARRAY_OF(struct member);
    ARRAY_EACH (const struct member, member, &work.all)
        if (!is_stand_in(member) && (strcmp(member->context->library, library) == 0 ||
                                     strcmp(member->context->entry_library, library) == 0))
            array_push(&inside, member);
    struct context_group group = blank_group((struct sums){0});
    if (inside.count) {
        const struct members members = whole_of(&inside);
        const struct sums sums = sums_of(members);
        const struct member routine = find_main(&work, members, by_routine, 0, MOST);
        const struct member caller = find_main(&work, members, by_line, 0, MOST);
        group = blank_group(sums);
        group.routine = routine.context ? routine.context->routine : "";
        if (caller.context)
            group.called_from = named_line_of(function_at(&caller, 0));
    }
    group.library = group.subject = library;
    group.share_of_subject = 1;
    array_free(&work.all);
    return group;
}

struct named_line contexts_blamed_branch(const struct contexts *contexts)
{
    struct branch {
        uint64_t key, ns, blame_ns;
        struct caller caller;
    } all = {0};
    SCOPED(array) members = members_of(contexts);
    SCOPED(table) branches = TABLE_OF(struct branch, 1);
    ARRAY_EACH (const struct member, member, &members) {
        const struct context *context = member->context;
        for (size_t level = 0; context->class == ACTIVITY_IS_WORK && level <= member->depth;
             level++) {
            struct branch *branch =
                level < member->depth
                    ? table_get(&branches, &(uint64_t){by_function(member, level)})
                    : &all;
            if (!branch)
                break;
            branch->caller = function_at(member, level);
            branch->ns += context->ns[CONTEXT_TIME];
            branch->blame_ns += context->ns[CONTEXT_BLAME];
        }
    }
    struct branch best = {.ns = (uint64_t)(NEARLY_ALL * (double)all.ns),
                          .caller = {.function = ""}};
    table_sort(&branches, by_first_word);
    TABLE_EACH (const struct branch, branch, &branches)
        if ((double)branch->blame_ns >= NEARLY_ALL * (double)all.blame_ns && branch->ns < best.ns)
            best = *branch;
    return (struct named_line){best.caller.function, best.caller.file, best.caller.function_line};
}
