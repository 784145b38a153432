#include "common/alloc/allocator.h"

#include <glib.h>
#include <inttypes.h>

#include "common/alloc/parts.h"
#include "common/alloc/region_file.h"
#include "common/alloc/roster.h"
#include "common/plugin/plugin.h"
#include "common/text/format.h"

struct allocator {
    struct roster roster;
    struct catalogue_entry entry;
    void *state;
    char *name;
    char **params;
    struct site_source sites;
    struct costs costs; /* as told so far */
    ARRAY(struct allocator *) parts;
    ARRAY(struct assignment) assignments; /* the latest decision */
    struct plugin plugin;                 /* never started, since its failures go back to the caller */
};

static struct allocator *allocator_of(const struct dve_world *world)
{
    return CONTAINER_OF(world, struct allocator, roster.world);
}

__attribute__((format(printf, 2, 3))) static void world_fail(const struct dve_world *world,
                                                             const char *format, ...)
{
    FORMAT_ARGUMENTS(format, cause);
    plugin_fail(&allocator_of(world)->plugin, "%s", cause);
}

static void world_assign(const struct dve_world *world, uint32_t client, uint32_t server)
{
    if (client >= world->client_slots || !world->clients[client].present)
        world_fail(world, "it assigned client slot %u, which is empty", client);
    else if (server >= world->server_slots || !world->servers[server].present)
        world_fail(world, "it assigned c%" PRIu64 " to server slot %u, which is empty",
                   world->clients[client].id, server);
    else
        roster_assign(&allocator_of(world)->roster, client, server);
}

static const char *world_text(const struct dve_world *world, const char *name)
{
    const struct dve_setup *setup = &allocator_of(world)->plugin.setup;
    return setup->text(setup, name);
}

static double world_number(const struct dve_world *world, const char *name, double min, double max)
{
    const struct dve_setup *setup = &allocator_of(world)->plugin.setup;
    return setup->number(setup, name, min, max);
}

static int64_t world_duration(const struct dve_world *world, const char *name)
{
    const struct dve_setup *setup = &allocator_of(world)->plugin.setup;
    return setup->duration(setup, name);
}

static uint32_t world_client_site(const struct dve_world *world, uint32_t client)
{
    const struct site_source *sites = &allocator_of(world)->sites;
    if (!sites->context || client >= world->client_slots)
        return DVE_NONE;
    return sites->client_site(sites->context, world->clients[client].id);
}

static uint32_t world_server_site(const struct dve_world *world, uint32_t server)
{
    const struct site_source *sites = &allocator_of(world)->sites;
    if (!sites->context || server >= world->server_slots)
        return DVE_NONE;
    return sites->server_site(sites->context, world->servers[server].id);
}

static double world_latency(const struct dve_world *world, uint32_t from, uint32_t to)
{
    const struct site_source *sites = &allocator_of(world)->sites;
    if (!sites->context || from == DVE_NONE || to == DVE_NONE)
        return 0;
    return sites->latency(sites->context, from, to);
}

static void sum_costs(struct dve_costs *sum, const struct costs *costs)
{
    for (size_t term = 0; term < COST_TERMS; term++) {
        double both[COST_KINDS];
        for (size_t kind = 0; kind < COST_KINDS; kind++)
            both[kind] =
                costs->coefficients[kind][COST_TIME][term] + costs->coefficients[kind][COST_DATA][term];
        sum->update[term] = both[COST_UPDATE];
        sum->assign[term] = both[COST_ASSIGN];
        sum->overfull[term] = both[COST_OVERFULL];
    }
}

static struct dve_world world_from(const struct allocator_settings *settings)
{
    const struct bounds bounds = settings->bounds ? *settings->bounds : (struct bounds){0};
    return (struct dve_world){
        .seed = settings->seed,
        .radius = settings->radius,
        .nearest = settings->nearest,
        .bounded = settings->bounds != NULL,
        .min_x = bounds.min.x,
        .min_y = bounds.min.y,
        .max_x = bounds.max.x,
        .max_y = bounds.max.y,
        .assign = world_assign,
        .fail = world_fail,
        .text = world_text,
        .number = world_number,
        .duration = world_duration,
        .client_site = world_client_site,
        .server_site = world_server_site,
        .latency = world_latency,
    };
}

