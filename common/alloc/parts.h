/* Strategies inside a strategy. Each part has a world of its own, with the same slots as its parent's, and
 * is told of every event that its parent is. */
#pragma once

#include <dve/strategy.h>

#include "common/alloc/allocator.h"

/* Only while the parent is being created, which owns the part. NULL if it fails, and then the parent has. */
struct allocator *part_add(const struct dve_world *parent, const char *strategy);

const struct dve_world *part_world(const struct allocator *part);

/* The slot of a client that is present. */
uint32_t part_client(const struct allocator *part, uint64_t id);
