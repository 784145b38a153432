/* The interface of a snapshot priority: which neighbours a client hears of when its budget cannot hold all.
 * Lengths are in world units, and times in seconds. */
#ifndef DVE_PRIORITY_H
#define DVE_PRIORITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A neighbour that has changed since the client was last sent it. */
struct dve_candidate {
    uint32_t avatar;
    float distance;
    float unsent;             /* time since it was last sent, or since it came into view */
    float error_x, error_y;   /* its latest position, less what the client would predict for that time */
    float error_vx, error_vy; /* its velocity, less the one that the client has */
    float bits;               /* about what sending it takes */
    bool is_new;              /* the client does not have it, and the errors are 0 */
    bool is_owed;             /* it is new, has new game state or has come to rest, so it goes in the end */
};

struct dve_viewer {
    uint32_t avatar;
    float radius, precision;
    float period; /* between snapshots */
    float lag;    /* from a move until a neighbour's client can have it */
};

struct dve_priority {
    const char *name;
    /* If set, a neighbour that keeps to the course that the client knows is no candidate. */
    bool trusts_prediction;
    /* Sets a priority for each candidate, and the highest fill the budget. One that is not above 0 is left
     * out even if there is room, unless it is owed. */
    void (*rank)(const struct dve_viewer *viewer, const struct dve_candidate *candidates, size_t count,
                 float *priorities);
};

#ifdef __cplusplus
}
#endif

#endif