static bool check(const struct allocator *allocator, struct error *error)
{
    if (allocator->plugin.failed)
        *error = allocator->plugin.failure;
    return !allocator->plugin.failed;
}

struct allocator *allocator_new(const struct allocator_settings *settings, struct error *error)
{
    struct allocator *allocator = NEW(struct allocator);
    allocator->name = g_strdup(settings->strategy);
    allocator->params = settings->params ? g_strdupv((char **)settings->params) : g_new0(char *, 1);
    allocator->sites = settings->sites;
    allocator->roster.world = world_from(settings);
    sum_costs(&allocator->roster.world.costs, &DEFAULT_COSTS);
    if (catalogue_open(allocator->name, &allocator->entry, error)) {
        plugin_init(&allocator->plugin, PLUGIN_STRATEGY, allocator->entry.strategy, allocator->params,
                    settings->seed, settings->radius);
        if (allocator->entry.strategy->create)
            allocator->state =
                allocator->entry.strategy->create(&allocator->roster.world, allocator->entry.argument);
        if (check(allocator, error))
            return allocator;
    }
    allocator_free(allocator);
    return NULL;
}

void allocator_free(struct allocator *allocator)
{
    if (!allocator)
        return;
    if (allocator->state && allocator->entry.strategy->destroy)
        allocator->entry.strategy->destroy(allocator->state);
    for (size_t i = 0; i < allocator->parts.count; i++)
        allocator_free(allocator->parts.items[i]);
    free(allocator->parts.items);
    free(allocator->assignments.items);
    roster_clear(&allocator->roster);
    g_strfreev(allocator->params);
    g_free(allocator->name);
    free(allocator);
}

bool allocator_check_sites(const struct allocator *allocator, bool has_sites, struct error *error)
{
    for (size_t i = 0; i < allocator->parts.count; i++)
        if (!allocator_check_sites(allocator->parts.items[i], has_sites, error))
            return false;
    return has_sites || allocator->entry.strategy != &STRATEGY_NEAREST ||
           error_input(error, "the strategy nearest chooses by where players and servers are on the network, "
                              "so it needs --sites, or logfiles that have sites");
}

bool allocator_takes_param(const struct allocator *allocator, const char *name)
{
    for (size_t i = 0; i < allocator->parts.count; i++)
        if (allocator_takes_param(allocator->parts.items[i], name))
            return true;
    return plugin_takes_param(allocator->entry.strategy, name);
}

bool allocator_follows_updates(const struct allocator *allocator)
{
    return !allocator->entry.strategy->ignores_moves;
}

bool allocator_reads_work(const struct allocator *allocator)
{
    for (size_t i = 0; i < allocator->parts.count; i++)
        if (allocator_reads_work(allocator->parts.items[i]))
            return true;
    /* In version 1 the structure ends before this member. */
    return allocator->entry.strategy->version >= 2 && allocator->entry.strategy->reads_work;
}

void allocator_tell_work(struct allocator *allocator, uint64_t client, double work)
{
    const uint32_t slot = slots_find(&allocator->roster.client_slots, client);
    if (slot == NO_SLOT)
        return;
    allocator->roster.client_work.items[slot] = work;
    for (size_t i = 0; i < allocator->parts.count; i++)
        allocator_tell_work(allocator->parts.items[i], client, work);
}

void allocator_tell_cpu(struct allocator *allocator, uint64_t server, double cpu)
{
    const uint32_t slot = slots_find(&allocator->roster.server_slots, server);
    if (slot == NO_SLOT)
        return;
    allocator->roster.server_cpu.items[slot] = cpu;
    for (size_t i = 0; i < allocator->parts.count; i++)
        allocator_tell_cpu(allocator->parts.items[i], server, cpu);
}

