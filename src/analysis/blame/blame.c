#include "analysis/blame/blame.h"

#include "analysis/engine/shares.h"
#include "analysis/model/stand_ins.h"
#include "util/common.h"
#include "util/ranges.h"

#define SPARE_ROUNDS 256 /* Beyond one for each rank, for chains that go round in circles. */
#define MIN_PASSED_DIVISOR 1000000 /* Of the run's length. Less is not followed further. */
#define MAX_ROWS_PER_RANK 16

enum item_kind {
    ITEM_ACTIVITY, /* subject.path: the key of its names. Late time less the waiters' time. */
    ITEM_OWN_WAIT, /* subject: the group in which the late rank waited. */
    ITEM_WAITING,  /* All of the late rank's waiting, less the waiters'. */
    ITEM_OWED,     /* The waits of the group. */
    ITEM_CONTEXT,  /* As an activity, for a part of one. subject: the keys of both. */
};

struct item {
    struct wait_group group;
    uint64_t kind;
    struct wait_group subject;
    int64_t ns;
    union {
        uint64_t late_ns;          /* Of an activity: the late time alone. */
        uint64_t among_threads_ns; /* Of what is owed: the waits of the late thread's team. */
    };
    uint64_t charged_ns;
    struct occasion longest; /* Of the waits that are owed. */
};

#define ITEM_KEY_WORDS 5

struct group_time {
    struct wait_group group;
    uint64_t ns;
};

struct group {
    struct wait_group key;
    size_t first_own_wait, own_waits;
    uint64_t excess_ns, excess_waiting_ns, own_waits_ns; /* The weights. */
    int64_t net_excess_ns; /* Of all activities together. Unlike its parts, it has no noise of
                              sampling. */
    uint64_t owed_ns, arriving_ns; /* To charge in this round, and in the next. */
    uint64_t unexplained_ns;

    /* If its own waits are among threads: all that it was owed, and the part of that which began
     * with such waits, on a way that has not left the rank. */
    bool is_among_threads;
    uint64_t all_owed_ns, among_threads_ns;
    uint64_t owed_among_threads_ns, arriving_among_threads_ns; /* The same, by rounds. */

    /* Where the loss shows. For the idle time of a relay, that is where most of its blame came
     * from. */
    uint64_t path;
    struct occasion longest;
    bool is_idle;
    uint64_t max_passed_ns;
    uint64_t passed_path; /* The two as they were when the round began. */
    struct occasion passed_longest;
};

/* Of two equal waits the same one wins, in whichever order they come. */
static void keep_longest(struct occasion *longest, struct occasion other)
{
    if (compare_words((uint64_t[]){occasion_ns(other), longest->from_ns, longest->location},
                      (uint64_t[]){occasion_ns(*longest), other.from_ns, other.location}, 3) > 0)
        *longest = other;
}

static void send_item(struct blame *blame, struct item item)
{
    shuffle_to_rank(&blame->shuffle, location_rank(item.group.late), &item);
}

void blame_open(struct blame *blame, const struct analysis *analysis)
{
    *blame = (struct blame){.analysis = analysis,
                            .groups = TABLE_OF(struct group, 2),
                            .own_waits = ARRAY_OF(struct group_time)};
    sorter_open(&blame->items, analysis->worker, sizeof(struct item), ITEM_KEY_WORDS);
    sorter_open(&blame->charges, analysis->worker, sizeof(struct group_time), 2);
    spool_open(&blame->activities, analysis->worker, sizeof(struct item));
    profile_table_init(&blame->names);
    culprits_open(&blame->culprits, analysis);
    shuffle_open(&blame->shuffle, analysis->worker, sizeof(struct item), sorter_put_rows,
                 &blame->items);
}

struct side {
    struct blame *blame;
    const struct profile *profile;
    uint64_t waiting_ns, in_mpi_ns; /* In the slices of a thinned trace. */
    uint64_t names;                 /* Of the latest activity. */
};

static void add_item(struct side *side, enum activity_kind kind, struct profile_row row)
{
    const bool late = side->profile->kind == PROFILE_LATE;
    struct item item = {side->profile->group, ITEM_WAITING,
                        .ns = late ? (int64_t)row.total_ns : -(int64_t)row.total_ns};
    if (kind != ACTIVITY_WAITING) {
        row.kind = ROW_BLAME;
        item.kind = ITEM_ACTIVITY;
        item.subject.path = side->names = profile_row_key(&row);
        item.late_ns = late ? row.total_ns : 0;
        if (late)
            profile_table_add(&side->blame->names, row);
    }
    send_item(side->blame, item);
}

