/* Outside clients in a simulated world. */
#pragma once

#include "common/link/session.h"
#include "tests/support/world.h"

struct visitor {
    struct process process;
    /* After each turn of its core, and once the core has stopped running. May be NULL. */
    void (*turn)(struct visitor *visitor);
};

/* A world that has started. Its own check of owners covers the avatars below VISITOR_IDS. */
struct world *world_for_visitors(const char *options, nanos stream_lag);
enum {
    VISITOR_IDS = 2048,
};

/* `size` is that of a structure which begins with a visitor; the world frees it. Make a core on the node's
 * driver that calls "main" with NO_SECRET, and pass it to visitor_start(). */
void *visitor_new(struct world *world, size_t size);
void visitor_start(struct visitor *visitor, struct core *core);
extern const struct secret NO_SECRET;

void world_run_for(struct world *world, nanos duration);
/* The logged events of that type for the avatar. The last one goes to `last`, which may be NULL. */
size_t world_logged(const struct world *world, enum event_type type, uint64_t avatar, struct event *last);
