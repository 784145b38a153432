/* What this process has used of its machine. */
#pragma once

#include "common/base/nanos.h"

struct usage {
    nanos cpu; /* user and system time of all threads */
    int64_t rss_bytes;
};

struct usage usage_now(void);

/* Raises the soft limit on open files to the hard one, and returns that. */
uint64_t descriptors_raise_limit(void);

/* Fills the places of standard streams that were closed, with descriptors that fail as those would have. Else
 * a logfile could become standard error, and libuv aborts. */
void descriptors_reserve_standard(void);
