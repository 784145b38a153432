/* The interface of game logic: your code, run by each server for its own avatars. A plug-in defines
 * `dve_logic_plugin`:
 *
 *     cc -shared -fPIC -O2 mine.c -o mine.so && dve run --replication snapshot --logic ./mine.so
 *
 * Times are nanoseconds of run time. A simulation runs all servers in one process, so keep no globals and
 * read no clock. */
#ifndef DVE_LOGIC_H
#define DVE_LOGIC_H

#include <dve/shared.h>

#define DVE_LOGIC_VERSION 1
#define DVE_STATE_LIMIT 1024 /* bytes */

/* An avatar, as this server last heard of it. */
struct dve_actor {
    uint32_t avatar;
    bool is_own;  /* this server runs its logic, and may set its state */
    int64_t time; /* of its latest move */
    dve_point position, velocity;
    const void *state; /* its game state, until the logic returns */
    size_t state_size; /* 0 if it has none */
};

/* The server, as logic sees it. */
struct dve_game {
    int64_t now;
    uint32_t server;

    /* Sets `*found` to the others within `radius`, in no particular order, and returns their number. They
     * last until the next search. Other servers' avatars are known only within the area of interest. */
    size_t (*neighbours)(struct dve_game *game, const struct dve_actor *actor, double radius,
                         const struct dve_actor **found);
    /* Gives an own avatar a game state of 1 to DVE_STATE_LIMIT bytes, once the logic returns. Under snapshots
     * it then goes to the clients that see the avatar, and follows it through handoffs. Under forwarding it
     * stays on this server, and ends with a handoff. */
    void (*set_state)(struct dve_game *game, const struct dve_actor *actor, const void *state, size_t size);
    /* A simulation cannot time your code and still repeat, so say here what the call costs: the server is
     * then busy for that long, up to a second. In a live run this does nothing, and the real time counts. */
    void (*charge)(struct dve_game *game, int64_t time);
};

/* It needs `version`, `name`, and `move` or `tick`. */
struct dve_logic {
    uint32_t version; /* DVE_LOGIC_VERSION */
    const char *name, *summary;
    const struct dve_param *params;
    bool sets_state; /* then it alone does: not `state-bytes`, nor an outside client's payload */
    bool charges;    /* it charges for all of its work, so that a simulation may predict CPU time */

    /* Called once on each server, and once to check the scenario. Returns the `self` of the other calls.
     * `*period` is the time between ticks. It is 50 ms, and may be set to anything from 1 ms to a year. */
    void *(*create)(const struct dve_setup *setup, int64_t *period);
    void (*destroy)(void *self); /* free() if left out */
    /* Once for each move that is taken in. `input` is its payload. */
    void (*move)(void *self, struct dve_game *game, const struct dve_actor *mover, const void *input,
                 size_t input_size);
    /* Once a period, with the own avatars. A server that is behind leaves periods out. */
    void (*tick)(void *self, struct dve_game *game, const struct dve_actor *own, size_t count);
};

DVE_EXPORT const struct dve_logic dve_logic_plugin;

#endif
