#include "tests/support/naive_eval.h"

#define NOWHERE (-1)

struct naive {
    const struct eval_settings *settings;
    GArray *events;
    bool client_exists[NAIVE_IDS], server_exists[NAIVE_IDS], client_seen[NAIVE_IDS], server_seen[NAIVE_IDS];
    bool is_npc[NAIVE_IDS];
    struct point positions[NAIVE_IDS];
    int server_of[NAIVE_IDS], capacities[NAIVE_IDS];
    struct costs costs;
    bool counting;
    double unavoidable;
    double deliveries[NAIVE_IDS], busiest, mean;
    struct eval_result result;
};

static const struct event *first_of(const GArray *events)
{
    return (const struct event *)events->data;
}

static const struct event *end_of(const GArray *events)
{
    return first_of(events) + events->len;
}

static int count_true(const bool flags[NAIVE_IDS])
{
    int count = 0;
    for (int id = 0; id < NAIVE_IDS; id++)
        count += flags[id];
    return count;
}

static int load_of(const struct naive *naive, int server)
{
    int load = 0;
    for (int client = 0; client < NAIVE_IDS; client++)
        load += naive->server_of[client] == server;
    return load;
}

static double distance_squared(const struct naive *naive, int a, int b)
{
    const double x = naive->positions[a].x - naive->positions[b].x,
                 y = naive->positions[a].y - naive->positions[b].y;
    return x * x + y * y;
}

static bool is_neighbour(const struct naive *naive, int client, int other)
{
    const struct neighbourhood *limits = &naive->settings->neighbourhood;
    if (client == other || naive->is_npc[other] || naive->server_of[client] == NOWHERE ||
        naive->server_of[other] == NOWHERE)
        return false;
    const double distance = distance_squared(naive, client, other);
    if (distance > limits->radius * limits->radius)
        return false;
    uint32_t ahead = 0;
    for (int third = 0; third < NAIVE_IDS && ahead < limits->nearest; third++)
        if (third != client && !naive->is_npc[third] && naive->server_of[third] != NOWHERE)
            ahead += distance_squared(naive, client, third) < distance ||
                     (distance_squared(naive, client, third) == distance && third < other);
    return !limits->nearest || ahead < limits->nearest;
}

static int overfull_clients(const struct naive *naive)
{
    int count = 0;
    for (int server = 0; server < NAIVE_IDS; server++)
        if (naive->server_exists[server])
            count += MAX(0, load_of(naive, server) - naive->capacities[server]);
    return count;
}

static struct eval_figures figures_of(const struct naive *naive)
{
    struct eval_figures figures = {.overfull_clients = overfull_clients(naive)};
    for (int a = 0; a < NAIVE_IDS; a++)
        for (int b = 0; b < a && naive->client_exists[a]; b++)
            if (is_neighbour(naive, a, b) || is_neighbour(naive, b, a))
                ++*(naive->server_of[a] == naive->server_of[b] ? &figures.intraserver_links
                                                               : &figures.interserver_links);
    return figures;
}

/* `fixed` is how much of the first quantity no allocation can avoid. */
static void charge(struct naive *naive, enum cost_kind kind, const double quantities[COST_TERMS],
                   double fixed)
{
    struct eval_cost *cost = &naive->result.cost;
    for (int unit = 0; unit < COST_UNITS; unit++) {
        for (int term = 0; term < COST_TERMS; term++) {
            const double amount = naive->costs.coefficients[kind][unit][term] * quantities[term];
            *(unit == COST_TIME ? &cost->time : &cost->data) += amount;
            *(kind == COST_UPDATE   ? &cost->update
              : kind == COST_ASSIGN ? &cost->assign
                                    : &cost->overfull) += amount;
            cost->total += amount;
        }
        naive->unavoidable += naive->costs.coefficients[kind][unit][0] * fixed;
    }
}

static void compare_servers(struct naive *naive)
{
    double most = 0, deliveries = 0, sizes = 0;
    for (int id = 0; id < NAIVE_IDS; id++)
        if (naive->server_exists[id]) {
            most = MAX(most, naive->deliveries[id] / MAX(naive->capacities[id], 1));
            deliveries += naive->deliveries[id];
            sizes += MAX(naive->capacities[id], 1);
            naive->deliveries[id] = 0;
        }
    naive->busiest += most;
    naive->mean += sizes ? deliveries / sizes : 0;
}

