/* The "axis" of a comparison's summary, which sets its variants out as curves. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "bench/study/compare/variants.h"

/* With no winners yet; JSON's null if there is no axis. */
json_t *curves_json(const variants *all);
