/* How much of this machine's processors the process may really use. */
#pragma once

#include <jansson.h>

/* The numbers of the hardware threads in its affinity mask. */
json_t *cores_allowed(void);
/* The cores' worth of time that its control groups allow, as in a container; INFINITY if they set no limit.
 */
double cores_quota(void);
/* The same, for groups as /proc/self/cgroup lists them, under their mount point. */
double cores_quota_under(const char *mounts, const char *groups);
/* How many jobs can run at once without waiting for each other: at least 1. */
unsigned cores_usable(void);
