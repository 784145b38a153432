#include "tests/support/world.h"

#include "common/base/rng.h"
#include "server/core/server.h"

#define fail_world(world, format, ...) \
    fail_msg("seed %ju: " format, (uintmax_t)(world)->scenario->seed, __VA_ARGS__)

static void keep_event(struct journal *journal, const struct event *event)
{
    g_array_append_val(CONTAINER_OF(journal, struct world, journal)->events, *event);
}

static void keep_delivery(struct journal *journal, struct delivery delivery)
{
    g_array_append_val(CONTAINER_OF(journal, struct world, journal)->deliveries, delivery);
}

static struct journal *begin(struct cluster_hooks *hooks, struct process *process)
{
    (void)process;
    return &((struct world *)hooks)->journal;
}

struct census {
    const struct world *world;
    uint64_t owned[1024];
};

static void note_owner(void *context, uint32_t avatar)
{
    struct census *census = context;
    assert_true(avatar / 64 < COUNT_OF(census->owned));
    if (census->owned[avatar / 64] >> avatar % 64 & 1)
        fail_world(census->world, "c%u has two owners at %.6f s", avatar,
                   nanos_to_seconds(cluster_run_time(census->world->cluster)));
    census->owned[avatar / 64] |= (uint64_t)1 << avatar % 64;
}

/* Only a server's own turn can make it an owner. */
static void turn(struct cluster_hooks *hooks, struct process *process)
{
    const struct world *world = (struct world *)hooks;
    if (process->core->measures.role != ROLE_SERVER)
        return;
    struct census census;
    census.world = world;
    memset(census.owned, 0, (world->highest_avatar / 64 + 1) * sizeof(uint64_t));
    for (size_t i = 0; i < world->cluster->processes.count; i++) {
        const struct process *other = world->cluster->processes.items[i];
        if (other->core && other->core->measures.role == ROLE_SERVER)
            server_visit_owned(other->core, node_now(other->node), note_owner, &census);
    }
}

static void note_final_owner(void *owners, uint32_t avatar)
{
    const unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(owners, GUINT_TO_POINTER(avatar)));
    g_hash_table_insert(owners, GUINT_TO_POINTER(avatar), GUINT_TO_POINTER(count + 1));
}

static void take_measures(struct measures *into, struct measures *from)
{
    measures_clear(into);
    *into = *from;
    memset(from, 0, sizeof *from);
}

static void end(struct cluster_hooks *hooks, struct process *process)
{
    struct world *world = (struct world *)hooks;
    struct core *core = process->core;
    const enum role role = core->measures.role;
    for (size_t i = 0; core->state != CORE_KILLED && i < COUNTER_KINDS; i++) {
        world->counts[i] += core->measures.counters.measured[i];
        world->totals[i] += core->measures.counters.total[i];
    }
    if (role == ROLE_SERVER && core->state == CORE_FINISHED) {
        server_visit_owned(core, node_now(process->node), note_final_owner, world->final_owners);
        world->final_stays += server_stay_count(core);
    } else if (role != ROLE_SERVER) {
        take_measures(role == ROLE_MAIN ? &world->main : &world->bots, &core->measures);
    }
}

void seeds_choose(uint64_t *first, uint64_t *count)
{
    char *rest = getenv("DVE_SEEDS");
    if (!rest)
        return;
    *first = g_ascii_strtoull(rest, &rest, 10);
    *count = *rest == ':' ? g_ascii_strtoull(rest + 1, NULL, 10) : 1;
}

struct world *world_new(const char *options, uint32_t bots_processes, nanos stream_lag)
{
    struct world *world = NEW(struct world);
    struct error error;
    world->hooks = (struct cluster_hooks){begin, turn, end};
    world->journal = (struct journal){keep_event, keep_delivery};
    world->scenario = scenario_of(options);
    world->population = population_new(world->scenario, &error);
    assert_non_null(world->population);
    size_t count = 0;
    const struct visit *visits = population_visits(world->population, &count);
    for (size_t i = 0; i < count; i++)
        world->highest_avatar = MAX(world->highest_avatar, visits[i].avatar);
    assert_true(world->highest_avatar < 64 * 1024);
    world->events = g_array_new(FALSE, FALSE, sizeof(struct event));
    world->deliveries = g_array_new(FALSE, FALSE, sizeof(struct delivery));
    world->final_owners = g_hash_table_new(NULL, NULL);
    world->cluster =
        cluster_new(&(struct cluster_settings){world->scenario, &world->hooks, bots_processes, stream_lag});
    return world;
}

void world_free(struct world *world)
{
    cluster_free(world->cluster);
    measures_clear(&world->main);
    measures_clear(&world->bots);
    g_array_unref(world->events);
    g_array_unref(world->deliveries);
    g_hash_table_unref(world->final_owners);
    population_free(world->population);
    scenario_free(world->scenario);
    free(world);
}

void world_run_until(struct world *world, nanos run_time)
{
    const nanos too_long = scenario_window(world->scenario).end + 120 * SECOND;
    while (cluster_run_time(world->cluster) < run_time && cluster_step(world->cluster))
        if (network_now(world->cluster->network) > too_long)
            fail_world(world, "%s", "the run never ends");
}

bool world_act(struct world *world, const char *action)
{
    struct timed_action parsed;
    struct error error;
    g_autofree char *text = g_strconcat("0:", action, NULL);
    assert_true(timed_action_parse(text, &parsed, &error));
    return cluster_act(world->cluster, &parsed, &error);
}

