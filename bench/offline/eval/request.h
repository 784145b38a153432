/* From the options of `dve eval`, as text, to settings and a source of events. */
#pragma once

#include "bench/offline/eval/eval.h"

/* NULL where not given. The lists end with NULL. */
struct eval_options {
    char *neighbours, *estimator, *servers, *capacity, *seed, *from, *to, *series_period;
    char **allocs, **params, **paths;
};

void eval_options_clear(struct eval_options *options);

/* The settings, and what they point to beside the options. */
struct eval_request {
    struct eval_settings settings;
    char **strategies;
    struct bounds bounds;
};

/* `request` starts as all zero. Clear it whatever the result. */
bool eval_request_read(const struct eval_options *options, struct eval_request *request, struct error *error);
void eval_request_clear(struct eval_request *request);

/* Opens the logfiles, and refuses settings that still lack a neighbourhood. */
struct event_source *eval_request_open(const struct eval_settings *settings,
                                       const struct eval_options *options, struct error *error);
