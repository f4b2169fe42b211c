#include "analysis/blame/profiles.h"

bool profiles_open(struct profiles *profiles)
{
    *profiles = (struct profiles){TABLE_OF(struct profile, 3)};
    profiles_look_up(profiles, PROFILE_WHOLE, (struct wait_group){0});
    return profiles_look_up(profiles, PROFILE_PATH, (struct wait_group){0}) == PROFILE_PATH;
}

void profiles_close(struct profiles *profiles)
{
    TABLE_EACH (struct profile, profile, &profiles->all)
        array_free(&profile->times);
    table_free(&profiles->all);
}

uint32_t profiles_look_up(struct profiles *profiles, enum profile_kind kind,
                          struct wait_group group)
{
    struct profile *profile =
        table_get(&profiles->all, (uint64_t[]){kind, group.late_rank, group.path});
    if (!profile)
        return 0;
    profile->times.item_size = sizeof(struct activity_time);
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

void profile_add_sample(struct profile *profile, size_t activity, uint64_t cpu_ns)
{
    struct activity_time *times = profile_times(profile, activity + 1);
    if (times)
        times[activity].sampled_ns += cpu_ns;
}
