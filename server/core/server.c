/* Puts a region server together, and gives each record that arrives to the part that it is for. */
#include "server/core/server.h"

#include "server/base/handoff.h"
#include "server/base/sync_host.h"
#include "server/forward/forwarding.h"
#include "server/snapshot/snapshots.h"

struct server {
    struct server_base base;
    struct handoffs handoffs;
    struct replication *replication; /* NULL until the main server's welcome */
    char *address;
};

static struct server *server_of(const struct core *core)
{
    return CONTAINER_OF(core, struct server, base.host.core);
}

static bool set_up(struct server *server, const struct message *welcome, struct error *error)
{
    struct host *host = &server->base.host;
    char *text = message_text(welcome);
    const struct scenario *scenario = host->scenario = scenario_from_text(text, error);
    free(text);
    if (!scenario || !sync_host_open(&server->base, welcome->id, error))
        return false;
    if (scenario->logic && !(server->base.logic = logic_new(scenario, host, error)))
        return false;
    host->worst_case = network_worst_case(scenario);
    host->patience = scenario_patience(scenario);
    overload_init(&host->overload, scenario);
    server->replication = scenario->replication == REPLICATION_SNAPSHOT ? snapshots_new(&server->base, error)
                                                                        : forwarding_new(&server->base);
    if (!server->replication)
        return false;
    host->card.rate = scenario->server_bandwidth;
    server->base.links.outbox.emulator.card = server->base.mesh.outbox.emulator.card =
        host->card.rate ? &host->card : NULL;
    server->base.links.outbox.emulator.rng = rng_stream(scenario->seed, "server links", welcome->id);
    server->base.stays.next_path = network_usual_path(scenario);
    host->core.measures.gauges[GAUGE_RECEIVE_BUFFER] =
        (int64_t)host->driver->size_port(host->driver, scenario->receive_buffer);
    uplink_set_window(&host->uplink, scenario_window(scenario));
    uplink_send(&host->uplink, &(struct message){RECORD_REGISTER, .text = text_bytes(server->address)});
    return true;
}

/* The asker has heard nothing from here for a while; common/link/watch.h says what it makes of this. */
static void answer_inquiry(struct server_base *base, const struct message *inquiry)
{
    if (inquiry->role == ROLE_SERVER)
        mesh_send(&base->mesh, inquiry->id, &(struct message){RECORD_ECHO});
    struct message alive = *inquiry;
    alive.type = RECORD_ALIVE;
    alive.count = (uint32_t)base->host.core.measures.counters.total[COUNT_KERNEL_DROPS];
    alive.clean = !overload_is_saturated(&base->host.overload);
    uplink_send(&base->host.uplink, &alive);
}

static void take_order(struct server_base *base, const struct message *message)
{
    struct core *core = &base->host.core;
    switch (message->type) {
    case RECORD_ADOPT:
        stays_adopt(&base->stays, message);
        break;
    case RECORD_PATH:
        if (message->server == NO_SERVER)
            base->stays.next_path = message->path;
        else
            mesh_set_delay(&base->mesh, message->server, message->path.delay);
        break;
    case RECORD_DROP:
        stays_drop(&base->stays, message);
        break;
    case RECORD_DIGESTS:
        stays_set_digests(&base->stays, message);
        break;
    case RECORD_PEAK:
        core->measures.gauges[GAUGE_PEAK_AVATARS] = message->count;
        break;
    case RECORD_ASSIGNED:
        core->measures.gauges[GAUGE_AVATARS] = message->count;
        break;
    case RECORD_INQUIRY:
        answer_inquiry(base, message);
        break;
    case RECORD_DIE:
        core->state = CORE_KILLED;
        break;
    default:
        mesh_take_order(&base->mesh, message);
        break;
    }
}

static void take_from_main(struct uplink *uplink, const struct message *message, nanos now)
{
    struct server *server = CONTAINER_OF(uplink, struct server, base.host.uplink);
    struct error error;
    host_set_time(&server->base.host, now);
    if (server->replication)
        take_order(&server->base, message);
    else if (message->type == RECORD_WELCOME && !server->base.host.scenario &&
             !set_up(server, message, &error))
        uplink_fail(uplink, &error);
}

static void take_attach(struct server *server, uint32_t slot, struct link *link, const struct message *attach)
{
    if (slot != NO_SLOT && stay_attach(&server->base.stays, slot, link, attach))
        handoff_claim(&server->handoffs, slot);
}

