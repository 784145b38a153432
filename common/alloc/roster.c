#include "common/alloc/roster.h"

#include <assert.h>

#include "common/base/order.h"

void roster_clear(struct roster *roster)
{
    slots_clear(&roster->client_slots);
    slots_clear(&roster->server_slots);
    free(roster->clients.items);
    free(roster->records.items);
    free(roster->servers.items);
    free(roster->client_work.items);
    free(roster->server_cpu.items);
    free(roster->server_order.items);
    free(roster->changed.items);
    free(roster->waiting.items);
    free(roster->moves.items);
}

static void publish(struct roster *roster)
{
    struct dve_world *world = &roster->world;
    world->clients = roster->clients.items;
    world->client_slots = (uint32_t)roster->clients.count;
    world->client_count = (uint32_t)slots_count(&roster->client_slots);
    world->servers = roster->servers.items;
    world->server_slots = (uint32_t)roster->servers.count;
    world->server_count = (uint32_t)roster->server_order.count;
    world->client_work = roster->client_work.items;
    world->server_cpu = roster->server_cpu.items;
    world->server_order = roster->server_order.items;
}

static void unassign(struct roster *roster, uint32_t slot)
{
    struct dve_client *client = &roster->clients.items[slot];
    if (client->server == DVE_NONE)
        return;
    struct dve_server *server = &roster->servers.items[client->server];
    const uint32_t previous = roster->records.items[slot].previous;
    *(previous == DVE_NONE ? &server->first : &roster->clients.items[previous].next) = client->next;
    if (client->next != DVE_NONE)
        roster->records.items[client->next].previous = previous;
    assert(server->load > 0);
    server->load--;
    client->server = client->next = DVE_NONE;
}

static void assign(struct roster *roster, uint32_t slot, uint32_t server_slot)
{
    unassign(roster, slot);
    struct dve_server *server = &roster->servers.items[server_slot];
    assert(server->present && roster->clients.items[slot].present);
    roster->clients.items[slot].server = server_slot;
    roster->clients.items[slot].next = server->first;
    roster->records.items[slot].previous = DVE_NONE;
    if (server->first != DVE_NONE)
        roster->records.items[server->first].previous = slot;
    server->first = slot;
    server->load++;
}

static void make_wait(struct roster *roster, uint32_t slot)
{
    if (!roster->records.items[slot].in_waiting)
        ARRAY_PUSH(roster->waiting) = slot;
    roster->records.items[slot].in_waiting = true;
}

static uint32_t move_client(struct roster *roster, uint32_t slot, const struct event *event)
{
    struct dve_client *client = &roster->clients.items[slot];
    client->x = event->position.x;
    client->y = event->position.y;
    client->seen = event->time;
    client->missing = event->type == EVENT_CLIENT_UPDATE ? event->missing : 0;
    return slot;
}

static uint32_t add_client(struct roster *roster, const struct event *event)
{
    const uint32_t slot = slots_take(&roster->client_slots, event->client);
    ARRAY_COVER(roster->clients, slot);
    ARRAY_COVER(roster->records, slot);
    ARRAY_COVER(roster->client_work, slot);
    roster->client_work.items[slot] = NAN;
    roster->clients.items[slot] =
        (struct dve_client){.id = event->client, .server = DVE_NONE, .next = DVE_NONE, .present = true};
    roster->records.items[slot].announced = DVE_NONE;
    make_wait(roster, slot);
    publish(roster);
    return move_client(roster, slot, event);
}

static uint32_t remove_client(struct roster *roster, uint64_t id)
{
    const uint32_t slot = slots_find(&roster->client_slots, id);
    unassign(roster, slot);
    roster->clients.items[slot].present = false;
    slots_release(&roster->client_slots, id);
    publish(roster);
    return slot;
}

static uint32_t add_server(struct roster *roster, uint64_t id, uint32_t capacity)
{
    const uint32_t slot = slots_take(&roster->server_slots, id);
    ARRAY_COVER(roster->servers, slot);
    ARRAY_COVER(roster->server_cpu, slot);
    roster->server_cpu.items[slot] = NAN;
    roster->servers.items[slot] =
        (struct dve_server){.id = id, .capacity = capacity, .first = DVE_NONE, .present = true};
    size_t at = roster->server_order.count;
    ARRAY_PUSH(roster->server_order) = slot;
    uint32_t *order = roster->server_order.items;
    for (; at && roster->servers.items[order[at - 1]].id > id; at--)
        order[at] = order[at - 1];
    order[at] = slot;
    publish(roster);
    return slot;
}

