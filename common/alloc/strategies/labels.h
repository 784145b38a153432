/* Names the parts of a new partition after servers, so that few clients have to move. */
#pragma once

#include <dve/strategy.h>

struct labelling {
    const uint32_t *parts, *homes; /* each client's part, and its server or DVE_NONE */
    size_t client_count;
    uint32_t part_count;
    const uint32_t *servers; /* at least one for each part, in order of preference; NULL for 0, 1, ... */
};

/* A different server for each part, largest overlaps first. Release with free(). */
uint32_t *labels_match(const struct labelling *labelling);

/* The same, for the parts of these client slots and the world's servers. */
uint32_t *labels_match_world(const struct dve_world *world, const uint32_t *clients, const uint32_t *parts,
                             size_t count, uint32_t part_count);
