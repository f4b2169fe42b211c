#include "output/page/coverage.h"

#include "util/common.h"

#define MAX_FOCUSES 9
#define SMALL_TRACK_SLICES 4096
#define SMALL_TRACKS_SHARE 4 /* They may take one part in this many. */

/* A range of slots that grows in both directions. */
struct focus {
    size_t first, end;
};

static uint64_t keep_small_tracks(struct outline *outline, uint64_t max_slices)
{
    for (uint64_t limit = SMALL_TRACK_SLICES;; limit /= 2) {
        uint64_t slices = 0;
        TABLE_EACH (struct track, track, &outline->tracks) {
            track->whole = track->slices <= limit;
            slices += track->whole ? track->slices : 0;
        }
        if (slices <= max_slices)
            return slices;
    }
}

static size_t find_focuses(const struct outline *outline, const struct run_summary *summary,
                           const int64_t *only_ns, struct focus *focuses)
{
    size_t count = 0;
    if (only_ns) {
        const size_t slot = outline_slot_at(outline, *only_ns);
        *focuses = (struct focus){slot, slot};
        return 1;
    }
    LIST_EACH (finding, summary->findings) {
        const int64_t ns = seconds_to_ns(finding->worst.end_s);
        const size_t slot = outline_slot_at(outline, ns);
        if (finding->worst.known && count < MAX_FOCUSES - 2 && ns >= outline->levels.from_ns &&
            ns < outline->levels.to_ns)
            focuses[count++] = (struct focus){slot, slot};
    }
    if (summary->live.threads.count) { /* Where the ranks were last seen. */
        const size_t last = outline_slot_at(outline, outline->levels.to_ns - 1);
        focuses[count++] = (struct focus){last, last};
    }
    focuses[count++] = (struct focus){0, 0};
    return count;
}

static bool take_slot(struct coverage *coverage, bool *kept, size_t slot, uint64_t max_slices)
{
    const uint64_t more = kept[slot] ? 0 : coverage->outline->slot_slices[slot];
    if (coverage->slices + more > max_slices)
        return false;
    coverage->slices += more;
    return kept[slot] = true;
}

void coverage_choose(struct coverage *coverage, struct outline *outline,
                     const struct run_summary *summary, const int64_t *only_ns, uint64_t max_slices)
{
    bool kept[TIME_SLOTS] = {0};
    struct focus focuses[MAX_FOCUSES];
    const size_t count = find_focuses(outline, summary, only_ns, focuses);
    const bool all_fit = outline->slices <= max_slices;
    *coverage = (struct coverage){outline};
    coverage->slices = keep_small_tracks(outline, all_fit ? 0 : max_slices / SMALL_TRACKS_SHARE);
    for (bool grew = max_slices > 0; grew;) {
        grew = false;
        for (struct focus *focus = focuses; focus < focuses + count; focus++) {
            bool later =
                focus->end < TIME_SLOTS && take_slot(coverage, kept, focus->end, max_slices);
            focus->end += later;
            bool earlier = focus->first && focus->first < focus->end &&
                           take_slot(coverage, kept, focus->first - 1, max_slices);
            focus->first -= earlier;
            grew |= later || earlier;
        }
    }
    for (size_t slot = 0; slot < TIME_SLOTS; slot++)
        coverage->kept_before[slot + 1] = coverage->kept_before[slot] + kept[slot];
}

static json_int_t start_of(const struct outline *outline, size_t slot)
{
    return MIN(outline->levels.from_ns + ((int64_t)slot << outline->slot_bits),
               outline->levels.to_ns);
}

json_t *coverage_to_json(const struct coverage *coverage)
{
    json_t *ranges = json_array();
    for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
        const json_int_t from_ns = start_of(coverage->outline, slot);
        while (slot < TIME_SLOTS && coverage->kept_before[slot + 1] > coverage->kept_before[slot])
            slot++;
        if (start_of(coverage->outline, slot) > from_ns)
            json_array_append_new(ranges,
                                  json_pack("[II]", from_ns, start_of(coverage->outline, slot)));
    }
    return ranges;
}
