/* A finished folder, read for a diff. */
#pragma once

#include "bench/study/compare/compare.h"

/* A run, one allocation of an evaluation, or one variant of a comparison. */
struct subject {
    const char *name;      /* "" for a run */
    const json_t *options; /* of a variant; else NULL */
    GPtrArray *runs;       /* summaries, by repeat; at least one, and all valid */
    json_t *settings;      /* texts, by name */
};

struct result {
    json_t *summary;
    const char *kind; /* in words: "a simulated run" */
    enum compare_mode mode;
    ARRAY(struct subject) subjects;
};

/* Refuses a result that is invalid or unfinished. Clear it whatever happens. */
bool result_read(const char *folder, struct result *result, struct error *error);
void result_clear(struct result *result);
