/* A stay's label in the grid is its link's slot and its avatar's id, which is all that delivery needs. One
 * that does not get every move in its range, since it has just come or is changing hands, has CHECK and its
 * own slot instead. */
#include "server/forward/deliveries.h"

#define CHECK ((uint64_t)1 << 63)
/* Moves are seldom this much older than the newest; one that is has all its recipients checked. */
#define NEWCOMER_FOR SECOND

enum {
    FEW_LINKS = 64, /* and so all in the cache */
};

static uint64_t plain_label(const struct deliveries *deliveries, uint32_t slot)
{
    return (uint64_t)deliveries->base->stays.all.items[slot].link->slot << 32 |
           stay_avatar(&deliveries->base->stays, slot)->avatar;
}

static uint32_t link_slot_of(uint64_t label)
{
    return (uint32_t)(label >> 32);
}

static void relabel(struct deliveries *deliveries, uint32_t slot)
{
    const struct stays *stays = &deliveries->base->stays;
    const struct stay *stay = &stays->all.items[slot];
    const bool sees = stay_avatar(stays, slot)->sees;
    ARRAY_COVER(deliveries->is_checked, slot);
    bool *is_checked = &deliveries->is_checked.items[slot];
    deliveries->checked -= *is_checked;
    *is_checked = sees && (stay->is_newcomer || stay->switched);
    deliveries->checked += *is_checked;
    if (sees)
        grid_label(deliveries->grid, slot, *is_checked ? CHECK | slot : plain_label(deliveries, slot));
}

void deliveries_place(struct deliveries *deliveries, uint32_t slot, const struct move *move)
{
    struct stay *stay = &deliveries->base->stays.all.items[slot];
    grid_put(deliveries->grid, slot, move->position);
    if (!stay->is_newcomer || move->time - stay->since < NEWCOMER_FOR)
        return;
    stay->is_newcomer = false;
    deliveries->checked_before = nanos_max(deliveries->checked_before, stay->since);
    relabel(deliveries, slot);
}

void deliveries_update(struct deliveries *deliveries, uint32_t slot)
{
    const struct dve_avatar *avatar = stay_avatar(&deliveries->base->stays, slot);
    if (avatar->sees)
        deliveries_place(deliveries, slot,
                         &(struct move){.time = avatar->time, .position = avatar->position});
    else
        grid_remove(deliveries->grid, slot);
    relabel(deliveries, slot);
}

/* Whether this server is the one to deliver a move from `origin` to it. */
static bool receives(const struct stay *stay, uint32_t origin, nanos planned)
{
    const bool is_new_server = stay->previous != NO_SERVER;
    return planned >= stay->since &&
           (!stay->switched || server_set_has(stay->switched, origin) == is_new_server);
}

/* Leaves only plain labels, and returns their number. */
static size_t check(const struct deliveries *deliveries, uint64_t *labels, size_t count, uint32_t origin,
                    nanos planned)
{
    const bool is_old = planned < deliveries->checked_before;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t label = labels[i];
        if (!is_old && !(label & CHECK)) {
            labels[kept++] = label;
            continue;
        }
        const uint32_t slot =
            label & CHECK ? (uint32_t)label : slots_find(&deliveries->base->stays.slots, (uint32_t)label);
        if (receives(&deliveries->base->stays.all.items[slot], origin, planned))
            labels[kept++] = plain_label(deliveries, slot);
    }
    return kept;
}

