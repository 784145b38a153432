/* The two jobs of dve-engine, the daemon that `dve run --driver` starts in place of bots and servers. */
#pragma once

#include "bench/engine/daemon/command.h"
#include "client/bots/bots.h"

/* It must last until daemon_close(), since the loop holds its handles. */
struct engine_daemon {
    struct daemon daemon;
    struct command command;
};

/* Each takes a daemon that is open, and runs it to its end. */

/* Plays a share of the avatars through a user's driver. */
bool engine_play(struct engine_daemon *engine, const char *driver, const struct bots_settings *settings,
                 nanos start_timeout, struct error *error);
/* Measures the engine's server as server s0. It starts `target` or, if that is NULL, watches `process`. */
bool engine_measure(struct engine_daemon *engine, const char *target, pid_t process, struct error *error);

/* Has the launcher end the run as invalid. */
static inline void engine_blame(struct engine_daemon *engine, const char *reason)
{
    supervisor_tell(&engine->daemon.supervisor, json_pack("{ss ss}", "event", "failed", "text", reason));
}
