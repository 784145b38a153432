/* The interface of a snapshot priority: which neighbours a client hears of when its budget cannot hold all.
 * It is the same for dve's own and for plug-ins. A plug-in defines `dve_priority_plugin`:
 *
 *     cc -shared -fPIC -O2 mine.c -o mine.so
 *     dve sim --replication snapshot --budget 64kbit --priority ./mine.so
 *
 * Lengths are in world units, and times in seconds. A simulation runs all servers in one process, so keep no
 * globals and read no clock. */
#ifndef DVE_PRIORITY_H
#define DVE_PRIORITY_H

#include <dve/shared.h>

#define DVE_PRIORITY_VERSION 1

/* A neighbour that has changed since the client was last sent it. */
struct dve_candidate {
    uint32_t avatar;
    float distance;
    float unsent; /* time since it was last sent, or since it came into view */
    float error;  /* how far its latest move is from where the client predicts it; 0 if it is new */
    float bits;   /* about what sending it takes */
    bool is_new;  /* the client does not have it */
    bool is_owed; /* it is new, has new game state, or was lost on the way */
};

struct dve_viewer {
    uint32_t avatar;
    float radius, precision;
    float period; /* between snapshots */
    void *state;  /* what `create` returned */
};

/* It needs `version`, `name` and `rank`. */
struct dve_priority {
    uint32_t version; /* DVE_PRIORITY_VERSION */
    const char *name, *summary;
    const struct dve_param *params;
    /* If set, the candidates are only those that the client predicts wrongly, and of those the worst by error
     * over distance, a few more than fit. Otherwise they are all that have moved. */
    bool goes_by_error;

    /* Called once on each server, and once to check the scenario. */
    void *(*create)(const struct dve_setup *setup);
    void (*destroy)(void *state); /* free() if left out */
    /* Sets a priority above 0 for each candidate, and the highest fill the budget. Those within about 4% of
     * each other take turns. It is not called for a client that has no budget. */
    void (*rank)(const struct dve_viewer *viewer, const struct dve_candidate *candidates, size_t count,
                 float *priorities);
};

DVE_EXPORT const struct dve_priority dve_priority_plugin;

#endif
