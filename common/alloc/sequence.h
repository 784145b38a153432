/* Orders an instant's moves so that clients leave a server before others join it, as far as cycles allow.
 * A move costs the loads of both its servers at the time, so that order is the cheapest. */
#pragma once

#include <dve/strategy.h>

struct move {
    uint32_t client;
    uint32_t from, to; /* server slots; `from` may be DVE_NONE */
};

void sequence_moves(struct move *moves, size_t count, uint32_t server_slots);
