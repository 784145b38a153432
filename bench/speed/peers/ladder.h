/* The search for the most avatars that pass, when a trial may fail by chance but never passes by chance. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/memory.h"

#define LADDER_PRECISION 1.07

enum {
    LADDER_LEAST = 64,
    LADDER_MOST = 500000,
};

/* All zero but `guess` at first. */
struct ladder {
    uint32_t guess;
    uint32_t passed; /* the most so far, or 0 */
    ARRAY(uint32_t) failures;
};

/* The size to try next. It is 0 once a size within LADDER_PRECISION above `passed` has failed twice, or the
 * search has reached LADDER_LEAST or LADDER_MOST. */
uint32_t ladder_next(const struct ladder *ladder);
void ladder_record(struct ladder *ladder, uint32_t size, bool passed);
/* The least size above `passed` that has failed, or 0. */
uint32_t ladder_ceiling(const struct ladder *ladder);
void ladder_clear(struct ladder *ladder);
