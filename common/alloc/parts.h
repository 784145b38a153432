/* Strategies inside a strategy. Each part has a world of its own, with the same slots as its parent's, and
 * is told of every event that its parent is. */
#pragma once

#include <dve/strategy.h>

#include "common/alloc/allocator.h"
#include "common/alloc/sequence.h"

/* Only while the parent is being created, which owns the part. NULL if it fails, and then the parent has. */
struct allocator *part_add(const struct dve_world *parent, const char *strategy);

const struct dve_world *part_world(const struct allocator *part);

/* Its latest decision, by slot; valid until it next decides. */
const struct move *part_moves(const struct allocator *part, size_t *count);
