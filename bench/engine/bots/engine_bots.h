/* Plays one share of a scenario into another engine, through the lines of a user's driver. To the main server
 * it is a bots process like any other. */
#pragma once

#include "client/bots/bots.h"

/* The user's driver, as whoever runs it presents it to the core. */
struct engine_pipe {
    /* Copies the text. */
    void (*write)(struct engine_pipe *pipe, const char *text, size_t length);
    /* Bytes that the driver has yet to take. */
    size_t (*backlog)(struct engine_pipe *pipe);
    /* Ends the driver's input. */
    void (*close)(struct engine_pipe *pipe);
    /* The run cannot be valid, and should end. Nothing more is written or heard. */
    void (*fail)(struct engine_pipe *pipe, const char *reason);
};

/* The driver has `start_timeout` to get ready and to confirm the first joins. */
struct core *engine_bots_new(const struct bots_settings *settings, nanos start_timeout,
                             struct engine_pipe *pipe, struct driver *driver);

/* A line that the driver printed, without its end. */
void engine_bots_hear(struct core *core, const char *text, size_t length, nanos now);
/* The driver is gone. `how` continues "the driver ...". */
void engine_bots_lose(struct core *core, const char *how);
