/* Searches go faster when each starts near the last, since what they read is still in the cache. */
#pragma once

#include "bench/offline/eval/arena.h"

/* Reorders client slots along a Z-shaped curve through their positions, in linear time. */
void locality_sort(const struct arena *arena, uint32_t *clients, size_t count);