static void change_architecture(struct naive *naive, const struct event *event)
{
    if (event->type == EVENT_SERVER_CREATE || event->type == EVENT_SERVER_DESTROY)
        compare_servers(naive);
    if (event->type == EVENT_COST_SET)
        memcpy(naive->costs.coefficients[event->cost.kind][event->cost.unit], event->cost.coefficients,
               sizeof event->cost.coefficients);
    if (event->type == EVENT_SERVER_CREATE) {
        naive->server_exists[event->server] = true;
        naive->server_seen[event->server] |= naive->counting;
        naive->capacities[event->server] = (int)event->capacity;
    }
    if (event->type == EVENT_SERVER_DESTROY) {
        naive->server_exists[event->server] = false;
        for (int client = 0; client < NAIVE_IDS; client++)
            if (naive->server_of[client] == (int)event->server)
                naive->server_of[client] = NOWHERE;
    }
}

static void change_client(struct naive *naive, const struct event *event, bool leaving[NAIVE_IDS])
{
    if (event->type == EVENT_CLIENT_CREATE) {
        naive->client_exists[event->client] = true;
        naive->is_npc[event->client] = event->is_npc;
        naive->server_of[event->client] = NOWHERE;
    }
    if (event->type == EVENT_CLIENT_CREATE || event->type == EVENT_CLIENT_DESTROY)
        leaving[event->client] = event->type == EVENT_CLIENT_DESTROY;
    if (event->type == EVENT_CLIENT_CREATE || event->type == EVENT_CLIENT_UPDATE)
        naive->positions[event->client] = event->position;
}

static void assign(struct naive *naive, int client, int server)
{
    const int old = naive->server_of[client];
    if (old != server && naive->counting) {
        const double quantities[] = {load_of(naive, server), old == NOWHERE ? 0 : load_of(naive, old) - 1,
                                     count_true(naive->client_exists), count_true(naive->server_exists)};
        charge(naive, COST_ASSIGN, quantities, 0);
        naive->result.assignments++;
        naive->result.migrations += old != NOWHERE;
    }
    naive->server_of[client] = server;
}

static void charge_update(struct naive *naive, int client, uint64_t times)
{
    bool servers[NAIVE_IDS] = {0};
    uint64_t neighbours = 0, remote = 0;
    for (int other = 0; other < NAIVE_IDS; other++)
        if (is_neighbour(naive, client, other)) {
            neighbours += times;
            remote += naive->server_of[other] != naive->server_of[client] ? times : 0;
            servers[naive->server_of[other]] = true;
            naive->deliveries[naive->server_of[other]] += (double)times;
        }
    const double quantities[] = {(double)neighbours, (double)remote, (double)times * count_true(servers), 0};
    charge(naive, COST_UPDATE, quantities, (double)neighbours);
    naive->result.updates += times;
    naive->result.unserved += naive->server_of[client] == NOWHERE ? times : 0;
    naive->result.deliveries += neighbours;
    naive->result.interserver_deliveries += remote;
}

static void charge_overfull(struct naive *naive, double seconds)
{
    int beyond = 0;
    for (int id = 0; id < NAIVE_IDS; id++)
        beyond += (naive->server_of[id] != NOWHERE) - (naive->server_exists[id] ? naive->capacities[id] : 0);
    charge(naive, COST_OVERFULL, (double[COST_TERMS]){overfull_clients(naive) * seconds},
           MAX(0, beyond) * seconds);
}

/* Steps 1 to 4. */
static void apply_instant(struct naive *naive, nanos now, bool leaving[NAIVE_IDS])
{
    for (const struct event *event = first_of(naive->events); event < end_of(naive->events); event++)
        if (event->time == now)
            change_architecture(naive, event);
    for (const struct event *event = first_of(naive->events); event < end_of(naive->events); event++)
        if (event->time == now)
            change_client(naive, event, leaving);
    for (const struct event *event = first_of(naive->events); event < end_of(naive->events); event++)
        if (event->time == now && event->type == EVENT_ASSIGN)
            assign(naive, (int)event->client, (int)event->server);
    if (!naive->counting)
        return;
    bool updated = false;
    for (const struct event *event = first_of(naive->events); event < end_of(naive->events); event++)
        if (event->time == now && event->type == EVENT_CLIENT_UPDATE) {
            charge_update(naive, (int)event->client, (uint64_t)event->missing + 1);
            updated = true;
        }
    if (updated)
        naive->result.final = figures_of(naive);
    for (int id = 0; id < NAIVE_IDS; id++) {
        naive->client_seen[id] |= naive->client_exists[id];
        naive->server_seen[id] |= naive->server_exists[id];
    }
}

