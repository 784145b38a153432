/* A comparison's summary.json, from the runs that its variants have so far. */
#pragma once

#include "bench/study/compare/metrics.h"
#include "bench/study/compare/variants.h"

json_t *compare_summary(const struct compare_request *request, const variants *all, const metrics *chosen,
                        const plots *drawn);