/* What samples leave of a skip lies in MPI, and has the share of waiting that the slices have. */
static void add_activity(void *context, enum activity_kind kind, struct profile_row row)
{
    struct side *side = context;
    if (kind == ACTIVITY_SKIPPED) {
        const uint64_t waiting_ns = share_of(row.total_ns, side->waiting_ns, side->in_mpi_ns);
        add_item(side, ACTIVITY_WAITING, (struct profile_row){.total_ns = waiting_ns});
        row.total_ns -= waiting_ns;
    }
    add_item(side, kind, row);
}

static void add_time_in_slices(void *context, enum activity_kind kind, struct profile_row row)
{
    struct side *side = context;
    side->waiting_ns += kind == ACTIVITY_WAITING ? row.total_ns : 0;
    side->in_mpi_ns += kind == ACTIVITY_WAITING || kind == ACTIVITY_CALL ? row.total_ns : 0;
}

static void add_context(void *context, uint64_t calling_context, uint64_t ns)
{
    const struct side *side = context;
    const bool late = side->profile->kind == PROFILE_LATE;
    send_item(side->blame, (struct item){side->profile->group,
                                         ITEM_CONTEXT,
                                         {side->names, calling_context},
                                         late ? (int64_t)ns : -(int64_t)ns,
                                         .late_ns = late ? ns : 0});
}

void blame_add_sweep(struct blame *blame, const struct sweep *sweep)
{
    const struct profile *whole = profile_at(&sweep->profiles, PROFILE_WHOLE);
    struct side side = {blame};
    TABLE_EACH (const struct profile, profile, &sweep->profiles.all)
        if (profile->kind == PROFILE_SCALED)
            profile_divide(&sweep->activities, profile, whole,
                           &(struct profile_visitor){add_time_in_slices, &side});
    TABLE_EACH (const struct profile, profile, &sweep->profiles.all) {
        side.profile = profile;
        if (profile->kind == PROFILE_LATE || profile->kind == PROFILE_WAITER)
            profile_divide(&sweep->activities, profile, whole,
                           &(struct profile_visitor){add_activity, &side, add_context});
        if (occasion_ns(profile->longest_wait))
            send_item(blame,
                      (struct item){profile->group, ITEM_OWED, .ns = (int64_t)profile->waited_ns,
                                    .among_threads_ns =
                                        profile->waits_among_threads ? profile->waited_ns : 0,
                                    .longest = profile->longest_wait});
    }
    const uint64_t late = sweep->activities.location->id;
    TABLE_EACH (const struct own_wait, wait, &sweep->own_waits)
        send_item(
            blame,
            (struct item){{late, wait->path}, ITEM_OWN_WAIT, wait->waited_in, (int64_t)wait->ns});
}

static uint64_t weight_of(const struct item *item)
{
    return item->ns > 0 ? (uint64_t)item->ns : 0;
}

static void add_to_group(struct blame *blame, const struct item *item)
{
    struct group *group = table_get(&blame->groups, &item->group);
    if (!group)
        return;
    if (weight_of(item) && (item->kind == ITEM_ACTIVITY || item->kind == ITEM_CONTEXT))
        spool_put(&blame->activities, item);
    if (item->kind == ITEM_CONTEXT)
        return;
    if (item->kind == ITEM_OWN_WAIT &&
        array_push(&blame->own_waits, &(struct group_time){item->subject, weight_of(item)}) &&
        !group->own_waits++)
        group->first_own_wait = blame->own_waits.count - 1;
    group->path = group->key.path;
    group->is_idle |= item->kind == ITEM_OWED && !item->ns;
    uint64_t *sums[] = {[ITEM_ACTIVITY] = &group->excess_ns,
                        [ITEM_OWN_WAIT] = &group->own_waits_ns,
                        [ITEM_WAITING] = &group->excess_waiting_ns,
                        [ITEM_OWED] = &group->arriving_ns};
    *sums[item->kind] += weight_of(item);
    group->net_excess_ns += item->kind == ITEM_ACTIVITY ? item->ns : 0;
    keep_longest(&group->longest, item->longest);
    if (item->kind == ITEM_OWED) {
        group->arriving_among_threads_ns = item->among_threads_ns;
        group->is_among_threads = item->among_threads_ns != 0;
    }
}

