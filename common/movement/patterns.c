#include "common/movement/patterns.h"

#include "common/movement/leg.h"
#include "common/movement/trace.h"
#include "common/text/suggest.h"

static const struct distribution DISTRIBUTIONS[] = {
    {"uniform", uniform_draw},
    {"skewed", skewed_draw},
    {"clustered", clustered_draw},
};

static const struct movement MOVEMENTS[] = {
    {"ccp", 0.005, ccp_start, ccp_locate},    {"hpa", 0.005, leg_start, hpa_locate},
    {"hpn", 0.005, leg_start, hpn_locate},    {"stations", 0.025, stations_start, stations_locate},
    {"roam", 0.005, roam_start, roam_locate}, {"still", 0, leg_start, still_locate},
};

const struct distribution *distribution_find(const char *name, struct error *error)
{
    return FIND_ROW(DISTRIBUTIONS, "distribution", name, error);
}

const struct movement *movement_find(const char *name, struct error *error)
{
    return FIND_ROW(MOVEMENTS, "movement", name, error);
}

struct motion way_locate(const struct way *way, struct path *path, nanos time)
{
    return way->movement ? way->movement->locate(&way->terrain, path, time)
                         : trace_locate(path, way->trace_start + time);
}
