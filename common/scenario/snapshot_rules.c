#include "common/scenario/snapshot_rules.h"

#include "common/scenario/classes.h"
#include "common/text/numbers.h"
#include "common/text/units.h"
#include "common/wire/records.h"

/* Rounding a velocity then moves a neighbour by at most one step in twice this many snapshots. */
#define PERIODS_PER_VELOCITY 10
/* Differences within a view must fit in 32 bits, with room for an avatar that jumps. */
#define MOST_STEPS_IN_A_RADIUS 1e7

enum {
    LEAST_SNAPSHOT_ROOM =
        28, /* bytes after the packet's headers: the record's head, and a neighbour or two */
};

struct pose_units snapshot_units(const struct scenario *scenario)
{
    const nanos period = nanos_max(scenario->move_period, scenario->snapshot_period);
    return (struct pose_units){scenario->precision, PERIODS_PER_VELOCITY * period, scenario->move_period};
}

size_t snapshot_budget_bytes(const struct scenario *scenario, uint64_t budget)
{
    return budget ? (size_t)((unsigned __int128)budget * (uint64_t)scenario->snapshot_period / (8 * SECOND))
                  : SIZE_MAX;
}

bool snapshot_options_check(const struct scenario *scenario, struct error *error)
{
    if (scenario->replication != REPLICATION_SNAPSHOT)
        return true;
    if (scenario->precision > scenario->aoi || scenario->aoi > MOST_STEPS_IN_A_RADIUS * scenario->precision)
        return error_input(
            error, "a precision of %s does not suit an aoi of %s: it must be from aoi / 10,000,000 to aoi",
            number_text(scenario->precision).text, number_text(scenario->aoi).text);
    const size_t least = packet_overhead(scenario->transport) + LINK_HEAD_SIZE + LEAST_SNAPSHOT_ROOM;
    for (uint32_t i = 0; i <= scenario->class_count; i++) {
        const struct traits traits = class_traits(scenario, i);
        if (traits.sees && snapshot_budget_bytes(scenario, traits.budget) < least)
            return error_input(
                error,
                "a budget of %s leaves no room for a neighbour in a snapshot every %s; raise it "
                "to %.0fkbit or more, or lengthen snapshot-period",
                units_rate_text(traits.budget).text, units_time_text(scenario->snapshot_period).text,
                ceil((double)least * 8e6 / (double)scenario->snapshot_period));
    }
    return true;
}
