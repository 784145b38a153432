/* Paired differences between variants, with one error rate for a whole comparison. */
#pragma once

#include <stdbool.h>

#include "bench/study/trials/estimate.h"

/* A shared machine's noise has heavier tails than a t interval assumes. */
#define LIVE_CONFIDENCE 0.99
#define SEEDED_CONFIDENCE 0.95

/* One metric of every variant. */
struct samples {
    size_t variants, repeats;
    double *values; /* [variant * repeats + repeat]; NAN where there is no valid run */
    double step;    /* what one event adds to the metric; 0 if it counts none */
    double grain;   /* the share of itself that it is rounded to; 0 if it is exact */
    bool is_live;
    /* For a mean over the ACKs that came back: the share of them in each run, laid out as `values`. */
    const double *answered;
    const size_t *baselines; /* by variant; NULL if the first is that of all */
};

enum finding {
    FINDING_UNKNOWN, /* fewer than two pairs */
    FINDING_NONE,
    FINDING_UNPROVEN, /* the pairs agree on a difference, but are too few for the confidence */
    FINDING_LOWER,
    FINDING_HIGHER,
};

struct contrast {
    struct estimate difference;
    double margin;    /* half the interval's width */
    double reference; /* the other variant's mean, over the same pairs */
    enum finding finding;
};

/* The confidence that each interval needs, so that all those against the baselines hold together with the
 * given one (Bonferroni). */
double contrast_confidence(const struct samples *metrics, size_t count, double overall);

/* `variant` less `other`, over the repeats that both have. */
struct contrast contrast_of(const struct samples *samples, size_t variant, size_t other, double confidence);

/* Whether the variant is detectably lower than every other that has its baseline. */
bool contrast_is_lowest(const struct samples *samples, size_t variant, double confidence);
