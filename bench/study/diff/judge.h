/* Whether each figure of one subject has got worse. */
#pragma once

#include "bench/study/compare/runs.h"
#include "bench/study/diff/result.h"

/* A subject's runs in the two folders, paired by repeat. */
struct pairing {
    const char *name;
    GPtrArray *runs[2];          /* old and new */
    const struct subject *early; /* from releases_align() */
    bool shares_seeds;
    struct samples done;
};

struct gate {
    double tolerance;
    double confidence; /* of each interval */
    bool is_live, metrics_are_named;
};

/* Each returns an entry of the diff's "figures". */
json_t *judge_work(const struct gate *gate, const struct pairing *pairing);
/* NULL if neither folder has the figure. */
json_t *judge_figure(const struct gate *gate, const struct pairing *pairing, const struct metric *metric,
                     const struct samples *samples);
/* For a subject that only the old folder has. */
json_t *judge_missing(const char *name);
