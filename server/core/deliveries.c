/* Finds a move's recipients on this server, and writes it once to each of their links.
 *
 * A resident's label in the grid is its link's slot and its id, which is all that delivery needs. One that
 * does not get every move in its range, since it has just come or is changing hands, has CHECK and its own
 * slot instead. */
#include "server/core/state.h"

#define CHECK ((uint64_t)1 << 63)
/* Moves are seldom this much older than the newest; one that is has all its recipients checked. */
#define NEWCOMER_FOR SECOND

enum {
    FEW_LINKS = 64, /* and so all in the cache */
};

static uint64_t plain_label(const struct server *server, uint32_t slot)
{
    return (uint64_t)server->tenures.items[slot].link->slot << 32 | server->host.residents.items[slot].avatar;
}

static uint32_t link_slot_of(uint64_t label)
{
    return (uint32_t)(label >> 32);
}

void deliveries_label(struct server *server, uint32_t slot)
{
    struct tenure *tenure = &server->tenures.items[slot];
    const bool sees = server->host.residents.items[slot].sees;
    server->deliveries.checked -= tenure->is_checked;
    tenure->is_checked = sees && (tenure->is_newcomer || tenure->switched);
    server->deliveries.checked += tenure->is_checked;
    if (sees)
        grid_label(server->grid, slot, tenure->is_checked ? CHECK | slot : plain_label(server, slot));
}

void deliveries_note_time(struct server *server, uint32_t slot, nanos time)
{
    struct tenure *tenure = &server->tenures.items[slot];
    if (!tenure->is_newcomer || time - tenure->since < NEWCOMER_FOR)
        return;
    tenure->is_newcomer = false;
    server->deliveries.checked_before = nanos_max(server->deliveries.checked_before, tenure->since);
    deliveries_label(server, slot);
}

/* Whether this server is the one to deliver a move from `origin` to it. */
static bool receives(const struct tenure *tenure, uint32_t origin, nanos planned)
{
    const bool is_new_server = tenure->previous != NO_SERVER;
    return planned >= tenure->since &&
           (!tenure->switched || server_set_has(tenure->switched, origin) == is_new_server);
}

/* Leaves only plain labels, and returns their number. */
static size_t check(const struct server *server, uint64_t *labels, size_t count, uint32_t origin,
                    nanos planned)
{
    const bool is_old = planned < server->deliveries.checked_before;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t label = labels[i];
        if (!is_old && !(label & CHECK)) {
            labels[kept++] = label;
            continue;
        }
        const uint32_t slot = label & CHECK ? (uint32_t)label : slots_find(&server->slots, (uint32_t)label);
        if (receives(&server->tenures.items[slot], origin, planned))
            labels[kept++] = plain_label(server, slot);
    }
    return kept;
}

void deliveries_find(struct server *server, const struct move *move, uint32_t mover, uint32_t origin,
                     struct recipients *found)
{
    struct deliveries *deliveries = &server->deliveries;
    found->first = deliveries->labels.count;
    ARRAY_RESERVE(deliveries->labels, found->first + server->tenures.count + GRID_SPARE_LABELS);
    uint64_t *labels = deliveries->labels.items + found->first;
    size_t count = grid_search_labels(server->grid, move->position, server->scenario->aoi, mover, labels);
    if (deliveries->checked || move->time < deliveries->checked_before)
        count = check(server, labels, count, origin, move->time);
    found->count = (uint32_t)count;
    deliveries->labels.count += count;
}

/* A DELIVER record with no recipients yet. */
struct delivery_head {
    uint64_t move;
    size_t size;
    uint8_t bytes[PACKET_LIMIT];
};

static inline void put_head(struct link *link, const struct delivery_head *head)
{
    uint8_t *at = link->outlet.at;
    link->outlet.at = at + head->size;
    /* Fewer than 256 ids fit in a packet, so the length's last byte is all that changes. */
    link->recipient_count = at + head->size - 1;
    link->open_move = head->move;
    memcpy(at, head->bytes, SHORT_COPY); // NOLINT(clang-analyzer-core.NonNull*): the outlet has room
    if (head->size > SHORT_COPY)
        memcpy(at, head->bytes, head->size);
}

static void open_delivery(struct server *server, struct link *link, const struct delivery_head *head)
{
    struct outlet *outlet = &link->outlet;
    if (!outlet->at) {
        /* A link that was idle is cold, and its answer will need all of it. */
        memory_prefetch(link, sizeof *link);
        idmap_prefetch(&server->link_slots.by_id, outlet->head.key);
    }
    outlet_reserve(&server->to_clients, outlet, head->size + U32_SIZE);
    put_head(link, head);
    outlet_post(&server->to_clients, outlet, URGENCY_NORMAL, server->now);
}

static inline void add_recipients(struct server *server, const uint64_t *labels, size_t count,
                                  const struct delivery_head *head)
{
    struct link *const *links = server->links.items;
    const uint64_t move = head->move;
    for (size_t i = 0; i < count; i++) {
        const uint64_t label = labels[i];
        struct link *link = links[link_slot_of(label)];
        if (link->open_move != move || !outlet_has_room(&link->outlet, U32_SIZE))
            open_delivery(server, link, head);
        uint8_t *at = link->outlet.at, *recipient_count = link->recipient_count;
        link->outlet.at = at + U32_SIZE;
        put_u32(at, (uint32_t)label);
        ++*recipient_count;
    }
}

/* Among few links, whether a recipient is its link's first is too random to branch on. It costs less to open
 * the record on each link that is under way, and to take it back where it got no recipient. */
static inline void add_among_few_links(struct server *server, const uint64_t *labels, size_t count,
                                       const struct delivery_head *head)
{
    struct link *const *links = server->links.items;
    const size_t link_count = server->links.count, size = head->size;
    const uint64_t move = head->move;
    for (size_t i = 0; i < link_count; i++)
        if (links[i] && links[i]->outlet.urgency >= URGENCY_NORMAL &&
            outlet_has_room(&links[i]->outlet, size + U32_SIZE))
            put_head(links[i], head);
    add_recipients(server, labels, count, head);
    for (size_t i = 0; i < link_count; i++)
        if (links[i] && links[i]->open_move == move)
            links[i]->outlet.at -= size * !*links[i]->recipient_count;
}

void deliveries_send(struct server *server, const struct recipients *recipients, uint32_t ticket,
                     struct bytes body)
{
    const uint64_t *labels = server->deliveries.labels.items + recipients->first;
    const size_t count = recipients->count;
    struct delivery_head head;
    uint8_t *at = put_u32(put_record(head.bytes, RECORD_DELIVER, DELIVER_FIELDS), ticket);
    head.size = (size_t)(put_array(put_raw(at, body), 0) - head.bytes);
    head.move = ++server->deliveries.moves_opened;
    if (server->links.count <= FEW_LINKS && server->links.count <= 3 * count) {
        add_among_few_links(server, labels, count, &head);
        return;
    }
    for (size_t i = 0; server->links.count > FEW_LINKS && i < count; i++)
        memory_prefetch(server->links.items[link_slot_of(labels[i])], offsetof(struct link, endpoint));
    add_recipients(server, labels, count, &head);
}
