/* A user's command under its keeper, with its three streams on the event loop. */
#pragma once

#include "common/daemon/daemon.h"

/* The first argument that makes this program a keeper. The second is the command. */
#define KEEP_DRIVER "--keep-driver"
#define KEEP_TARGET "--keep-target"

struct command;

struct command_stream {
    uv_poll_t poll;
    struct command *command;
    int descriptor; /* -1 once closed */
    GString *pending;
};

struct command {
    /* Set these first. `heard` is NULL for a server, whose output is dropped. */
    void (*heard)(struct command *command, const char *line, size_t length);
    /* `how` is such as "exited with status 1". */
    void (*ended)(struct command *command, const char *how);

    pid_t keeper; /* 0 unless it runs */
    uv_signal_t exits;
    struct command_stream input, output, errors;
    unsigned complaints;
    char *last_complaint;
};

bool command_start(struct command *command, uv_loop_t *loop, const char *text, struct error *error);
/* Never blocks: what the command has no room for waits. */
void command_write(struct command *command, const char *text, size_t length);
void command_close_input(struct command *command);
/* Has the keeper end the command and all that it started. */
void command_dismiss(struct command *command);
/* The same, and waits for that. No call follows. Safe if it never started. */
void command_end(struct command *command);
