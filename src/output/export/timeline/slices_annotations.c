/* slices_add_annotation: regions and moments. Phases, pairs and intervals are left to the lanes. */

#include <math.h>

#include "output/export/timeline/slices.h"

static void add_moment(struct nesting *nesting, const struct thread_visitor *visitor,
                       const struct event *event, struct slice *moment, int64_t ns)
{
    switch (event->signature->kind) {
    case EVENT_MARK:
        moment->kind = SLICE_MARK;
        break;
    case EVENT_VALUE:
        moment->kind = SLICE_VALUE;
        moment->value = double_of(event_value(event, 0));
        break;
    case EVENT_HAND_OFF:
        moment->kind = SLICE_HAND_OFF;
        break;
    case EVENT_PICK_UP:
        moment->kind = SLICE_PICK_UP;
        break;
    case EVENT_PAIR_END:
        moment->kind = SLICE_PAIR_END;
        break;
    default:
        return;
    }
    moment->key = event_value(event, 0);
    if (nesting_advance(nesting, ns) && visitor->moment && isfinite(moment->value) &&
        (moment->text || moment->kind != SLICE_PAIR_END))
        visitor->moment(visitor->slices.context, moment, nesting->now_ns);
}

void slices_add_annotation(struct nesting *nesting, const struct thread_visitor *visitor,
                           const struct rank *rank, const struct event *event, int64_t ns)
{
    const struct signature *signature = event->signature;
    struct slice slice = {SLICE_REGION, signature->object, rank_event_name(rank, signature),
                          .calls = 1};
    struct event_text text;
    if (event->value_count > values_before_text(signature->kind)) {
        text = event_text(event);
        slice.text = *text.text ? text.text : NULL;
    }
    if (signature->kind == EVENT_BEGIN)
        nesting_enter(nesting, &slice, ns);
    else if (signature->kind == EVENT_END)
        nesting_leave(nesting, &slice, ns);
    else
        add_moment(nesting, visitor, event, &slice, ns);
}
