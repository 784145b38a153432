#include "bench/study/capacity/strain.h"

#include <math.h>

#include "bench/run/results/results.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/output/fields.h"

#define CLEARLY 0.8

struct strain strain_of(const requirements *required, const json_t *summary)
{
    struct strain strain = {0,
                            verdict_read(summary).lost_share,
                            results_overall(summary, "hold_ms", OVERALL_MOST),
                            results_overall(summary, "deliveries_per_s", OVERALL_SUM),
                            verdict_read(summary).done_share,
                            field_number(summary, "drops.full_card")};
    for (size_t i = 0; i < required->count; i++) {
        const struct requirement *requirement = &required->items[i];
        const struct verdict verdict = requirement_judge(requirement, summary);
        const double over = (verdict.worst.value - requirement->limit) * (requirement->above ? -1 : 1);
        /* A figure that is null, such as a round trip that never ended, is as far off as can be. */
        if (!verdict.met)
            strain.excess =
                fmax(strain.excess, isnan(over) ? INFINITY : over / (fabs(requirement->limit) ?: 1));
    }
    return strain;
}

bool strain_has_eased(struct strain earlier, struct strain later)
{
    return later.excess < CLEARLY * earlier.excess || later.lost_share < CLEARLY * earlier.lost_share ||
           later.hold_ms < CLEARLY * earlier.hold_ms ||
           earlier.deliveries_per_s < CLEARLY * later.deliveries_per_s ||
           earlier.done_share < CLEARLY * later.done_share || later.card_drops < CLEARLY * earlier.card_drops;
}
