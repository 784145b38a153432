/* Nobody moves. */
#include "common/movement/patterns.h"

struct motion still_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    (void)terrain, (void)time;
    return (struct motion){.position = path->leg.goal};
}
