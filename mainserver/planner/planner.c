#include "mainserver/planner/planner.h"

#include <glib.h>

#include "common/link/outbox.h"
#include "common/movement/population.h"
#include "common/scenario/classes.h"
#include "common/scenario/sites.h"
#include "mainserver/planner/partition.h"

#define SHORTEST_DIGEST_INTERVAL (250 * MILLISECOND)
#define LONGEST_DIGEST_INTERVAL SECOND
#define MESSAGES_PER_SERVER 4 /* in one handoff, roughly */

struct measurement {
    void (*tell)(struct allocator *allocator, uint64_t subject, double value);
    uint32_t subject;
    double value;
};

struct planner {
    struct core core;
    const struct scenario *scenario;
    struct outbox outbox;
    struct outlet to_main;
    struct allocator *allocator; /* NULL if a partition file decides */
    struct partition *partition;
    ARRAY(struct event) instant;            /* the events since the last decision */
    ARRAY(struct measurement) measurements; /* the same */
    GHashTable *places;                     /* from an outside avatar to the one whose site it has */
};

static void reply(struct planner *planner, const struct message *message)
{
    outlet_send(&planner->outbox, &planner->to_main, message);
}

static void forget_strategy(struct planner *planner)
{
    if (planner->allocator)
        allocator_free(planner->allocator);
    partition_close(planner->partition);
    planner->allocator = NULL;
    planner->partition = NULL;
    planner->instant.count = planner->measurements.count = 0;
}

/* The paper prices an assignment as a message to every client of both servers. A handoff here tells no other
 * client, but takes a few messages for each server. */
static void tell_costs(struct planner *planner)
{
    struct costs costs = DEFAULT_COSTS;
    memcpy(costs.coefficients[COST_ASSIGN][COST_DATA], (double[COST_TERMS]){0, 0, 0, MESSAGES_PER_SERVER},
           sizeof(double[COST_TERMS]));
    struct event events[COST_KINDS * COST_UNITS];
    const size_t count = costs_to_events(&costs, 0, events);
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(planner->instant) = events[i];
}

static uint32_t site_of_client(const void *context, uint64_t client)
{
    const struct planner *planner = context;
    gpointer place = NULL;
    const bool is_outside =
        g_hash_table_lookup_extended(planner->places, GUINT_TO_POINTER(client), NULL, &place);
    return avatar_site(planner->scenario, is_outside ? GPOINTER_TO_UINT(place) : (uint32_t)client);
}

static uint32_t site_of_server(const void *context, uint64_t server)
{
    return server_site(((const struct planner *)context)->scenario, (uint32_t)server);
}

static double latency_between(const void *context, uint32_t from, uint32_t to)
{
    const struct site_table *table = scenario_site_table(((const struct planner *)context)->scenario);
    const nanos time = MAX(from, to) < table->count ? site_table_one_way(table, from, to) : NOT_MEASURED;
    return time == NOT_MEASURED ? INFINITY : nanos_to_seconds(time);
}

