/* What this process has used of its machine. */
#pragma once

#include "common/base/nanos.h"

struct usage {
    nanos cpu; /* user and system time of all threads */
    int64_t rss_bytes;
};

struct usage usage_now(void);
/* For a daemon that stands for another program: usage_now() then asks `read`, until that is NULL again. */
void usage_stand_in(struct usage (*read)(void *context), void *context);
