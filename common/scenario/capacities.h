/* The servers' sizes: the clients that s0, s1 and so on are meant for. The last holds for all later servers.
 */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/limits.h"

struct capacities {
    uint32_t items[SERVER_LIMIT];
    uint32_t last; /* the index of the last that is given */
};

static inline uint32_t capacity_of(const struct capacities *capacities, uint64_t server)
{
    return capacities->items[server < capacities->last ? server : capacities->last];
}

/* One number, or a list with ',' or '/' between them. */
bool capacities_parse(const char *text, uint32_t min, struct capacities *capacities, struct error *error);
/* Release with g_free(). */
char *capacities_text(const struct capacities *capacities);
