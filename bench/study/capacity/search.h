/* Chooses the sizes to try, on the assumption that whatever overloads the servers still does with more load.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/memory.h"

enum {
    SEARCH_STEP_LIMIT = 64,
};

enum standing {
    STANDING_PASSED,
    STANDING_LEAKY, /* it carried the load, but missed deliveries for a reason that less load would not cure
                     */
    STANDING_HEAVY,
};

struct probe {
    uint32_t size;
    enum standing standing;
    double usage;  /* of the limits that grow with the load, where 1 is the tightest's whole; 0 if unknown */
    bool is_noisy; /* it may have failed by chance; if that would decide the answer, it is tried again */
};

struct search {
    bool more_is_lighter; /* as with servers */
    uint32_t least, most; /* at least 1 */
    double precision;
    /* The ratio of the second size to the first, if that is a close guess. Later strides lengthen, up to a
     * doubling. 0 doubles from the start. */
    double first_stride;
    struct probe probes[SEARCH_STEP_LIMIT];
    size_t count;
};

/* After at least one probe: the size to try next, or 0 when done. */
uint32_t search_next(const struct search *search);

/* The passing probe with the most load, or NULL. */
const struct probe *search_best(const struct search *search);
/* The failing probe that explains the outcome: the next one beyond the best or, without a best, the one that
 * came closest. NULL if there is none. */
const struct probe *search_limit(const struct search *search);