static void form_groups(struct blame *blame)
{
    for (const struct item *more = sorter_next(&blame->items); more;) {
        struct item sum = *more;
        while ((more = sorter_next(&blame->items)) &&
               compare_words((const void *)more, (const void *)&sum, ITEM_KEY_WORDS) == 0) {
            sum.ns += more->ns;
            sum.late_ns += more->late_ns;
            keep_longest(&sum.longest, more->longest);
        }
        add_to_group(blame, &sum);
    }
    sorter_close(&blame->items);
}

static void receive_passed(struct group *group, const struct item *item)
{
    group->arriving_ns += weight_of(item);
    group->arriving_among_threads_ns += group->is_among_threads ? item->among_threads_ns : 0;
    if (group->is_idle &&
        compare_words((uint64_t[]){weight_of(item), item->subject.path, item->longest.from_ns,
                                   item->longest.location},
                      (uint64_t[]){group->max_passed_ns, group->path, group->longest.from_ns,
                                   group->longest.location},
                      4) > 0) {
        group->max_passed_ns = weight_of(item);
        group->path = item->subject.path;
        group->longest = item->longest;
    }
}

static void take_passed(void *blame, struct rows rows)
{
    for (const uint64_t *row = rows.first; row < rows.end; row++) {
        const struct item *item = ROW_AS(struct item, row);
        struct group *group = table_find(&((struct blame *)blame)->groups, &item->group);
        if (group)
            receive_passed(group, item);
    }
}

static void pass_on(struct blame *blame, const struct group *group, struct wait_group to,
                    uint64_t ns)
{
    send_item(blame, (struct item){to, .subject.path = group->passed_path, .ns = (int64_t)ns,
                                   .among_threads_ns =
                                       share_of(ns, group->owed_among_threads_ns, group->owed_ns),
                                   .longest = group->passed_longest});
}

/* Returns whether any of what the group owes was passed on. */
static bool charge(struct blame *blame, struct group *group, bool may_pass)
{
    may_pass &= !group->excess_ns || group->owed_ns > blame->analysis->wall_ns / MIN_PASSED_DIVISOR;
    uint64_t passed_ns =
        may_pass ? share_of(group->owed_ns, group->excess_waiting_ns,
                            group->excess_waiting_ns + (uint64_t)MAX(group->net_excess_ns, 0))
                 : 0;
    const uint64_t kept_ns = group->excess_ns ? group->owed_ns - passed_ns : 0;
    struct shares passed = {passed_ns, group->own_waits_ns};
    for (size_t i = 0; passed_ns && i < group->own_waits; i++) {
        const struct group_time *wait = array_at(&blame->own_waits, group->first_own_wait + i);
        pass_on(blame, group, wait->group, shares_take(&passed, wait->ns));
    }
    if (kept_ns)
        sorter_put(&blame->charges, &(struct group_time){group->key, kept_ns});
    group->unexplained_ns += group->owed_ns - kept_ns - passed.given;
    return passed.given != 0;
}

static void pass_along_chains(struct blame *blame)
{
    struct worker *worker = blame->analysis->worker;
    bool moving = true;
    for (uint64_t round = 0; moving; round++) {
        bool may_pass = round < worker->run->ranks + SPARE_ROUNDS && worker_may_go_on(worker);
        TABLE_EACH (struct group, group, &blame->groups) {
            group->owed_ns = group->arriving_ns;
            group->all_owed_ns += group->owed_ns;
            group->owed_among_threads_ns = group->arriving_among_threads_ns;
            group->among_threads_ns += group->owed_among_threads_ns;
            group->arriving_ns = group->arriving_among_threads_ns = 0;
            group->passed_path = group->path;
            group->passed_longest = group->longest;
        }
        shuffle_open(&blame->shuffle, worker, sizeof(struct item), take_passed, blame);
        moving = false;
        TABLE_EACH (struct group, group, &blame->groups)
            if (group->owed_ns)
                moving |= charge(blame, group, may_pass);
        shuffle_close(&blame->shuffle);
        moving = exchange_max(worker->exchange, moving);
    }
}

static uint64_t named_thread(const struct group *group)
{
    return MIN(location_thread(group->key.late), MAX_NAMED_THREADS);
}

/* A function's blame goes to those of its contexts that the late rank has more of. So ranks or
 * threads that reach equal work by other ways do not differ. Returns the first of a later function.
 */
