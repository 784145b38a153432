/* What the hosts' kernels and links did to a live run. */
#pragma once

#include "bench/run/results/activity.h"

/* The kernel counts a dropped run of datagrams as one. Raises each activity's `kernel_drops` to datagrams. */
void network_count_drops(const struct collection *collection, struct activity *activities);

/* Adds problems for a full link or a small buffer, and notes for what a host made dve do without. */
void network_judge(struct collection *collection, const struct activity *activities);
