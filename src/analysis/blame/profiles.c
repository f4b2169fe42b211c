#include "analysis/blame/profiles.h"

#include "analysis/engine/row_order.h"

bool profiles_open(struct profiles *profiles)
{
    *profiles = (struct profiles){TABLE_OF(struct profile, 3)};
    profiles_look_up(profiles, PROFILE_WHOLE, (struct wait_group){0});
    return profiles_look_up(profiles, PROFILE_PATH, (struct wait_group){0}) == PROFILE_PATH;
}

void profiles_close(struct profiles *profiles)
{
    TABLE_EACH (struct profile, profile, &profiles->all) {
        array_free(&profile->times);
        table_free(&profile->contexts);
    }
    table_free(&profiles->all);
}

uint32_t profiles_look_up(struct profiles *profiles, enum profile_kind kind,
                          struct wait_group group)
{
    struct profile *profile = table_get(&profiles->all, (uint64_t[]){kind, group.late, group.path});
    if (!profile)
        return 0;
    if (!profile->times.item_size) {
        profile->times = ARRAY_OF(struct activity_time);
        profile->contexts = TABLE_OF(struct sampled_time, 2);
    }
    profile->max_overlap = MAX(profile->max_overlap, 1);
    return (uint32_t)(profile - profile_at(profiles, 0));
}

bool profile_extend(struct profile *profile, size_t activities)
{
    while (profile->times.count < activities)
        if (!array_push(&profile->times, NULL))
            return false;
    return true;
}

void profile_add_sample(struct profile *profile, struct sampled_time sampled)
{
    if (sampled.context)
        table_add_sums(&profile->contexts, &sampled);
    else if (profile_times(profile, sampled.activity + 1))
        ((struct activity_time *)profile->times.items)[sampled.activity].sampled_ns += sampled.ns;
}

static int by_activity_and_context(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

void profiles_settle(struct profiles *profiles)
{
    TABLE_EACH (struct profile, profile, &profiles->all)
        table_sort(&profile->contexts, by_activity_and_context);
}
