#include "bench/engine/bots/totals.h"

#include <math.h>

struct visit_totals totals_begin(nanos join)
{
    return (struct visit_totals){{join, NEVER}, {join}, {join}};
}

/* Two reports within the window give a rate that neither the join nor the end has bent. With fewer, the
 * nearest ones outside it stand in. */
bool totals_take(struct visit_totals *visit, struct window window, struct totals_report report)
{
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++)
        if (report.totals[figure] < visit->to.totals[figure])
            return false;
    const nanos end = nanos_min(window.end, visit->visit.end);
    if (report.time <= window.start) {
        visit->from = visit->to = report;
    } else if (report.time < end) {
        if (++visit->in_window == 2)
            visit->from = visit->to;
        visit->to = report;
        visit->is_settled = 2 * (report.time - visit->from.time) >= SECOND && visit->in_window >= 2;
    } else if (!visit->is_settled) {
        visit->to = report;
        visit->to.time = end;
        visit->is_settled = true;
    }
    return true;
}

bool totals_add_to(const struct visit_totals *visit, struct window window, struct traffic *down,
                   struct traffic *up)
{
    const nanos stay = nanos_min(window.end, visit->visit.end) - nanos_max(window.start, visit->visit.start);
    if (stay <= 0 || visit->to.time <= visit->from.time)
        return false;
    const double scale = (double)stay / (double)(visit->to.time - visit->from.time);
    uint64_t *const sums[TRAFFIC_FIGURES] = {[DOWN_BYTES] = &down->bytes,
                                             [UP_BYTES] = &up->bytes,
                                             [DOWN_PACKETS] = &down->packets,
                                             [UP_PACKETS] = &up->packets};
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++) {
        const double amount = scale * (double)(visit->to.totals[figure] - visit->from.totals[figure]);
        *sums[figure] += (uint64_t)llround(fmin(amount, 1e12));
    }
    return true;
}
