/* Child processes, each in a process group of its own, with pipes to its three standard streams. */
#pragma once

#include <glib.h>

#include "bench/run/launch/pipes.h"
#include "common/base/error.h"

/* The children of one event loop. */
struct children {
    uv_signal_t exits;
    GPtrArray *alive;
};

/* Lines are never NULL here. All of a child's lines come before `exited`, after which it is freed. */
struct child_handlers {
    line_handler *output, *complaint;
    void (*drained)(void *owner);
    void (*exited)(void *owner, int wait_status);
    bool sweep; /* kill what is left of its group when it exits */
};

struct child;

void children_open(struct children *children, uv_loop_t *loop);
/* None may be alive. */
void children_close(struct children *children);

/* Looks for argv[0] on PATH. */
struct child *child_start(struct children *children, char **argv, const struct child_handlers *handlers,
                          void *owner, struct error *error);
/* NULL once dismissed. */
struct writer *child_input(const struct child *child);
/* Closes its standard input, and resumes it if it was stopped. */
void child_dismiss(struct child *child);
void child_kill(struct child *child);

/* "exited with status 1" or "was ended by signal 9 (Killed)"; release with g_free(). */
char *wait_status_text(int wait_status);
