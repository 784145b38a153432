/* A supervised daemon's line to whoever started it: commands on standard input, JSON events on standard
 * output. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <uv.h>

struct supervisor {
    uv_poll_t input;
    GString *received, *unsent;
    void (*heard)(struct supervisor *supervisor, const char *line); /* NULL at end of file */
};

/* The first line of standard input, with nothing after it consumed. Release it with g_free(). */
char *supervisor_read_secret(void);

void supervisor_start(struct supervisor *supervisor, uv_loop_t *loop);
void supervisor_clear(struct supervisor *supervisor);

/* Takes the event. It never blocks: what a slow reader has no room for waits, within a limit. */
void supervisor_tell(struct supervisor *supervisor, json_t *event);
/* Sends more of what the pipe had no room for. */
void supervisor_flush(struct supervisor *supervisor);
