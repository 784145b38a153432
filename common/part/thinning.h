/* Leaves out the samples of a long run in which nothing happened, so that its files grow with its work and
 * not with its length. A quiet stretch keeps its last sample, so the rates on both sides of it stay exact. */
#pragma once

#include "common/part/sample.h"

struct thinning {
    nanos longest_gap; /* between two samples that are kept */
    void (*keep)(struct thinning *thinning, const struct sample *sample);
    /* The rest begins as zero. */
    nanos kept_time;
    struct sample latest;
    bool latest_is_held;
};

void thinning_add(struct thinning *thinning, const struct sample *sample);
/* Keeps the latest sample, if it is not kept yet. */
void thinning_flush(struct thinning *thinning);
