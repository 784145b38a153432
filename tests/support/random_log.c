#include "tests/support/random_log.h"

#include "common/base/rng.h"
#include "tests/support/naive_eval.h"

enum {
    SERVERS = 5,
    INSTANTS = 30,
    PACKETS = 4,
};

/* Sent at one instant, and at a later one received or lost. */
struct packet {
    struct event contents;
    bool in_flight;
};

struct author {
    struct rng rng;
    struct random_log log;
    uint64_t client_ids;
    bool on_lattice; /* so that distances tie and fall on the circle's edge */
    bool has_npcs;
    bool clients[NAIVE_IDS], leaving[NAIVE_IDS], servers[SERVERS];
    struct packet packets[LOGFILE_KINDS][PACKETS];
};

static uint64_t draw(struct author *author, uint64_t bound)
{
    return rng_below(&author->rng, bound);
}

__attribute__((format(printf, 3, 4))) static void write_line(struct author *author, enum logfile kind,
                                                             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(author->log.texts[kind], "%.3f ", (double)author->log.end / 1e9);
    g_string_append_vprintf(author->log.texts[kind], format, arguments);
    g_string_append_c(author->log.texts[kind], '\n');
    va_end(arguments);
}

static void happen(struct author *author, struct event event)
{
    event.time = author->log.end;
    g_array_append_val(author->log.events, event);
}

static struct event draw_update(struct author *author, uint64_t client)
{
    struct event event = {.type = EVENT_CLIENT_UPDATE, .client = client};
    event.position.x = author->on_lattice ? (double)draw(author, 5) - 2 : rng_normal(&author->rng);
    event.position.y = author->on_lattice ? (double)draw(author, 5) - 2 : rng_normal(&author->rng);
    event.missing = draw(author, 3) ? 0 : (uint32_t)draw(author, 5);
    return event;
}

static void set_cost(struct author *author, enum cost_kind kind, enum cost_unit unit)
{
    struct event event = {.type = EVENT_COST_SET, .cost = {.kind = kind, .unit = unit}};
    g_autoptr(GString) terms = g_string_new(NULL);
    for (unsigned term = 0; term < COST_TERM_COUNTS[kind]; term++) {
        event.cost.coefficients[term] = (double)draw(author, 6) / 10;
        g_string_append_printf(terms, " %g", event.cost.coefficients[term]);
    }
    write_line(author, LOGFILE_ARCHITECTURE, "%s set %s%s", COST_NAMES[kind], COST_UNIT_NAMES[unit],
               terms->str);
    happen(author, event);
}

static void toggle_server(struct author *author, uint64_t server)
{
    const uint32_t capacity = (uint32_t)draw(author, 7);
    author->servers[server] = !author->servers[server];
    if (author->servers[server])
        write_line(author, LOGFILE_ARCHITECTURE, "s%d create server %u", (int)server, capacity);
    else
        write_line(author, LOGFILE_ARCHITECTURE, "s%d destroy", (int)server);
    happen(author,
           (struct event){.type = author->servers[server] ? EVENT_SERVER_CREATE : EVENT_SERVER_DESTROY,
                          .server = server,
                          .capacity = capacity});
}

static void act_as_client(struct author *author, uint64_t client, bool may_leave)
{
    struct event event = draw_update(author, client);
    if (!author->clients[client] || author->leaving[client]) {
        author->clients[client] = true;
        author->leaving[client] = false;
        event.type = EVENT_CLIENT_CREATE;
        event.is_npc = author->has_npcs && (client + author->log.events->len) % 3 == 0;
        write_line(author, LOGFILE_STATE, "c%d create client %.17g %.17g%s", (int)client, event.position.x,
                   event.position.y, event.is_npc ? " # sees=off" : "");
    } else if (may_leave && !draw(author, 6)) {
        author->leaving[client] = true;
        event.type = EVENT_CLIENT_DESTROY;
        write_line(author, LOGFILE_STATE, "c%d destroy", (int)client);
    } else {
        write_line(author, LOGFILE_STATE, "c%d update %.17g %.17g %u", (int)client, event.position.x,
                   event.position.y, event.missing);
    }
    happen(author, event);
}

