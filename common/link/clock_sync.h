/* Estimates the main server's clock from pings. All zero has no estimate. */
#pragma once

#include <stddef.h>

#include "common/base/nanos.h"

enum {
    CLOCK_SAMPLES = 16,
};

struct clock_sample {
    nanos offset; /* the main server's clock less ours */
    nanos error;  /* the true offset was within this */
};

struct clock_sync {
    struct clock_sample recent[CLOCK_SAMPLES];
    size_t taken;
    struct clock_sample estimate;
};

void clock_sync_add(struct clock_sync *sync, nanos sent, nanos main_clock, nanos received);
