#include "bench/speed/peers/ladder.h"

#include <math.h>

/* Just under the square of the precision, so that one bisection settles a good guess. */
#define FIRST_STRIDE 1.14
#define LONGEST_STRIDE 2.0

uint32_t ladder_ceiling(const struct ladder *ladder)
{
    uint32_t ceiling = 0;
    for (size_t i = 0; i < ladder->failures.count; i++) {
        const uint32_t size = ladder->failures.items[i];
        if (size > ladder->passed && (!ceiling || size < ceiling))
            ceiling = size;
    }
    return ceiling;
}

static bool failed_twice(const struct ladder *ladder, uint32_t size)
{
    unsigned count = 0;
    for (size_t i = 0; i < ladder->failures.count; i++)
        count += ladder->failures.items[i] == size;
    return count > 1;
}

/* Strides lengthen with the distance from the guess. */
static double stride_from(const struct ladder *ladder, double size)
{
    const double distance = fmax(size / ladder->guess, ladder->guess / size);
    return fmin(FIRST_STRIDE * distance, LONGEST_STRIDE);
}

static uint32_t within_range(double size)
{
    return (uint32_t)lround(fmin(fmax(size, LADDER_LEAST), LADDER_MOST));
}

/* Only the failure that would decide the result is tried again. */
uint32_t ladder_next(const struct ladder *ladder)
{
    const double passed = ladder->passed;
    const uint32_t ceiling = ladder_ceiling(ladder);
    if (!ceiling && !ladder->passed)
        return within_range(ladder->guess);
    if (!ceiling)
        return passed < LADDER_MOST ? within_range(passed * stride_from(ladder, passed)) : 0;
    if (ceiling == LADDER_LEAST || ceiling <= passed * LADDER_PRECISION)
        return failed_twice(ladder, ceiling) ? 0 : ceiling;
    return within_range(ladder->passed ? sqrt(passed * ceiling) : ceiling / stride_from(ladder, ceiling));
}

void ladder_record(struct ladder *ladder, uint32_t size, bool passed)
{
    if (!passed)
        ARRAY_PUSH(ladder->failures) = size;
    else if (size > ladder->passed)
        ladder->passed = size;
}

void ladder_clear(struct ladder *ladder)
{
    free(ladder->failures.items);
}
