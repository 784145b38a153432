#pragma once

#include <time.h>

#include "common/base/nanos.h"

/* One of the system's clocks, for drivers and tools. A core has only the time that its driver gives it. */
static inline nanos clock_read(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}
