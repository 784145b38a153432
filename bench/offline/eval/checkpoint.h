/* The final figures belong to the last instant with an update, which a streaming replay knows only at its
 * end. So each such instant leaves a checkpoint, served clients that change later are noted as they were, and
 * the end goes back to count the links once. */
#pragma once

#include "bench/offline/eval/eval.h"
#include "common/base/memory.h"

struct arena;

struct kept_client {
    uint32_t slot;
    uint64_t id;
    struct point position;
    bool served;
};

struct checkpoint {
    struct eval_figures *figures; /* by placement */
    bool lacks_links;             /* and so needs the changes */
    ARRAY(struct kept_client) clients;
    ARRAY(uint32_t) servers; /* of each kept client, by placement */
    ARRAY(bool) is_kept;     /* by slot */
};

void checkpoint_clear(struct checkpoint *checkpoint);

/* Replaces the checkpoint with the present. */
void checkpoint_take(struct arena *arena);
/* Saves the work of noting changes, when another checkpoint is certain to be taken. */
void checkpoint_drop(struct checkpoint *checkpoint);

/* Before any change to a client that is served or becomes so. */
void checkpoint_keep(struct arena *arena, uint32_t client);

/* The figures by placement, all zero if no checkpoint was taken. Afterwards the arena can only be cleared. */
const struct eval_figures *checkpoint_figures(struct arena *arena);
