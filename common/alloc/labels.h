/* Names the parts of a new partition after servers, so that few clients have to move. */
#pragma once

#include <dve/strategy.h>

/* `parts[i]`, below `part_count`, is the part of client slot `clients[i]`. Returns a different server for
 * each part, largest overlaps first; there must be enough. Release with free(). */
uint32_t *labels_match(const struct dve_world *world, const uint32_t *clients, const uint32_t *parts,
                       size_t count, uint32_t part_count);
