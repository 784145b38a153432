/* Runs a plug-in's game logic: the server's side of dve/logic.h. The replication mode keeps the avatars and
 * their game state, and says when each move is ready for the logic. */
#pragma once

#include "common/base/slots.h"
#include "common/world/grid.h"
#include "server/base/host.h"

/* The avatars that a mode knows of, by slots of its own. */
struct actors {
    const struct slots *slots; /* by avatar */
    struct grid *grid;
    /* False if there is nobody to show. */
    bool (*describe)(struct actors *actors, uint32_t slot, struct dve_actor *actor);
    void (*set_state)(struct actors *actors, uint32_t slot, struct bytes state);
};

struct logic;

/* The scenario must name one. `host` is NULL if it is only being checked. */
struct logic *logic_new(const struct scenario *scenario, struct host *host, struct error *error);
void logic_free(struct logic *logic);
const struct dve_logic *logic_hooks(const struct logic *logic);

/* The mover must be own. */
void logic_take_move(struct logic *logic, struct actors *actors, uint32_t slot, struct bytes input);
/* Ticks if that is due, and returns when it next is, on the driver's clock. */
nanos logic_advance(struct logic *logic, struct actors *actors);
