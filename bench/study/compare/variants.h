/* Every combination of the varied values, each resolved and checked. */
#pragma once

#include "bench/study/compare/compare.h"

/* Where a variant lies among curves. Without an axis, `axis` is NULL and all are at point 0. */
struct place {
    char *axis; /* its label */
    const char *unit;
    size_t point; /* which of the axis's values */
    char *value;  /* that value, as given */
    double x;     /* NAN for a word */
    char *series; /* the variant's name without the axis; "" if nothing else varies */
};

struct variant {
    char *name;      /* unique, in UTF-8: "sync=t1 servers=4" */
    json_t *options; /* the varied values, by key */
    struct place place;
    size_t baseline; /* the first variant at its point or, if there is only one series, the first of all */
    scenario_draft *draft;
    struct scenario *scenario; /* for given logfiles, only the options that were given mean anything */
    struct eval_options eval;
    GPtrArray *runs; /* the summaries so far, by repeat; NULL where there is none */
};

typedef ARRAY(struct variant) variants;

/* Clear `all` whatever the result. */
bool variants_plan(const struct compare_request *request, variants *all, struct error *error);
void variants_clear(variants *all);

/* Whether there are several series, which are compared at each point of the axis. */
static inline bool variants_meet_at_points(const variants *all)
{
    return all->items[all->count - 1].baseline != 0;
}

/* A document with the keys that its runs' summaries will have. */
json_t *variant_outline(const struct compare_request *request, const struct variant *variant);