void allocator_tell(struct allocator *allocator, const struct event *event)
{
    static const enum dve_event NOTICES[] = {
        [EVENT_CLIENT_CREATE] = DVE_CLIENT_JOINED, [EVENT_CLIENT_UPDATE] = DVE_CLIENT_MOVED,
        [EVENT_CLIENT_DESTROY] = DVE_CLIENT_LEFT,  [EVENT_SERVER_CREATE] = DVE_SERVER_JOINED,
        [EVENT_SERVER_DESTROY] = DVE_SERVER_LEFT,  [EVENT_ASSIGN] = DVE_CLIENT_ASSIGNED,
    };
    const struct dve_strategy *strategy = allocator->entry.strategy;
    for (size_t i = 0; i < allocator->parts.count; i++)
        allocator_tell(allocator->parts.items[i], event);
    if (event->type == EVENT_COST_SET) {
        memcpy(allocator->costs.coefficients[event->cost.kind][event->cost.unit], event->cost.coefficients,
               sizeof event->cost.coefficients);
        sum_costs(&allocator->roster.world.costs, &allocator->costs);
        return;
    }
    if (event->type == EVENT_CLIENT_UPDATE && strategy->ignores_moves)
        return;
    allocator->roster.world.time = event->time;
    const uint32_t slot = roster_apply(&allocator->roster, event);
    if (strategy->notify && !allocator->plugin.failed)
        strategy->notify(allocator->state, &allocator->roster.world, NOTICES[event->type], slot);
}

bool allocator_decide(struct allocator *allocator, nanos time, struct decision *decision, struct error *error)
{
    struct roster *roster = &allocator->roster;
    struct dve_world *world = &roster->world;
    nanos next = NEVER;
    world->time = time;
    if (world->server_count && !allocator->plugin.failed) {
        /* Logfiles tell of their sites only as they are read. */
        if (!allocator_check_sites(allocator, world_server_site(world, world->server_order[0]) != DVE_NONE,
                                   error))
            return false;
        roster_settle_waiting(roster);
        next = allocator->entry.strategy->decide(allocator->state, world, roster->waiting.items,
                                                 roster->waiting.count);
        roster_settle_waiting(roster);
        if (roster->waiting.count)
            world_fail(world, "it left c%" PRIu64 " unassigned at %gs although a server exists",
                       world->clients[roster->waiting.items[0]].id, nanos_to_seconds(time));
    }
    roster_announce(roster, allocator->entry.strategy->any_order);
    allocator->assignments.count = 0;
    for (size_t i = 0; i < roster->moves.count; i++) {
        const struct move *move = &roster->moves.items[i];
        ARRAY_PUSH(allocator->assignments) =
            (struct assignment){world->clients[move->client].id, world->servers[move->to].id};
    }
    /* A `next` that is not in the future would make the caller spin. */
    *decision = (struct decision){allocator->assignments.items, allocator->assignments.count,
                                  next > time ? next : NEVER};
    return check(allocator, error);
}

char *allocator_regions(struct allocator *allocator)
{
    if (!allocator->entry.strategy->regions)
        return NULL;
    const struct dve_region *regions = NULL;
    const size_t count =
        allocator->entry.strategy->regions(allocator->state, &allocator->roster.world, &regions);
    return count ? region_file_text(regions, count) : NULL;
}

struct allocator *part_add(const struct dve_world *parent, const char *strategy)
{
    struct allocator *allocator = allocator_of(parent);
    const struct bounds bounds = {{parent->min_x, parent->min_y}, {parent->max_x, parent->max_y}};
    const struct allocator_settings settings = {strategy,        allocator->params,
                                                parent->seed,    parent->radius,
                                                parent->nearest, parent->bounded ? &bounds : NULL,
                                                allocator->sites};
    struct error error;
    struct allocator *part = allocator_new(&settings, &error);
    if (part)
        ARRAY_PUSH(allocator->parts) = part;
    else
        world_fail(parent, "%s", error.message);
    return part;
}

const struct dve_world *part_world(const struct allocator *part)
{
    return &part->roster.world;
}

const struct move *part_moves(const struct allocator *part, size_t *count)
{
    *count = part->roster.moves.count;
    return part->roster.moves.items;
}
