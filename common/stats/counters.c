#include "common/stats/counters.h"

#include <string.h>

void counters_add_periodic(struct counters *counters, enum counter counter, nanos period, nanos planned,
                           uint64_t amount)
{
    const struct window whole = window_whole_periods(counters->window, period);
    counters_add_within(counters, counter, whole, planned, amount);
    if (!window_holds(whole, planned))
        return;
    if (planned >= counters->last_period.end) {
        counters->last_period = (struct window){planned / period * period, (planned / period + 1) * period};
        memset(counters->in_last_period, 0, sizeof counters->in_last_period);
    }
    if (planned >= counters->last_period.start)
        counters->in_last_period[counter] += amount;
}

void counters_cut_window(struct counters *counters, nanos end)
{
    counters->window.end = nanos_max(counters->window.start, nanos_min(counters->window.end, end));
    if (counters->last_period.end <= counters->window.end)
        return;
    for (int counter = 0; counter < COUNTER_KINDS; counter++) {
        counters->measured[counter] -= counters->in_last_period[counter];
        counters->in_last_period[counter] = 0;
    }
}
