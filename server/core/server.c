#include "server/core/state.h"

static struct server *server_of(struct core *core)
{
    return CONTAINER_OF(core, struct server, core);
}

static void set_time(struct server *server, nanos now)
{
    server->now = now;
    server->host.now = core_run_time(&server->core, now);
}

/* The main server hands a silent server's avatars to others, but only after this has turned false. */
static bool holds_lease(const struct server *server, nanos now)
{
    return now < server->uplink.lease_end;
}

static bool set_up(struct server *server, const struct message *welcome, struct error *error)
{
    char *text = message_text(welcome);
    struct scenario *scenario = scenario_from_text(text, error);
    free(text);
    server->host.scenario = scenario;
    server->technique = scenario ? technique_find(scenario->sync, error) : NULL;
    server->sync = server->technique ? server->technique->create(&server->host, error) : NULL;
    if (!server->sync) {
        scenario_free(scenario);
        return false;
    }
    server->scenario = scenario;
    server->grid = grid_new_labelled(scenario->aoi);
    tickets_init(&server->pending, sizeof(struct pending_move), scenario_patience(scenario));
    overload_init(&server->overload, scenario);
    server->to_clients.emulator = (struct emulator){{scenario->delay, scenario->jitter, scenario->loss},
                                                    rng_stream(scenario->seed, "server links", welcome->id)};
    server->to_peers.emulator.impairment.delay = scenario->server_delay;
    server->core.measures.gauges[GAUGE_RECEIVE_BUFFER] =
        (int64_t)server->driver->size_port(server->driver, scenario->receive_buffer);
    uplink_set_window(&server->uplink, scenario_window(scenario));
    uplink_send(&server->uplink, &(struct message){RECORD_REGISTER, .text = text_bytes(server->address)});
    return true;
}

/* The asker has heard nothing from here for a while; common/link/watch.h says what it makes of this. */
static void answer_inquiry(struct server *server, const struct message *inquiry)
{
    if (inquiry->role == ROLE_SERVER)
        mesh_echo(server, inquiry->id);
    struct message alive = *inquiry;
    alive.type = RECORD_ALIVE;
    alive.count = (uint32_t)server->core.measures.counters.total[COUNT_KERNEL_DROPS];
    alive.clean = !overload_is_saturated(&server->overload);
    uplink_send(&server->uplink, &alive);
}

static void take_order(struct server *server, const struct message *message)
{
    char *address = NULL;
    switch (message->type) {
    case RECORD_SERVER_UP:
        address = message_text(message);
        mesh_call(server, message->server, address);
        free(address);
        break;
    case RECORD_READY:
        server->knows_peers = true;
        break;
    case RECORD_SERVER_DOWN:
        mesh_remove(server, message->server);
        break;
    case RECORD_SERVER_EMPTY:
        if (message->server < SERVER_LIMIT)
            server_set_add(&server->emptied, message->server);
        break;
    case RECORD_ADOPT:
        resident_adopt(server, message);
        break;
    case RECORD_DROP:
        resident_drop(server, message);
        break;
    case RECORD_DIGESTS:
        server->digest_interval = message->time;
        break;
    case RECORD_PEAK:
        server->core.measures.gauges[GAUGE_PEAK_AVATARS] = message->count;
        break;
    case RECORD_ASSIGNED:
        server->core.measures.gauges[GAUGE_AVATARS] = message->count;
        break;
    case RECORD_INQUIRY:
        answer_inquiry(server, message);
        break;
    case RECORD_ALIVE:
        mesh_take_alive(server, message);
        break;
    case RECORD_DIE:
        server->core.state = CORE_KILLED;
        break;
    default:
        break;
    }
}

static void take_from_main(struct uplink *uplink, const struct message *message, nanos now)
{
    struct server *server = CONTAINER_OF(uplink, struct server, uplink);
    struct error error;
    set_time(server, now);
    if (server->scenario)
        take_order(server, message);
    else if (message->type == RECORD_WELCOME && !set_up(server, message, &error))
        uplink_fail(uplink, &error);
}

/* A stream's first frame tells whether it is a client's or a server's. */
static bool take_from_others(struct server *server, const struct packet *packet)
{
    const enum owner_kind *kind = packet->owner;
    if (kind && *kind == OWNER_PEER)
        return mesh_receive(server, packet);
    struct cursor cursor = cursor_over(packet->bytes);
    struct link_head head;
    if (!link_head_read(&cursor, &head)) {
        if (!probe_is(packet->bytes, RECORD_PROBE, server->core.measures.run))
            return !kind && !packet->from && mesh_receive(server, packet);
        probe_send(server->driver, packet->channel, packet->from, RECORD_ECHO, server->core.measures.run);
        return true;
    }
    if (!holds_lease(server, server->now)) {
        server_count(server, COUNT_SEND_DROPS, server->host.now, 1);
        if (window_holds(server->core.measures.counters.window, server->host.now))
            measures_add_problem(
                &server->core.measures, PROBLEM_PROCESS,
                "a stall or a cut kept it from the main server for over %.0f s, so its lease "
                "lapsed and it dropped its clients' packets",
                nanos_to_seconds(LEASE));
        return true;
    }
    return packet->bytes.size <= PACKET_LIMIT && server_links_receive(server, packet, head, &cursor);
}

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    struct server *server = server_of(core);
    set_time(server, now);
    if (packet->owner == &server->uplink) {
        uplink_receive(&server->uplink, packet, now);
        server->overload.lease_half_gone = server->uplink.lease_end - LEASE / 2;
    } else if (!server->scenario || !take_from_others(server, packet)) {
        core_count(core, COUNT_BAD_PACKETS, now, 1);
    }
}

