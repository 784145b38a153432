/* Joins a user's driver to the core that plays through it. */
#include "bench/engine/bots/engine_bots.h"
#include "bench/engine/daemon/engine_daemon.h"

struct player {
    struct engine_pipe pipe;
    struct engine_daemon *engine;
    const char *driver;
};

static struct engine_daemon *engine_of(struct engine_pipe *pipe)
{
    return CONTAINER_OF(pipe, struct player, pipe)->engine;
}

static void heard(struct command *command, const char *line, size_t length)
{
    const struct daemon *daemon = &CONTAINER_OF(command, struct engine_daemon, command)->daemon;
    engine_bots_hear(daemon->core, line, length, io_now(daemon->io));
}

static void ended(struct command *command, const char *how)
{
    engine_bots_lose(CONTAINER_OF(command, struct engine_daemon, command)->daemon.core, how);
}

/* The driver starts with its first line, so that it cannot speak before the core knows the scenario. */
static void write_lines(struct engine_pipe *pipe, const char *text, size_t length)
{
    const struct player *player = CONTAINER_OF(pipe, struct player, pipe);
    struct engine_daemon *engine = player->engine;
    struct error error;
    if (engine->command.input.pending ||
        command_start(&engine->command, &engine->daemon.loop, player->driver, &error))
        command_write(&engine->command, text, length);
    else
        core_fail(engine->daemon.core, "cannot start the driver: %s", error.message);
}

static size_t backlog(struct engine_pipe *pipe)
{
    return engine_of(pipe)->command.input.pending->len;
}

static void close_input(struct engine_pipe *pipe)
{
    command_close_input(&engine_of(pipe)->command);
}

static void fail(struct engine_pipe *pipe, const char *reason)
{
    engine_blame(engine_of(pipe), reason);
    command_dismiss(&engine_of(pipe)->command);
}

bool engine_play(struct engine_daemon *engine, const char *driver, const struct bots_settings *settings,
                 nanos start_timeout, struct error *error)
{
    struct player player = {{write_lines, backlog, close_input, fail}, engine, driver};
    struct daemon *daemon = &engine->daemon;
    engine->command = (struct command){heard, ended};
    return daemon_run(daemon, engine_bots_new(settings, start_timeout, &player.pipe, io_driver(daemon->io)),
                      error);
}
