#include "tests/support/visitors.h"

const struct secret NO_SECRET;

static struct cluster_hooks world_hooks;

static bool visit(struct process *process)
{
    if (process->core->measures.role != ROLE_CLIENT)
        return false;
    struct visitor *visitor = (struct visitor *)process;
    if (visitor->turn && process->core->state != CORE_KILLED)
        visitor->turn(visitor);
    return true;
}

static void turn(struct cluster_hooks *hooks, struct process *process)
{
    if (!visit(process) && !((struct world *)hooks)->scenario->dis_listen) /* entities have large ids */
        world_hooks.turn(hooks, process);
}

static void end(struct cluster_hooks *hooks, struct process *process)
{
    if (!visit(process))
        world_hooks.end(hooks, process);
}

struct world *world_for_visitors(const char *options, nanos stream_lag)
{
    struct world *world = world_new(options, 1, stream_lag);
    world_hooks = world->hooks;
    world->hooks.turn = turn;
    world->hooks.end = end;
    world->highest_avatar = MAX(world->highest_avatar, VISITOR_IDS - 1);
    world_run_until(world, 0);
    return world;
}

void *visitor_new(struct world *world, size_t size)
{
    struct cluster *cluster = world->cluster;
    struct process *process = memory_new(1, size);
    snprintf(process->name, sizeof process->name, "visitor%zu", cluster->processes.count);
    process->node = node_new(cluster->network, process->name, process);
    ARRAY_PUSH(cluster->processes) = process;
    cluster->running++;
    return process;
}

void visitor_start(struct visitor *visitor, struct core *core)
{
    visitor->process.core = core;
    node_start(visitor->process.node, core);
}

void world_run_for(struct world *world, nanos duration)
{
    /* The clock stops only where something happens. */
    struct node *main = world->cluster->processes.items[0]->node;
    node_wake(main, node_now(main) + duration);
    world_run_until(world, cluster_run_time(world->cluster) + duration);
}

size_t world_logged(const struct world *world, enum event_type type, uint64_t avatar, struct event *last)
{
    size_t count = 0;
    for (size_t i = 0; i < world->events->len; i++) {
        const struct event *event = &g_array_index(world->events, struct event, i);
        if (event->type != type || event->client != avatar)
            continue;
        count++;
        if (last)
            *last = *event;
    }
    return count;
}