static uint32_t remove_server(struct roster *roster, uint64_t id)
{
    const uint32_t slot = slots_find(&roster->server_slots, id);
    for (uint32_t i = 0; i < roster->clients.count; i++) {
        if (roster->records.items[i].announced == slot)
            roster->records.items[i].announced = DVE_NONE;
        if (roster->clients.items[i].server == slot) {
            unassign(roster, i);
            make_wait(roster, i);
        }
    }
    assert(!roster->servers.items[slot].load);
    size_t kept = 0;
    for (size_t i = 0; i < roster->server_order.count; i++)
        if (roster->server_order.items[i] != slot)
            roster->server_order.items[kept++] = roster->server_order.items[i];
    roster->server_order.count = kept;
    roster->servers.items[slot].present = false;
    slots_release(&roster->server_slots, id);
    publish(roster);
    return slot;
}

static uint32_t follow_assignment(struct roster *roster, const struct event *event)
{
    const uint32_t slot = slots_find(&roster->client_slots, event->client);
    const uint32_t server = slots_find(&roster->server_slots, event->server);
    assign(roster, slot, server);
    roster->records.items[slot].announced = server;
    return slot;
}

uint32_t roster_apply(struct roster *roster, const struct event *event)
{
    switch (event->type) {
    case EVENT_CLIENT_CREATE:
        return add_client(roster, event);
    case EVENT_CLIENT_UPDATE:
        return move_client(roster, slots_find(&roster->client_slots, event->client), event);
    case EVENT_CLIENT_DESTROY:
        return remove_client(roster, event->client);
    case EVENT_SERVER_CREATE:
        return add_server(roster, event->server, event->capacity);
    case EVENT_SERVER_DESTROY:
        return remove_server(roster, event->server);
    case EVENT_ASSIGN:
        return follow_assignment(roster, event);
    default:
        return DVE_NONE;
    }
}

void roster_assign(struct roster *roster, uint32_t client, uint32_t server)
{
    if (roster->clients.items[client].server == server)
        return;
    assign(roster, client, server);
    if (!roster->records.items[client].in_changed)
        ARRAY_PUSH(roster->changed) = client;
    roster->records.items[client].in_changed = true;
}

static int compare_ids(const void *left, const void *right, void *context)
{
    const struct dve_client *clients = context;
    const uint64_t a = clients[*(const uint32_t *)left].id, b = clients[*(const uint32_t *)right].id;
    return ORDER(a, b);
}

void roster_settle_waiting(struct roster *roster)
{
    size_t kept = 0;
    for (size_t i = 0; i < roster->waiting.count; i++) {
        const uint32_t slot = roster->waiting.items[i];
        const bool waits =
            roster->clients.items[slot].present && roster->clients.items[slot].server == DVE_NONE;
        roster->records.items[slot].in_waiting = waits;
        if (waits)
            roster->waiting.items[kept++] = slot;
    }
    roster->waiting.count = kept;
    if (kept > 1)
        qsort_r(roster->waiting.items, kept, sizeof(uint32_t), compare_ids, roster->clients.items);
}

void roster_announce(struct roster *roster, bool in_cheapest_order)
{
    roster->moves.count = 0;
    for (size_t i = 0; i < roster->changed.count; i++) {
        const uint32_t slot = roster->changed.items[i], server = roster->clients.items[slot].server;
        struct client_record *record = &roster->records.items[slot];
        record->in_changed = false;
        if (server == DVE_NONE || server == record->announced)
            continue;
        ARRAY_PUSH(roster->moves) = (struct move){slot, record->announced, server};
        record->announced = server;
    }
    roster->changed.count = 0;
    if (in_cheapest_order && roster->moves.count > 1)
        sequence_moves(roster->moves.items, roster->moves.count, roster->world.server_slots);
}
