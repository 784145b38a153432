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
};

struct dve_priority {
    const char *name;
    /* If set, the candidates are only those that the client predicts wrongly, and of those the worst by error
     * over distance, a few more than fit. Otherwise they are all that have moved. */
    bool goes_by_error;
    /* Sets a priority for each candidate, and the highest fill the budget. */
    void (*rank)(const struct dve_viewer *viewer, const struct dve_candidate *candidates, size_t count,
                 float *priorities);
};

#ifdef __cplusplus
}
#endif

#endif
