/* Stands for the engine's server among the daemons: its samples have the target's CPU time and memory. */
#include "bench/engine/daemon/engine_daemon.h"
#include "bench/engine/processes/process_tree.h"
#include "common/link/uplink.h"
#include "common/scenario/scenario.h"

struct meter {
    struct core core;
    struct uplink uplink;
    struct engine_daemon *engine;
    struct process_tree *tree;
    pid_t watched; /* 0 if we started the target */
    bool has_ended;
};

static struct meter *meter_of(struct core *core)
{
    return CONTAINER_OF(core, struct meter, core);
}

/* A server may well exit once its last client has gone. */
static void blame_end(struct meter *meter, const char *how)
{
    g_autofree char *reason = g_strconcat("the target ", how, NULL);
    if (!meter->has_ended &&
        core_run_time(&meter->core, io_now(meter->engine->daemon.io)) < meter->uplink.run_end)
        engine_blame(meter->engine, reason);
    meter->has_ended = true;
}

static void ended(struct command *command, const char *how)
{
    blame_end(meter_of(CONTAINER_OF(command, struct engine_daemon, command)->daemon.core), how);
}

static struct usage read_usage(void *context)
{
    struct meter *meter = context;
    const struct usage usage = process_tree_usage(meter->tree);
    if (meter->watched && !process_tree_is_alive(meter->tree))
        blame_end(meter, "ended before the run was over");
    return usage;
}

/* It calls the main server as an outside client, which is told the run's clock and is given no work. */
static void told(struct uplink *uplink, const struct message *message, nanos now)
{
    (void)now;
    struct meter *meter = CONTAINER_OF(uplink, struct meter, uplink);
    if (message->type != RECORD_WELCOME)
        return;
    g_autofree char *text = message_text(message);
    struct error error;
    struct scenario *scenario = scenario_from_text(text, &error);
    if (scenario)
        uplink_set_window(uplink, scenario_window(scenario));
    else
        uplink_fail(uplink, &error);
    scenario_free(scenario);
    meter->core.measures.role = ROLE_SERVER;
    meter->core.measures.id = 0;
}

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    uplink_receive(&meter_of(core)->uplink, packet, now);
}

static void closed(struct core *core, void *owner, const char *cause, nanos now)
{
    (void)owner;
    uplink_closed(&meter_of(core)->uplink, cause, now);
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    (void)load;
    return uplink_advance(&meter_of(core)->uplink, now);
}

static void destroy(struct core *core)
{
    struct meter *meter = meter_of(core);
    usage_stand_in(NULL, NULL);
    uplink_clear(&meter->uplink);
    process_tree_free(meter->tree);
    measures_clear(&core->measures);
    free(meter);
}

bool engine_measure(struct engine_daemon *engine, const char *target, pid_t process, struct error *error)
{
    struct daemon *daemon = &engine->daemon;
    engine->command = (struct command){.ended = ended};
    if (target && !command_start(&engine->command, &daemon->loop, target, error))
        return false;
    struct process_tree *tree = process_tree_new(target ? engine->command.keeper : process, !target);
    if (!tree)
        return error_input(error, "--target-pid: there is no process %d", process);
    if (!daemon_open_part(daemon, error)) {
        process_tree_free(tree);
        return false;
    }
    struct meter *meter = NEW(struct meter);
    core_init(&meter->core, ROLE_CLIENT, (struct core_calls){receive, closed, advance, .destroy = destroy});
    uplink_init(&meter->uplink, &meter->core, io_driver(daemon->io), daemon->flags.main_address,
                &daemon->flags.secret, told);
    meter->engine = engine;
    meter->tree = tree;
    meter->watched = target ? 0 : process;
    usage_stand_in(read_usage, meter);
    return daemon_run(daemon, &meter->core, error);
}
