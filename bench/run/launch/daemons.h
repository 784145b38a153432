/* The daemons that one agent supervises. What they print, and how they exit, is reported to the launcher. */
#pragma once

#include "bench/run/launch/child.h"

struct daemons {
    struct children children;
    GHashTable *running; /* by name */
    struct writer *launcher;
    void (*emptied)(struct daemons *daemons); /* the last one has exited */
};

void daemons_open(struct daemons *daemons, uv_loop_t *loop, struct writer *launcher);
void daemons_close(struct daemons *daemons);

/* What each daemon beside this program answers to --version, by its name; "" for one that cannot be run. */
json_t *daemons_versions(void);

/* Carry out a "start" and a "tell" message. */
bool daemons_start(struct daemons *daemons, const json_t *message, const char *secret, struct error *error);
void daemons_tell(struct daemons *daemons, const json_t *message);

/* `action` is child_dismiss or child_kill. */
void daemons_each(struct daemons *daemons, void (*action)(struct child *child));
