#include "analysis/steps/observer.h"

#include "analysis/waits/critical_path.h"

void observe_waits(const struct analysis *analysis, struct spool *waits)
{
    const struct observer *observer = analysis->facts->observer;
    struct sorter legs;
    critical_path_find(analysis, waits, &legs);
    for (const struct path_leg *leg; (leg = sorter_next(&legs));)
        observer->leg(observer->context, leg->location, leg->from_ns,
                      leg->from_ns + leg->length_ns);
    sorter_close(&legs);
}