void assert_one_owner_each(const struct world *world)
{
    const nanos end = scenario_window(world->scenario).end;
    size_t count = 0, present = 0;
    const struct visit *visits = population_visits(world->population, &count);
    for (size_t i = 0; i < count; i++) {
        if (visits[i].join >= end || visits[i].leave < end)
            continue;
        const unsigned owners =
            GPOINTER_TO_UINT(g_hash_table_lookup(world->final_owners, GUINT_TO_POINTER(visits[i].avatar)));
        if (owners != 1)
            fail_world(world, "c%u ends with %u owners", visits[i].avatar, owners);
        present++;
    }
    if (world->final_stays != present)
        fail_world(world, "the servers end with %zu avatars, not %zu", world->final_stays, present);
}

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct delivery));
}

void assert_no_delivery_doubled(const struct world *world)
{
    g_array_sort(world->deliveries, by_bytes);
    const struct delivery *all = (void *)world->deliveries->data;
    for (size_t i = 1; i < world->deliveries->len; i++)
        if (!by_bytes(&all[i - 1], &all[i]))
            fail_world(world, "c%u got move %u of c%u twice", all[i].recipient, all[i].sequence,
                       all[i].mover);
}

/* The evaluator's order within an instant. */
static int by_time_and_step(const void *a, const void *b)
{
    static const int STEP[] = {[EVENT_CLIENT_CREATE] = 1,  [EVENT_CLIENT_UPDATE] = 1, [EVENT_ASSIGN] = 2,
                               [EVENT_CLIENT_DESTROY] = 3, [EVENT_COST_SET] = 0,      [EVENT_NETWORK] = 0};
    const struct event *left = a, *right = b;
    return left->time != right->time ? (left->time > right->time ? 1 : -1)
                                     : STEP[left->type] - STEP[right->type];
}

void assert_log_is_consistent(const struct world *world)
{
    g_autoptr(GHashTable) clients = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) servers = g_hash_table_new(NULL, NULL);
    g_array_sort(world->events, by_time_and_step);
    for (size_t i = 0; i < world->events->len; i++) {
        const struct event *event = &g_array_index(world->events, struct event, i);
        void *client = GSIZE_TO_POINTER(event->client), *server = GSIZE_TO_POINTER(event->server);
        bool valid = event->time >= 0;
        if (event->type == EVENT_CLIENT_CREATE || event->type == EVENT_SERVER_CREATE)
            valid &= event->type == EVENT_CLIENT_CREATE ? g_hash_table_add(clients, client)
                                                        : g_hash_table_add(servers, server);
        else if (event->type == EVENT_CLIENT_DESTROY)
            valid &= g_hash_table_remove(clients, client);
        else if (event->type == EVENT_SERVER_DESTROY)
            valid &= g_hash_table_remove(servers, server);
        else
            valid &= g_hash_table_contains(clients, client) &&
                     (event->type != EVENT_ASSIGN || g_hash_table_contains(servers, server));
        if (!valid)
            fail_world(world, "event of type %d for c%ju and s%ju at %.9f s is out of place", event->type,
                       (uintmax_t)event->client, (uintmax_t)event->server, nanos_to_seconds(event->time));
    }
}

uint64_t still_deliveries(const struct scenario *scenario)
{
    struct error error;
    struct population *population = population_new(scenario, &error);
    size_t count = 0;
    const struct visit *visits = population_visits(population, &count);
    g_autofree struct point *points = g_new(struct point, count);
    for (size_t i = 0; i < count; i++) {
        struct path path;
        population_start(population, i, &path);
        points[i] = population_locate(population, &path, 0).position;
    }
    uint64_t deliveries = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t neighbours = 0;
        for (size_t j = 0; j < count; j++)
            neighbours +=
                i != j && hypot(points[i].x - points[j].x, points[i].y - points[j].y) <= scenario->aoi;
        for (nanos time = population_phase(population, visits[i].avatar);
             time < scenario->warmup + scenario->duration; time += scenario->move_period)
            deliveries += time >= scenario->warmup ? neighbours : 0;
    }
    population_free(population);
    return deliveries;
}

const char *shuffling_partition(int avatars, int servers, int seconds, int each_second)
{
    struct rng rng = rng_stream(1, "shuffle", 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int avatar = 0; avatar < avatars; avatar++)
        g_string_append_printf(text, "0 c%d assign s%d\n", avatar, avatar % servers);
    for (int i = 1; i <= seconds * each_second; i++) {
        const int avatar = (int)rng_below(&rng, avatars);
        g_string_append_printf(text, "%.4f c%d assign s%d\n", (double)i / each_second, avatar,
                               (int)rng_below(&rng, servers));
    }
    return scratch_file("shuffle.log", text->str);
}

void assert_all_arrived(const struct world *world)
{
    const uint64_t expected = still_deliveries(world->scenario);
    assert_true(expected > 0);
    assert_int_equal(world->counts[COUNT_DELIVERIES], expected);
    assert_int_equal(world->counts[COUNT_ACKS], expected);
    assert_int_equal(world->counts[COUNT_MOVES_COMPLETE], world->counts[COUNT_MOVES_PLANNED]);
    assert_no_delivery_doubled(world);
    assert_one_owner_each(world);
    assert_log_is_consistent(world);
}