static GArray *restore_missing(const GArray *events)
{
    GArray *restored = g_array_new(FALSE, FALSE, sizeof(struct event));
    struct event previous[NAIVE_IDS] = {0};
    for (const struct event *event = first_of(events); event < end_of(events); event++) {
        struct event copy = *event;
        if (event->type == EVENT_CLIENT_UPDATE) {
            const struct event *from = &previous[event->client];
            const int steps = (int)event->missing + 1;
            copy.missing = 0;
            for (int step = 1; step < steps; step++) {
                struct event between = copy;
                between.time = from->time + llroundl((long double)(event->time - from->time) * step / steps);
                between.position.x = from->position.x + (event->position.x - from->position.x) * step / steps;
                between.position.y = from->position.y + (event->position.y - from->position.y) * step / steps;
                g_array_append_val(restored, between);
            }
        }
        if (event->type == EVENT_CLIENT_UPDATE || event->type == EVENT_CLIENT_CREATE)
            previous[event->client] = *event;
        g_array_append_val(restored, copy);
    }
    return restored;
}

/* Whole seconds and the window's start count as instants: without events they change nothing. */
static nanos next_instant(const struct naive *naive, nanos now, nanos end)
{
    nanos next = MIN(end, (nanos)floor((double)now / 1e9 + 1) * SECOND);
    if (naive->settings->from > now)
        next = MIN(next, naive->settings->from);
    for (const struct event *event = first_of(naive->events); event < end_of(naive->events); event++)
        if (event->time > now)
            next = MIN(next, event->time);
    return next;
}

static void add_sample(const struct naive *naive, nanos time, GArray *samples)
{
    const double before =
        samples->len ? g_array_index(samples, struct eval_sample, samples->len - 1).total_cost : 0;
    const struct eval_sample sample = {time, naive->result.cost.total - before, naive->result.cost.total,
                                       count_true(naive->client_exists), figures_of(naive)};
    if (count_true(naive->client_seen))
        g_array_append_val(samples, sample);
}

struct naive_outcome naive_eval(const GArray *events, nanos end, const struct eval_settings *settings)
{
    g_autoptr(GArray) own = settings->estimator ? restore_missing(events) : g_array_copy((GArray *)events);
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct eval_sample));
    struct naive naive = {.settings = settings, .events = own};
    for (int client = 0; client < NAIVE_IDS; client++)
        naive.server_of[client] = NOWHERE;
    end = MIN(end, settings->to);
    nanos now = end;
    for (const struct event *event = first_of(own); event < end_of(own); event++)
        now = MIN(now, event->time);
    while (now < settings->to) {
        bool leaving[NAIVE_IDS] = {0};
        naive.counting = now >= settings->from;
        apply_instant(&naive, now, leaving);
        if (now % SECOND == 0)
            add_sample(&naive, now, samples);
        for (int client = 0; client < NAIVE_IDS; client++)
            if (leaving[client]) {
                naive.client_exists[client] = false;
                naive.server_of[client] = NOWHERE;
            }
        if (now == end)
            break;
        const nanos next = next_instant(&naive, now, end);
        if (naive.counting)
            charge_overfull(&naive, (double)(next - now) / 1e9);
        now = next;
    }
    if (end % SECOND || end == settings->to)
        add_sample(&naive, (nanos)ceil((double)end / 1e9) * SECOND, samples);
    compare_servers(&naive);
    naive.result.imbalance = naive.busiest / naive.mean;
    naive.result.clients = count_true(naive.client_seen);
    naive.result.servers = count_true(naive.server_seen);
    naive.result.cost.avoidable = naive.result.cost.total - naive.unavoidable;
    return (struct naive_outcome){naive.result, samples};
}
