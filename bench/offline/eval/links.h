/* Counts an arena's links. A recount searches once for every client, so while few clients change from one
 * reading to the next, mutual links are kept up to date change by change instead. */
#pragma once

#include "bench/offline/eval/neighbourhood.h"
#include "common/base/memory.h"

struct arena;

/* How far a client's neighbourhood reaches: to this squared distance, and at that distance to this id. */
struct reach {
    double distance;
    uint64_t id;
    uint64_t census; /* in which it was found */
};

struct links {
    bool mutual;
    bool current;              /* the placements' figures are right */
    uint64_t changes, allowed; /* since the last reading, and how many are worth following */
    uint64_t census;
    ARRAY(struct reach) reaches;
    ARRAY(uint32_t) uncounted;
};

void links_clear(struct links *links);

/* Before and after any change to a client. */
void links_detach(struct arena *arena, uint32_t client);
void links_attach(struct arena *arena, uint32_t client);

/* Brings the placements' figures up to date. */
void links_refresh(struct arena *arena);

/* A recount, for a caller that finds every served client's neighbours anyway. */
void links_begin_census(struct arena *arena);
void links_count_client(struct arena *arena, uint32_t client, struct found neighbours);