static const struct item *share_among_contexts(struct blame *blame, const struct group *group,
                                               const struct item *next, const struct item *end,
                                               const struct profile_row *row)
{
    while (next < end && next->subject.late < row->key)
        next++;
    const struct item *first = next;
    struct shares shares = {row->total_ns};
    for (; next < end && next->subject.late == row->key; next++)
        shares.all_weights += weight_of(next);
    for (const struct item *item = first; item < next; item++) {
        const uint64_t ns = shares_take(&shares, weight_of(item));
        if (ns)
            culprits_add_blame(&blame->culprits,
                               (struct context_blame){
                                   item->subject.path, location_rank(group->key.late), row->key,
                                   group->path, ns, share_of(ns, weight_of(item), item->late_ns),
                                   share_of(row->max_ns, ns, row->total_ns), row->worst,
                                   share_of(row->among_threads_ns, ns, row->total_ns),
                                   named_thread(group)});
    }
    return next;
}

/* The group's activities come first among its items, and then their contexts. */
static void add_group_rows(struct blame *blame, const struct group *group,
                           const struct array *items, struct profile_table *of_rank)
{
    const struct item *const end = array_at(items, items->count);
    const struct item *contexts = items->items;
    while (contexts < end && contexts->kind == ITEM_ACTIVITY)
        contexts++;
    for (const struct item *item = items->items; item < end && item->kind == ITEM_ACTIVITY;
         item++) {
        const struct profile_row *names = table_find(&blame->names.rows, &item->subject.path);
        const uint64_t ns = item->charged_ns;
        if (!ns || !names)
            continue;
        struct profile_row row = *names;
        row.total_ns = ns;
        row.lone_ns = share_of(ns, weight_of(item), item->late_ns);
        row.among_threads_ns = share_of(ns, group->among_threads_ns, group->all_owed_ns);
        row.worst = group->longest;
        row.max_ns = share_of(occasion_ns(row.worst), weight_of(item),
                              group->excess_ns + group->excess_waiting_ns);
        contexts = share_among_contexts(blame, group, contexts, end, &row);
        profile_table_add(of_rank, row);
        row.kind = ROW_BLAME_PATHS;
        row.number = group->path;
        row.function = NULL;
        profile_table_add(&blame->analysis->facts->causes, row);
        row.kind = ROW_BLAME_THREADS;
        row.thread = named_thread(group);
        profile_table_add(&blame->analysis->facts->causes, row);
    }
    if (group->unexplained_ns)
        profile_table_add(of_rank, (struct profile_row){.kind = ROW_BLAME,
                                                        .name = NAME_WAITING,
                                                        .total_ns = group->unexplained_ns});
}

static void charge_activities(struct array *items, struct shares charge)
{
    ARRAY_EACH (struct item, item, items)
        if (item->kind == ITEM_ACTIVITY)
            item->charged_ns += shares_take(&charge, weight_of(item));
}

static bool is_of(const struct group *group, struct wait_group key)
{
    return key.late == group->key.late && key.path == group->key.path;
}

static void add_rows(struct blame *blame)
{
    struct run_facts *facts = blame->analysis->facts;
    SCOPED(array) items = ARRAY_OF(struct item);
    SCOPED(profile_table) of_rank;
    profile_table_init(&of_rank);
    struct spool_reader *reader = spool_read_all_as(&blame->activities, SPOOL_LAST_TIME);
    const struct item *item = spool_next(reader);
    const struct group_time *kept = sorter_next(&blame->charges);
    if (!array_reserve(&items, 1))
        return;
    TABLE_EACH (const struct group, group, &blame->groups) {
        const uint32_t rank = location_rank(group->key.late);
        for (items.count = 0; item && is_of(group, item->group); item = spool_next(reader))
            array_push(&items, item);
        for (; kept && is_of(group, kept->group); kept = sorter_next(&blame->charges))
            charge_activities(&items, (struct shares){kept->ns, group->excess_ns});
        if (!facts->blamed_ranks || ranges_have(facts->blamed_ranks, rank))
            add_group_rows(blame, group, &items, &of_rank);
        if (group == array_last(&blame->groups.entries) || location_rank(group[1].key.late) != rank)
            profile_table_move_largest(&facts->causes, &of_rank, MAX_ROWS_PER_RANK, rank);
    }
}

void blame_settle(struct blame *blame)
{
    shuffle_close(&blame->shuffle);
    form_groups(blame);
    pass_along_chains(blame);
    array_free(&blame->own_waits);
    add_rows(blame);
    sorter_close(&blame->charges);
    spool_close(&blame->activities);
    table_free(&blame->groups);
    culprits_settle(&blame->culprits, &blame->names);
    profile_table_free(&blame->names);
}