/* Reads on to the first ATTACH that proves an avatar's right to be here, or to have been. */
static struct link *admit_link(struct server *server, const struct packet *packet, struct link_head head,
                               struct cursor *cursor)
{
    struct stays *stays = &server->base.stays;
    struct record record;
    struct message attach;
    while (!packet->owner && record_next(cursor, &record) && record.type == RECORD_ATTACH &&
           message_read(cursor, record, &attach)) {
        const uint32_t slot = stays_authenticate(stays, &attach);
        if (slot == NO_SLOT ? stays_take_unused_token(stays, &attach) : !stays->all.items[slot].link) {
            struct link *link = link_new(&server->base.links, packet, head);
            take_attach(server, slot, link, &attach);
            return link;
        }
    }
    return NULL;
}

/* These three are false for a bad packet. */
static bool take_from_client(struct server *server, const struct packet *packet, struct link_head head,
                             struct cursor *cursor)
{
    struct link *link = link_with_key(&server->base.links, head.key);
    if (link ? !link_accepts(link, packet, head) : !(link = admit_link(server, packet, head, cursor)))
        return false;
    struct record record;
    struct message message;
    while (record_next(cursor, &record)) {
        if (server->replication->take_from_client(server->replication, link, cursor, record) ||
            !message_read(cursor, record, &message))
            continue;
        if (message.type == RECORD_ATTACH)
            take_attach(server, stays_authenticate(&server->base.stays, &message), link, &message);
        else if (message.type == RECORD_DETACH)
            stays_detach(&server->base.stays, link, &message);
        else
            return false;
    }
    return !cursor->failed;
}

static bool take_from_peer(struct server *server, struct peer *peer, struct bytes packet)
{
    /* TCP carries nothing for long unless both directions work. */
    peer->watch.heard = server->base.host.now;
    struct cursor cursor = cursor_over(packet);
    struct record record;
    struct message message;
    while (record_next(&cursor, &record)) {
        if (record.type == RECORD_SYNC) {
            mesh_take_sync(&server->base.mesh, peer, &cursor, record);
            continue;
        }
        if (server->replication->take_from_peer(server->replication, peer, &cursor, record) ||
            !message_read(&cursor, record, &message))
            continue;
        if (message.type == RECORD_CLAIM)
            handoff_take_claim(&server->handoffs, peer, &message);
        else if (message.type == RECORD_MARK)
            handoff_take_mark(&server->handoffs, peer, &message);
        else if (message.type == RECORD_PROBE)
            mesh_send(&server->base.mesh, peer->id, &(struct message){RECORD_ECHO});
        else if (message.type != RECORD_ECHO)
            return false;
    }
    return !cursor.failed;
}

/* A stream's first frame tells whether it is a client's or a server's. */
static bool take_from_others(struct server *server, const struct packet *packet)
{
    struct host *host = &server->base.host;
    const enum owner_kind *kind = packet->owner;
    if (kind && *kind == OWNER_PEER) {
        struct peer *peer = packet->owner;
        return peer->up ? take_from_peer(server, peer, packet->bytes)
                        : mesh_shake_hands(&server->base.mesh, packet);
    }
    struct cursor cursor = cursor_over(packet->bytes);
    struct link_head head;
    if (!link_head_read(&cursor, &head)) {
        if (!probe_is(packet->bytes, RECORD_PROBE, host->core.measures.run))
            return !kind && !packet->from && mesh_shake_hands(&server->base.mesh, packet);
        probe_send(host->driver, packet->channel, packet->from, RECORD_ECHO, host->core.measures.run);
        return true;
    }
    if (!host_holds_lease(host, host->now)) {
        host_count(host, COUNT_SEND_DROPS, host->run_time, 1);
        if (window_holds(host->core.measures.counters.window, host->run_time))
            measures_add_problem(
                &host->core.measures, PROBLEM_PROCESS,
                "a stall or a cut kept it from the main server for over %.0f s, so its lease "
                "lapsed and it dropped its clients' packets",
                nanos_to_seconds(LEASE));
        return true;
    }
    return packet->bytes.size <= PACKET_LIMIT && take_from_client(server, packet, head, &cursor);
}

/* Any owner is taken for a client's link: only those are too many to stay in the cache. */
static void prefetch(const struct core *core, const void *owner)
{
    (void)core;
    memory_prefetch(owner, sizeof(struct link));
}

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    struct server *server = server_of(core);
    struct host *host = &server->base.host;
    host_set_time(host, now);
    if (packet->owner == &host->uplink) {
        uplink_receive(&host->uplink, packet, now);
        host->overload.lease_half_gone = host->uplink.lease_end - LEASE / 2;
    } else if (!server->replication || !take_from_others(server, packet)) {
        core_count(core, COUNT_BAD_PACKETS, now, 1);
    }
}

static void closed(struct core *core, void *owner, const char *cause, nanos now)
{
    struct server_base *base = &server_of(core)->base;
    host_set_time(&base->host, now);
    if (owner == &base->host.uplink) {
        uplink_closed(&base->host.uplink, cause, now);
    } else if (*(enum owner_kind *)owner == OWNER_PEER) {
        mesh_closed(&base->mesh, owner);
    } else {
        struct link *link = owner;
        outlet_close(&base->links.outbox, &link->outlet);
        stays_lose_link(&base->stays, link);
    }
}