static bool can_apply(const struct author *author, const struct event *event)
{
    return author->clients[event->client] &&
           (event->type == EVENT_ASSIGN ? author->servers[event->server] : !author->leaving[event->client]);
}

static struct event draw_assignment(struct author *author)
{
    struct event event = {.type = EVENT_ASSIGN, .client = draw(author, author->client_ids)};
    event.server = draw(author, SERVERS);
    return event;
}

static void advance_packet(struct author *author, enum logfile kind)
{
    const int id = (int)draw(author, PACKETS);
    struct packet *packet = &author->packets[kind][id];
    struct event *event = &packet->contents;
    packet->in_flight = !packet->in_flight;
    if (!packet->in_flight) {
        if (can_apply(author, event) && draw(author, 4)) {
            write_line(author, kind, "p%d receive", id);
            happen(author, *event);
        }
        write_line(author, kind, "p%d destroy", id);
        return;
    }
    if (kind == LOGFILE_ALLOCATION) {
        *event = draw_assignment(author);
        write_line(author, kind, "p%d create assign c%d s%d", id, (int)event->client, (int)event->server);
    } else {
        *event = draw_update(author, draw(author, author->client_ids));
        write_line(author, kind, "p%d create update c%d %.17g %.17g %u", id, (int)event->client,
                   event->position.x, event->position.y, event->missing);
    }
    write_line(author, kind, "p%d send", id);
}

static void write_instant(struct author *author, bool is_first)
{
    while (is_first ? draw(author, 12) : !draw(author, 8))
        set_cost(author, draw(author, COST_KINDS), draw(author, COST_UNITS));
    while (is_first ? draw(author, 6) : !draw(author, 5))
        toggle_server(author, draw(author, SERVERS));
    const bool everyone = is_first || !draw(author, 8);
    for (uint64_t client = author->client_ids; everyone && client--;)
        act_as_client(author, client, false);
    while (draw(author, 3))
        act_as_client(author, draw(author, author->client_ids), true);
    advance_packet(author, LOGFILE_STATE);
    for (uint64_t tries = everyone ? 3 * author->client_ids : draw(author, 4); tries; tries--) {
        const struct event event = draw_assignment(author);
        if (can_apply(author, &event)) {
            write_line(author, LOGFILE_ALLOCATION, "c%d assign s%d", (int)event.client, (int)event.server);
            happen(author, event);
        }
    }
    if (draw(author, 2))
        advance_packet(author, LOGFILE_ALLOCATION);
    for (int client = 0; client < NAIVE_IDS; client++) {
        author->clients[client] &= !author->leaving[client];
        author->leaving[client] = false;
    }
}

struct random_log random_log_new(uint64_t seed)
{
    struct author author = {
        .rng = rng_stream(seed, "log", 0), .on_lattice = seed % 2, .has_npcs = seed % 7 < 2};
    author.client_ids = 2 + draw(&author, draw(&author, 4) ? 14 : NAIVE_IDS - 2);
    author.log.events = g_array_new(FALSE, FALSE, sizeof(struct event));
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++) {
        author.log.texts[kind] = g_string_new(NULL);
        g_string_printf(author.log.texts[kind], "# dve-log 1 %s\n", LOGFILE_NAMES[kind]);
    }
    author.log.start = author.log.end = ((nanos)draw(&author, 9) - 4) * 500 * MILLISECOND;
    write_instant(&author, true);
    for (int instant = 1; instant < INSTANTS; instant++) {
        author.log.end += (nanos)(1 + draw(&author, draw(&author, 4) ? 4 : 14)) * 250 * MILLISECOND;
        write_instant(&author, false);
    }
    return author.log;
}

void random_log_free(struct random_log *log)
{
    g_array_unref(log->events);
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
        g_string_free(log->texts[kind], TRUE);
}
