#include "common/alloc/strategies/hysteresis.h"

#include <string.h>

#include "common/alloc/survey.h"

double hysteresis_read(const struct dve_world *world)
{
    if (strcmp(world->text(world, "hysteresis"), "auto") != 0)
        return world->number(world, "hysteresis", 0, COORDINATE_LIMIT);
    return world->radius > 0 ? world->radius / 4 : -1;
}

double hysteresis_among(double hysteresis, const struct dve_world *world, size_t regions)
{
    const struct point size = bounds_size(survey_bounds(world));
    return hysteresis_margin(hysteresis,
                             world->client_count ? fmax(size.x, size.y) / sqrt((double)regions) : 0);
}