static void closed(struct core *core, void *owner, const char *cause, nanos now)
{
    struct server *server = server_of(core);
    set_time(server, now);
    if (owner == &server->uplink)
        uplink_closed(&server->uplink, cause, now);
    else if (*(enum owner_kind *)owner == OWNER_PEER)
        mesh_closed(server, owner);
    else
        link_closed(server, owner);
}

static nanos advance_sync(struct server *server)
{
    const struct measures *measures = &server->core.measures;
    const nanos run_time = server->host.now;
    if (!server->technique->advance || !measures->started || !holds_lease(server, server->now))
        return NEVER;
    if (run_time < 0)
        return measures->zero;
    /* Whatever was planned before the end is done, however late, and nothing after. */
    server->host.now = nanos_min(run_time, nanos_max(server->uplink.run_end - 1, 0));
    const nanos next = server->technique->advance(server->sync);
    server->host.now = run_time;
    return next < server->uplink.run_end ? measures->zero + next : NEVER;
}

static void update_gauges(struct server *server)
{
    int64_t *gauges = server->core.measures.gauges;
    if (server->owned > gauges[GAUGE_PEAK_OWNED] &&
        window_holds(server->core.measures.counters.window, server->host.now))
        gauges[GAUGE_PEAK_OWNED] = server->owned;
    gauges[GAUGE_HOLD] = server->overload.hold;
    gauges[GAUGE_LONGEST_HOLD] = nanos_max(gauges[GAUGE_LONGEST_HOLD], server->overload.hold);
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    struct server *server = server_of(core);
    set_time(server, now);
    nanos next = NEVER;
    if (server->scenario) {
        overload_advance(&server->overload, load, now);
        server->to_clients.hold = server->overload.hold;
        core->input_interval = input_interval_for(server->overload.hold);
        moves_expire(server);
        server_links_advance(server);
        next = mesh_advance(server);
        next = nanos_min(next, residents_advance(server));
        next = nanos_min(next, advance_sync(server));
        next = nanos_min(next, outbox_advance(&server->to_peers, now));
        next = nanos_min(next, outbox_advance(&server->to_clients, now));
        update_gauges(server);
    }
    return nanos_min(next, uplink_advance(&server->uplink, now));
}

static void finish(struct core *core, nanos now)
{
    (void)now;
    struct server *server = server_of(core);
    for (size_t slot = 0; slot < server->tenures.count; slot++)
        downsample_flush(&server->tenures.items[slot].log, server->journal,
                         server->host.residents.items[slot].avatar);
}

static void destroy(struct core *core)
{
    struct server *server = server_of(core);
    server_links_clear(server);
    mesh_clear(server);
    uplink_clear(&server->uplink);
    for (uint32_t slot = 0; slot < server->tenures.count; slot++)
        free(server->tenures.items[slot].switched);
    if (server->sync)
        server->technique->destroy(server->sync);
    free(server->host.residents.items);
    free(server->deliveries.labels.items);
    free(server->tenures.items);
    free(server->address);
    slots_clear(&server->slots);
    grid_free(server->grid);
    agenda_clear(&server->releases);
    slots_clear(&server->unused_tokens);
    agenda_clear(&server->token_expiries);
    tickets_clear(&server->pending);
    scenario_free(server->scenario);
    measures_clear(&core->measures);
    free(server);
}

struct core *server_new(const struct server_settings *settings, struct driver *driver)
{
    struct server *server = NEW(struct server);
    core_init(&server->core, ROLE_SERVER, (struct core_calls){receive, closed, advance, finish, destroy});
    server->driver = driver;
    server->journal = settings->journal;
    server->address = memory_text(settings->address, strlen(settings->address));
    server->host.measures = &server->core.measures;
    server->host.slot_of = &server->slots.by_id;
    uplink_init(&server->uplink, &server->core, driver, settings->main_address, &settings->secret,
                take_from_main);
    server->uplink.wanted_server = settings->id;
    outbox_init(&server->to_clients, OUTBOX_LINKS, &server->core, driver);
    list_init(&server->idle_links);
    mesh_init(server);
    return &server->core;
}

void server_visit_owned(const struct core *core, nanos now, void (*visit)(void *context, uint32_t avatar),
                        void *context)
{
    const struct server *server = server_of((struct core *)core);
    for (size_t slot = 0; holds_lease(server, now) && slot < server->host.residents.count; slot++)
        if (server->host.residents.items[slot].owned)
            visit(context, server->host.residents.items[slot].avatar);
}

size_t server_resident_count(const struct core *core)
{
    const struct server *server = server_of((struct core *)core);
    size_t count = slots_count(&server->slots);
    for (size_t slot = 0; slot < server->tenures.count; slot++)
        count -= server->tenures.items[slot].dropped && server->tenures.items[slot].deadline != NEVER;
    return count;
}