static struct allocator *open_strategy(const struct planner *planner, const char *strategy,
                                       struct error *error)
{
    const struct scenario *scenario = planner->scenario;
    struct population *population = population_new(scenario, error);
    if (!population)
        return NULL;
    const struct bounds bounds = population_bounds(population);
    population_free(population);
    /* The costs do not mind where overfull clients are, but a real server does. The user's setting wins. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "overload=1");
    g_strv_builder_addv(builder, (const char **)scenario->params);
    g_auto(GStrv) params = g_strv_builder_end(builder);
    const struct site_source sites = {site_of_client, site_of_server, latency_between,
                                      scenario->sites ? planner : NULL};
    return allocator_new(&(struct allocator_settings){strategy, params, scenario->seed, scenario->aoi,
                                                      .bounds = &bounds, .sites = sites},
                         error);
}

/* An empty name stands for the scenario's partition file. */
static bool take_strategy(struct planner *planner, const struct message *message, struct error *error)
{
    const struct scenario *scenario = planner->scenario;
    forget_strategy(planner);
    char *strategy = message_text(message);
    if (*strategy)
        planner->allocator = open_strategy(planner, strategy, error);
    else
        planner->partition = partition_open(scenario->partition, error);
    free(strategy);
    tell_costs(planner);
    const nanos interval =
        nanos_min(nanos_max(scenario_extremes(scenario).mean_period, SHORTEST_DIGEST_INTERVAL),
                  LONGEST_DIGEST_INTERVAL);
    const bool wants_digests = planner->allocator && allocator_follows_updates(planner->allocator);
    reply(planner, &(struct message){RECORD_DIGESTS, .time = wants_digests ? interval : 0,
                                     .with_load = wants_digests && allocator_reads_work(planner->allocator)});
    return planner->allocator || planner->partition;
}

static bool decide(struct planner *planner, nanos time, struct error *error)
{
    struct decision decision;
    for (size_t i = 0; planner->allocator && i < planner->instant.count; i++) {
        planner->instant.items[i].time = time;
        allocator_tell(planner->allocator, &planner->instant.items[i]);
    }
    for (size_t i = 0; planner->allocator && i < planner->measurements.count; i++) {
        const struct measurement *measurement = &planner->measurements.items[i];
        measurement->tell(planner->allocator, measurement->subject, measurement->value);
    }
    if (planner->allocator ? !allocator_decide(planner->allocator, time, &decision, error)
                           : !partition_decide(planner->partition, planner->instant.items,
                                               planner->instant.count, time, &decision, error))
        return false;
    planner->instant.count = planner->measurements.count = 0;
    for (size_t i = 0; i < decision.count; i++)
        reply(planner, &(struct message){RECORD_PLACE, .avatar = (uint32_t)decision.assignments[i].client,
                                         .server = (uint32_t)decision.assignments[i].server});
    reply(planner, &(struct message){RECORD_DECIDED, .time = nanos_min(decision.next, WIRE_TIME_LIMIT)});
    return true;
}

static void note(struct planner *planner, enum event_type type, const struct message *message)
{
    ARRAY_PUSH(planner->instant) =
        (struct event){.type = type,
                       .client = message->avatar,
                       .server = message->server,
                       .position = message->position,
                       .missing = message->count ? message->count - 1 : 0,
                       .capacity = capacity_of(&planner->scenario->capacity, message->server)};
}

static bool take(struct planner *planner, const struct message *message, struct error *error)
{
    static const enum event_type EVENTS[RECORD_TYPES] = {
        [RECORD_SERVER_UP] = EVENT_SERVER_CREATE, [RECORD_SERVER_DOWN] = EVENT_SERVER_DESTROY,
        [RECORD_JOIN] = EVENT_CLIENT_CREATE,      [RECORD_POSITION] = EVENT_CLIENT_UPDATE,
        [RECORD_LEAVE] = EVENT_CLIENT_DESTROY,    [RECORD_PLACE] = EVENT_ASSIGN,
    };
    if (message->type == RECORD_STRATEGY)
        return take_strategy(planner, message, error);
    if (!planner->allocator && !planner->partition)
        return true;
    if (message->type == RECORD_DECIDE)
        return decide(planner, message->time, error);
    if (message->type == RECORD_SAME_SITE) {
        g_hash_table_insert(planner->places, GUINT_TO_POINTER(message->avatar),
                            GUINT_TO_POINTER(message->id));
        return true;
    }
    if (message->type == RECORD_LEAVE)
        g_hash_table_remove(planner->places, GUINT_TO_POINTER(message->avatar));
    if (message->type == RECORD_CPU) {
        ARRAY_PUSH(planner->measurements) =
            (struct measurement){allocator_tell_cpu, message->server, message->load};
        return true;
    }
    if (message->type == RECORD_POSITION && message->load >= 0)
        ARRAY_PUSH(planner->measurements) =
            (struct measurement){allocator_tell_work, message->avatar, message->load};
    /* A static strategy that takes over a running world would never move anybody who already has a server. */
    if (message->type != RECORD_PLACE ||
        (planner->allocator && allocator_follows_updates(planner->allocator)))
        note(planner, EVENTS[message->type], message);
    return true;
}

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    (void)now;
    struct planner *planner = (struct planner *)core;
    planner->to_main.channel = packet->channel;
    struct cursor cursor = cursor_over(packet->bytes);
    struct message message;
    struct error error;
    while (message_next(&cursor, &message))
        if (!take(planner, &message, &error)) {
            reply(planner, &(struct message){RECORD_FAILED, .text = text_bytes(error.message)});
            forget_strategy(planner);
        }
}

static void closed(struct core *core, void *owner, const char *cause, nanos now)
{
    (void)owner, (void)cause, (void)now;
    core->state = CORE_FINISHED;
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    (void)load;
    return outbox_advance(&((struct planner *)core)->outbox, now);
}

static void destroy(struct core *core)
{
    struct planner *planner = (struct planner *)core;
    forget_strategy(planner);
    outlet_close(&planner->outbox, &planner->to_main);
    outbox_clear(&planner->outbox);
    free(planner->instant.items);
    free(planner->measurements.items);
    g_hash_table_unref(planner->places);
    free(planner);
}

struct core *planner_new(const struct scenario *scenario, struct driver *driver)
{
    struct planner *planner = NEW(struct planner);
    core_init(&planner->core, ROLE_MAIN, (struct core_calls){receive, closed, advance, .destroy = destroy});
    planner->scenario = scenario;
    planner->places = g_hash_table_new(NULL, NULL);
    planner->to_main.transport = TRANSPORT_TCP;
    outbox_init(&planner->outbox, OUTBOX_SESSIONS, &planner->core, driver);
    return &planner->core;
}