void deliveries_find(struct deliveries *deliveries, const struct move *move, uint32_t mover, uint32_t origin,
                     struct recipients *found)
{
    found->first = deliveries->labels.count;
    ARRAY_RESERVE(deliveries->labels, found->first + deliveries->base->stays.all.count + GRID_SPARE_LABELS);
    uint64_t *labels = deliveries->labels.items + found->first;
    size_t count = grid_search_labels(deliveries->grid, move->position, deliveries->base->host.scenario->aoi,
                                      mover, labels);
    if (deliveries->checked || move->time < deliveries->checked_before)
        count = check(deliveries, labels, count, origin, move->time);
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

static void open_delivery(struct deliveries *deliveries, struct link *link, const struct delivery_head *head)
{
    struct outlet *outlet = &link->outlet;
    if (!outlet->at) {
        /* A link that was idle is cold, and its answer will need all of it. */
        memory_prefetch(link, sizeof *link);
        idmap_prefetch(&deliveries->base->links.slots.by_id, outlet->head.key);
    }
    outlet_reserve(&deliveries->base->links.outbox, outlet, head->size + U32_SIZE);
    put_head(link, head);
    outlet_post(&deliveries->base->links.outbox, outlet, URGENCY_NORMAL, deliveries->base->host.now);
}

static inline void add_recipients(struct deliveries *deliveries, const uint64_t *labels, size_t count,
                                  const struct delivery_head *head)
{
    struct link *const *links = deliveries->base->links.all.items;
    const uint64_t move = head->move;
    for (size_t i = 0; i < count; i++) {
        const uint64_t label = labels[i];
        struct link *link = links[link_slot_of(label)];
        if (link->open_move != move || !outlet_has_room(&link->outlet, U32_SIZE))
            open_delivery(deliveries, link, head);
        uint8_t *at = link->outlet.at, *recipient_count = link->recipient_count;
        link->outlet.at = at + U32_SIZE;
        put_u32(at, (uint32_t)label);
        ++*recipient_count;
    }
}

/* Among few links, whether a recipient is its link's first is too random to branch on. It costs less to open
 * the record on each link that is under way, and to take it back where it got no recipient. */
static inline void add_among_few_links(struct deliveries *deliveries, const uint64_t *labels, size_t count,
                                       const struct delivery_head *head)
{
    struct link *const *links = deliveries->base->links.all.items;
    const size_t link_count = deliveries->base->links.all.count, size = head->size;
    const uint64_t move = head->move;
    for (size_t i = 0; i < link_count; i++)
        if (links[i] && links[i]->outlet.urgency >= URGENCY_NORMAL &&
            outlet_has_room(&links[i]->outlet, size + U32_SIZE))
            put_head(links[i], head);
    add_recipients(deliveries, labels, count, head);
    for (size_t i = 0; i < link_count; i++)
        if (links[i] && links[i]->open_move == move)
            links[i]->outlet.at -= size * !*links[i]->recipient_count; /* with no branch, for that reason */
}

/* Each move starts at another place in its list, so that no recipient is always passed over. */
static void meter(struct stays *stays, const uint64_t *labels, size_t count, uint64_t move)
{
    for (size_t i = rng_mix(move) % stays->meter_stride; i < count; i += stays->meter_stride) {
        const uint32_t slot = stays_find(stays, (uint32_t)labels[i]);
        if (slot != NO_SLOT)
            stay_meter(stays, slot, stays->meter_stride);
    }
}

void deliveries_send(struct deliveries *deliveries, const struct recipients *recipients, uint32_t ticket,
                     struct bytes body)
{
    const uint64_t *labels = deliveries->labels.items + recipients->first;
    const size_t count = recipients->count;
    struct delivery_head head;
    uint8_t *at = put_u32(put_record(head.bytes, RECORD_DELIVER, DELIVER_FIELDS), ticket);
    head.size = (size_t)(put_array(put_raw(at, body), 0) - head.bytes);
    head.move = ++deliveries->moves_opened;
    if (deliveries->base->stays.meter_stride)
        meter(&deliveries->base->stays, labels, count, head.move);
    if (deliveries->base->links.all.count <= FEW_LINKS && deliveries->base->links.all.count <= 3 * count) {
        add_among_few_links(deliveries, labels, count, &head);
        return;
    }
    for (size_t i = 0; deliveries->base->links.all.count > FEW_LINKS && i < count; i++)
        memory_prefetch(deliveries->base->links.all.items[link_slot_of(labels[i])],
                        offsetof(struct link, endpoint));
    add_recipients(deliveries, labels, count, &head);
}

void deliveries_clear(struct deliveries *deliveries)
{
    grid_free(deliveries->grid);
    free(deliveries->labels.items);
    free(deliveries->is_checked.items);
}
