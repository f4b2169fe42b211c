#include "analysis/profile/context_groups.h"

#include <stdlib.h>

#include "analysis/symbols/user_code.h"
#include "util/common.h"
#include "util/hash.h"

#define MIN_PART_SHARE 0.1 /* Of a group's time, for a part to count as cleared of blame. */
#define MIN_PART_SAMPLES 20
#define CLEARED_DIVISOR 4     /* Such a part has at most its share of the blame, divided by this. */
#define MIN_GUILTY_SHARE 0.25 /* Of the blame, for a part's rank to count. */
#define MOST 0.5
#define NEARLY_ALL 0.8

/* A context, with the user's functions in it from the innermost on. */
struct member {
    uint64_t part; /* What it is being sorted by. */
    const struct context *context;
    size_t depth;
    const struct caller *callers[MAX_CONTEXT_CALLERS];
};

struct members {
    struct member *first, *end;
};

#define MEMBERS_EACH(member, members)                                                              \
    for (struct member * (member) = (members).first; (member) < (members).end; (member)++)

/* How far a group has been split. */
struct detail {
    bool by_entry;
    size_t callers;
};

struct draft {
    uint64_t ns, key;
    struct members members;
    struct detail detail;
    bool is_mixed; /* All the time of a stand-in, whichever functions it lies in. */
};

struct grouping {
    struct pool *pool;
    enum context_measure measure;
    struct array all; /* struct member */
};

static bool runs_named_code(const struct context *context)
{
    return context->is_own && *context->routine;
}

/* One of the member's user functions. It has no name beyond the outermost. */
static struct caller function_at(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    if (level >= member->depth)
        return (struct caller){.function = "", .file = ""};
    if (runs_named_code(context) && !level--)
        return (struct caller){.line = context->line,
                               .function_line = context->line,
                               .function = context->function,
                               .file = context->file};
    return *member->callers[level];
}

static struct array members_of(const struct contexts *contexts)
{
    struct array all = ARRAY_OF(struct member);
    TABLE_EACH (const struct context, context, &contexts->all) {
        struct member member = {.context = context};
        for (const struct caller *caller = caller_at(contexts, context->callers);
             caller && member.depth < MAX_CONTEXT_CALLERS;
             caller = caller_at(contexts, caller->outer))
            member.callers[member.depth++] = caller;
        member.depth += runs_named_code(context);
        if (context->class != ACTIVITY_IS_NOT_OWN)
            array_push(&all, &member);
    }
    return all;
}

static struct members whole_of(const struct array *all)
{
    return all->count ? (struct members){all->items, (struct member *)all->items + all->count}
                      : (struct members){0};
}

/* The ways to tell members apart. `level` matters to the last alone. */
typedef uint64_t member_key(const struct member *member, size_t level);

static const char *outer_library(const struct context *context)
{
    return *context->entry_library ? context->entry_library : context->library;
}

static uint64_t by_function(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    const struct caller function = function_at(member, level);
    if (member->depth)
        return hash_text(hash_word(context->class, function.function_line), function.function);
    if (is_system_library(outer_library(context)))
        return hash_text(context->class, context->entry);
    return hash_text(context->class,
                     *outer_library(context) ? outer_library(context) : context->function);
}

static bool is_stand_in(const struct member *member)
{
    const struct context *context = member->context;
    return (context->class != ACTIVITY_IS_WORK && context->class != ACTIVITY_IS_IO) ||
           (!member->depth && *context->function == '[');
}

static uint64_t by_stand_in(const struct member *member, size_t level)
{
    return is_stand_in(member) ? hash_text(0, member->context->function)
                               : by_function(member, level);
}

static uint64_t by_routine(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    return context->is_own ? level : hash_text(hash_text(0, context->routine), context->library);
}

static uint64_t by_library(const struct member *member, size_t level)
{
    return member->context->is_own ? level : hash_text(0, member->context->library);
}

static uint64_t by_entry(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    return hash_text(hash_text(level, context->entry), context->entry_library);
}

static uint64_t by_action(const struct member *member, size_t level)
{
    return hash_text(level + member->context->action, member->context->io_file);
}

static uint64_t by_line(const struct member *member, size_t level)
{
    return hash_text(function_at(member, level).line, function_at(member, level).function);
}

/* Level 0 is what the function calls, and each further one is a caller more. */
static uint64_t by_detail(const struct member *member, size_t level)
{
    uint64_t key = level ? 0 : by_entry(member, function_at(member, 0).line);
    for (size_t i = 1; i <= level; i++)
        key = hash_word(key, by_line(member, i));
    return key;
}

/* Calls of the C library are a part of the function's own work. */
static uint64_t by_library_call(const struct member *member, size_t level)
{
    const char *library = member->context->entry_library;
    return member->depth && !is_stand_in(member) && *library && !is_system_library(library)
               ? by_detail(member, 0)
               : level;
}

static int by_part(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    return a->part != b->part ? COMPARE(a->part, b->part)
                              : COMPARE(a->context->key, b->context->key);
}

static void sort_into_parts(struct members members, member_key *key, size_t level)
{
    MEMBERS_EACH(member, members)
    member->part = key(member, level);
    if (members.first != members.end)
        qsort(members.first, (size_t)(members.end - members.first), sizeof(struct member), by_part);
}

