/* Estimates the main server's clock from pings. All zero has no estimate. */
#pragma once

#include <stddef.h>

#include "common/base/nanos.h"

struct clock_sync {
    size_t taken;
    nanos offset; /* the main server's clock less ours */
    nanos error;  /* the true offset was within this at the last ping */
    nanos time;   /* of that ping's answer */
};

/* The quickest ping wins, until the clocks may have drifted apart by more than a later one's error. */
void clock_sync_add(struct clock_sync *sync, nanos sent, nanos main_clock, nanos received);
