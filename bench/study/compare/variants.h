/* Every combination of the varied values, each resolved and checked. The first is the baseline. */
#pragma once

#include "bench/run/verdict/verdict.h"
#include "bench/study/compare/compare.h"

struct variant {
    char *name;      /* unique, in UTF-8: "sync=t1 servers=4" */
    json_t *options; /* the varied values, by key */
    scenario_draft *draft;
    struct scenario *scenario; /* for given logfiles, only the options that were given mean anything */
    struct eval_options eval;
    GPtrArray *runs; /* the summaries so far, by repeat; NULL where there is none */
};

typedef ARRAY(struct variant) variants;

/* Clear `all` whatever the result. */
bool variants_plan(const struct compare_request *request, variants *all, struct error *error);
void variants_clear(variants *all);

/* A document with the keys that its runs' summaries will have. */
json_t *variant_outline(const struct compare_request *request, const struct variant *variant);

static inline bool run_is_valid(const json_t *summary)
{
    return verdict_read(summary).valid;
}