/* Takes the first part off sorted members. False if none is left. */
static bool take_part(struct members *rest, struct members *part)
{
    *part = (struct members){rest->first, rest->first};
    while (part->end < rest->end && part->end->part == part->first->part)
        part->end++;
    rest->first = part->end;
    return part->first != part->end;
}

struct sums {
    uint64_t samples, ns[CONTEXT_MEASURES];
    const struct context *most_blamed;
};

static struct sums sums_of(struct members members)
{
    struct sums sums = {.most_blamed = members.first->context};
    MEMBERS_EACH(member, members)
    {
        sums.samples += member->context->samples;
        for (size_t i = 0; i < CONTEXT_MEASURES; i++)
            sums.ns[i] += member->context->ns[i];
        if (member->context->most_blame_ns > sums.most_blamed->most_blame_ns)
            sums.most_blamed = member->context;
    }
    return sums;
}

static double share_in(struct sums part, struct sums whole, enum context_measure measure)
{
    return (double)part.ns[measure] / (double)MAX(whole.ns[measure], 1);
}

/* Whether, of sorted members, a large part is clear of blame, or two callers are late on other
 * ranks. A part whose callers are not known tells nothing. */
static bool do_parts_differ(struct members members, size_t level)
{
    const struct sums whole = sums_of(members);
    const struct context *guilty = NULL;
    for (struct members part; whole.ns[CONTEXT_BLAME] && take_part(&members, &part);) {
        const struct sums sums = sums_of(part);
        const double time = share_in(sums, whole, CONTEXT_TIME);
        const double blame = share_in(sums, whole, CONTEXT_BLAME);
        if (sums.samples < MIN_PART_SAMPLES || (level && part.first->depth <= level))
            continue;
        if (time >= MIN_PART_SHARE && blame * CLEARED_DIVISOR <= time)
            return true;
        if (!level || blame < MIN_GUILTY_SHARE)
            continue;
        if (guilty && guilty->most_blamed_rank != sums.most_blamed->most_blamed_rank)
            return true;
        guilty = sums.most_blamed;
    }
    return false;
}

static void add_draft(const struct grouping *work, struct members members, struct detail detail,
                      struct array *drafts)
{
    uint64_t key = UINT64_MAX;
    MEMBERS_EACH(member, members)
    key = MIN(key, member->context->key);
    const struct draft draft = {sums_of(members).ns[work->measure], key, members, detail};
    if (draft.ns)
        array_push(drafts, &draft);
}

/* Tries each level of detail from this one on. */
static void split(const struct grouping *work, struct members members, size_t level,
                  struct detail detail, struct array *drafts)
{
    for (; level <= MAX_CONTEXT_CALLERS; level++) {
        sort_into_parts(members, by_detail, level);
        if (!do_parts_differ(members, level))
            continue;
        for (struct members part; take_part(&members, &part);)
            split(work, part, level + 1, (struct detail){detail.by_entry || !level, level}, drafts);
        return;
    }
    add_draft(work, members, detail, drafts);
}

static void split_by_call(const struct grouping *work, struct members members, struct array *drafts)
{
    sort_into_parts(members, by_library_call, 0);
    for (struct members part; take_part(&members, &part);)
        add_draft(work, part, (struct detail){0}, drafts);
}

static int by_size(const void *left, const void *right)
{
    const struct draft *a = left;
    const struct draft *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->key, b->key);
}

static struct array draft_groups(const struct grouping *work, struct members members)
{
    struct array drafts = ARRAY_OF(struct draft);
    sort_into_parts(members, by_function, 0);
    for (struct members part; take_part(&members, &part);) {
        if (work->measure == CONTEXT_BLAME)
            split(work, part, 0, (struct detail){0}, &drafts);
        else
            split_by_call(work, part, &drafts);
    }
    array_sort(&drafts, by_size);
    return drafts;
}

static bool blocks_in_several_places(const struct array *drafts, uint64_t all_ns)
{
    size_t places = 0;
    ARRAY_EACH (const struct draft, draft, drafts)
        places += draft->members.first->depth &&
                  draft->members.first->context->class == ACTIVITY_IS_OFF_CPU &&
                  (double)draft->ns >= MIN_GUILTY_SHARE * (double)all_ns;
    return places > 1;
}

/* The time of a stand-in is measured, and its division only sampled. So its blame stays together,
 * unless that would mix two causes up. */
static struct array draft_with_stand_ins(const struct grouping *work, struct members members)
{
    struct array drafts = ARRAY_OF(struct draft);
    sort_into_parts(members, by_stand_in, 0);
    for (struct members part; take_part(&members, &part);) {
        const uint64_t ns = sums_of(part).ns[work->measure];
        SCOPED(array) parts = draft_groups(work, part);
        if (ns && is_stand_in(part.first) && !blocks_in_several_places(&parts, ns))
            array_push(&drafts,
                       &(struct draft){ns, part.first->context->key, part, .is_mixed = true});
        else
            ARRAY_EACH (const struct draft, draft, &parts)
                if (draft->members.first->depth || !is_stand_in(draft->members.first))
                    array_push(&drafts, draft);
    }
    array_sort(&drafts, by_size);
    return drafts;
}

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
        MEMBERS_EACH(member, draft->members)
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
