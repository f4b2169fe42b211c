#include "analysis/profile/context_drafts.h"

#include "util/common.h"

#define MIN_PART_SHARE 0.1 /* Of a group's time, for a part to count as cleared of blame. */
#define MIN_PART_SAMPLES 20
#define CLEARED_DIVISOR 4     /* Such a part has at most its share of the blame, divided by this. */
#define MIN_GUILTY_SHARE 0.25 /* Of the blame, for a part's rank to count. */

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
    MEMBERS_EACH (member, members)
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

struct array draft_groups(const struct grouping *work, struct members members)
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

struct array draft_with_stand_ins(const struct grouping *work, struct members members)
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