static void became_ready(struct mesh *mesh)
{
    handoffs_send_owed_marks(&server_of(&mesh->host->core)->handoffs);
}

static void peer_down(struct mesh *mesh, uint32_t id)
{
    struct server *server = server_of(&mesh->host->core);
    if (server->replication->peer_down)
        server->replication->peer_down(server->replication, id);
    handoffs_forget_peer(&server->handoffs);
}

static void stay_changed(struct stays *stays, uint32_t slot)
{
    struct replication *replication = server_of(&stays->host->core)->replication;
    replication->stay_changed(replication, slot);
}

static void update_gauges(struct server_base *base)
{
    struct measures *measures = &base->host.core.measures;
    int64_t *gauges = measures->gauges;
    if (base->stays.owned > gauges[GAUGE_PEAK_OWNED] &&
        window_holds(measures->counters.window, base->host.run_time))
        gauges[GAUGE_PEAK_OWNED] = base->stays.owned;
    gauges[GAUGE_HOLD] = base->links.outbox.hold;
    gauges[GAUGE_LONGEST_HOLD] = nanos_max(gauges[GAUGE_LONGEST_HOLD], gauges[GAUGE_HOLD]);
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    struct server *server = server_of(core);
    struct server_base *base = &server->base;
    host_set_time(&base->host, now);
    nanos next = NEVER;
    if (server->replication) {
        overload_advance(&base->host.overload, load, now);
        next = server->replication->advance(server->replication);
        links_advance(&base->links);
        next = nanos_min(next, mesh_advance(&base->mesh));
        next = nanos_min(next, stays_advance(&base->stays));
        next = nanos_min(next, sync_host_advance(&base->host));
        next = nanos_min(next, outbox_advance(&base->mesh.outbox, now));
        next = nanos_min(next, outbox_advance(&base->links.outbox, now));
        update_gauges(base);
    }
    return nanos_min(next, uplink_advance(&base->host.uplink, now));
}

static void finish(struct core *core, nanos now)
{
    (void)now;
    struct stays *stays = &server_of(core)->base.stays;
    for (uint32_t slot = 0; slot < stays->all.count; slot++)
        downsample_flush(&stays->all.items[slot].log, stays->host->journal, stay_avatar(stays, slot)->avatar);
}

static void destroy(struct core *core)
{
    struct server *server = server_of(core);
    struct host *host = &server->base.host;
    if (server->replication)
        server->replication->destroy(server->replication);
    links_clear(&server->base.links);
    mesh_clear(&server->base.mesh);
    uplink_clear(&host->uplink);
    technique_close(&host->technique);
    logic_free(server->base.logic);
    stays_clear(&server->base.stays);
    free(server->handoffs.owed_marks.items);
    free(server->address);
    scenario_free(host->scenario);
    measures_clear(&core->measures);
    free(server);
}

struct core *server_new(const struct server_settings *settings, struct driver *driver)
{
    struct server *server = NEW(struct server);
    struct server_base *base = &server->base;
    struct host *host = &base->host;
    core_init(&host->core, ROLE_SERVER,
              (struct core_calls){receive, closed, advance, finish, destroy, prefetch});
    host->driver = driver;
    host->journal = settings->journal;
    uplink_init(&host->uplink, &host->core, driver, settings->main_address, &settings->secret,
                take_from_main);
    host->uplink.wanted_server = settings->id;
    links_init(&base->links, host);
    mesh_init(&base->mesh, host);
    base->mesh.became_ready = became_ready;
    base->mesh.peer_down = peer_down;
    base->stays = (struct stays){host, &base->links, stay_changed};
    server->handoffs = (struct handoffs){&base->stays, &base->mesh};
    server->address = memory_text(settings->address, strlen(settings->address));
    return &host->core;
}

void server_visit_owned(const struct core *core, nanos now, void (*visit)(void *context, uint32_t avatar),
                        void *context)
{
    const struct stays *stays = &server_of(core)->base.stays;
    for (uint32_t slot = 0; host_holds_lease(stays->host, now) && slot < stays->all.count; slot++)
        if (stay_avatar(stays, slot)->owned)
            visit(context, stay_avatar(stays, slot)->avatar);
}

size_t server_stay_count(const struct core *core)
{
    const struct stays *stays = &server_of(core)->base.stays;
    size_t count = slots_count(&stays->slots);
    for (size_t slot = 0; slot < stays->all.count; slot++)
        count -= stays->all.items[slot].dropped && stays->all.items[slot].deadline != NEVER;
    return count;
}
