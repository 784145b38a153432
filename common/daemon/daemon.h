/* Runs one core as a process: its loop, its part folder, its signals and its supervisor. */
#pragma once

#include "common/daemon/flags.h"
#include "common/daemon/supervisor.h"
#include "common/io/io.h"
#include "common/part/part.h"
#include "common/stats/recent.h"

struct daemon {
    struct daemon_flags flags;
    uv_loop_t loop;
    struct io *io;
    struct part *part;
    struct core *core;
    struct supervisor supervisor;
    uv_signal_t signals[3];

    /* Takes the supervisor's lines, and "stop" for a signal. If NULL, a signal ends the daemon at once. */
    void (*command)(struct daemon *daemon, const char *line);

    struct recent recent; /* for its next status */
    nanos next_sample, next_status;
    nanos signalled; /* on the loop's clock; 0 if it has not been */
    bool announced;
    const char *ending; /* why it is stopping before its core has */
};

/* After daemon_flags_apply(): makes the loop and the driver. */
bool daemon_open(struct daemon *daemon, struct error *error);
/* Listens at --listen's address, which is loopback if NULL, and says where. */
bool daemon_listen(struct daemon *daemon, const char *listen, bool datagrams, union address *bound,
                   struct error *error);
/* Opens the part folder. It comes last, so that a daemon that cannot start leaves none behind. */
struct journal *daemon_open_part(struct daemon *daemon, struct error *error);

/* Runs the core to its end, saves the part and destroys the core. */
bool daemon_run(struct daemon *daemon, struct core *core, struct error *error);

/* Closes whatever is on the loop. Safe after any failure above. */
void daemon_close(struct daemon *daemon);

/* Prints a line for a person, unless a supervisor is reading events instead. */
void daemon_say(const struct daemon *daemon, const char *format, ...) __attribute__((format(printf, 2, 3)));
