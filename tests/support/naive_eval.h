/* The evaluation rules carried out as plainly as they are written, sharing no code with the evaluator. */
#pragma once

#include <glib.h>

#include "bench/offline/eval/eval.h"

enum {
    NAIVE_IDS = 64, /* client and server ids are below this */
};

struct naive_outcome {
    struct eval_result result; /* without a lower bound */
    GArray *samples;           /* of struct eval_sample; release with g_array_unref() */
};

/* `events` (of struct event) need be in order only where order matters within an instant. `end` is the last
 * instant. Of the settings it heeds the neighbourhood, the window, and whether there is an estimator. */
struct naive_outcome naive_eval(const GArray *events, nanos end, const struct eval_settings *settings);
