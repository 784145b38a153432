/* Fills a snapshot's records with a view's ranked neighbours, from the top, until the budget is spent. Each
 * record is one datagram's worth, and decodes by itself. The steps are separate loops, since the processor
 * overlaps the rounds of a short loop and not those of a long one. */
#include <sys/param.h>

#include "server/snapshot/view.h"

enum {
    PREFETCHED = 16, /* baselines; in a longer snapshot, other clients have mostly loaded them */
};

/* Whether the client has every neighbour that it may also have had from its last server. */
static bool is_complete(const struct view *view)
{
    if (!view->inherits || !view->has_all_inherited)
        return false;
    for (size_t index = 0; index < view->neighbours.count; index++) {
        const struct neighbour *neighbour = &view->neighbours.items[index];
        if (neighbour->is_inherited && neighbour->status != NEIGHBOUR_OUT && neighbour->baseline == NO_POSE)
            return false;
    }
    return true;
}

/* Any entry but a plain one. */
static void make_entry(const struct entities *entities, const struct view *view, uint32_t index,
                       const struct snapshot_head *head, struct entry *entry)
{
    const struct neighbour *neighbour = &view->neighbours.items[index];
    const struct entity *entity = &entities->table.items[neighbour->entity];
    *entry = (struct entry){.index = index, .avatar = entity->avatar};
    if (neighbour->status == NEIGHBOUR_OUT) {
        entry->flags = ENTRY_LEAVES;
        return;
    }
    if (neighbour->status == NEIGHBOUR_TENTATIVE)
        entry->flags |= ENTRY_TENTATIVE;
    if (neighbour_needs_state(entities, neighbour)) {
        entry->flags |= ENTRY_HAS_STATE;
        entry->state = (struct bytes){entity->state, entity->state_size};
    }
    const struct pose *baseline =
        neighbour->baseline == NO_POSE ? NULL : &entities->poses.items[neighbour->baseline].pose;
    entry_from_pose(entry, &entity->latest, baseline, entity->period, head, &entities->units);
}

/* False if this neighbour needs more than a plain entry. */
static bool code_plain(struct entities *entities, const struct view *view, uint32_t index,
                       const struct snapshot_head *head, struct coded_entry *coded)
{
    const struct neighbour *neighbour = &view->neighbours.items[index];
    if (neighbour->baseline == NO_POSE || neighbour->status != NEIGHBOUR_IN ||
        neighbour_needs_state(entities, neighbour))
        return false;
    const struct entity *entity = &entities->table.items[neighbour->entity];
    __builtin_prefetch(&entities->holders.items[entity->pose]);
    struct difference *difference = &entities->drifts.items[neighbour->baseline].difference;
    if (!difference->size)
        *difference = difference_pack(&entity->latest, &entities->poses.items[neighbour->baseline].pose,
                                      entity->period, &entities->units);
    return entry_code_plain(coded, index, *difference, &entity->latest, entity->period, head);
}

/* Codes the ranked neighbours from the top, until they take more than `room` bytes. */
static void code_entries(struct views *views, const struct view *view, const struct snapshot_head *head,
                         size_t room)
{
    struct entities *entities = &views->entities;
    const uint32_t *ranked = views->ranked.items;
    const size_t wanted = views->ranked.count;
    ARRAY_RESERVE(views->coded, wanted + 1);
    ARRAY_RESERVE(views->entries, wanted);
    for (size_t i = 0; i < MIN(wanted, PREFETCHED); i++)
        memory_prefetch(&entities->poses.items[view->neighbours.items[ranked[i]].baseline],
                        sizeof(struct pose));
    size_t count = 0;
    for (size_t bits = 0; count < wanted && bits / 8 <= room; count++) {
        struct coded_entry *coded = &views->coded.items[count];
        if (!code_plain(entities, view, ranked[count], head, coded)) {
            make_entry(entities, view, ranked[count], head, &views->entries.items[count]);
            *coded = entry_code(&views->entries.items[count]);
        }
        bits += coded->size + 1; /* and the least that an index takes */
    }
    views->coded.count = count;
}

/* Sets the head's count to how many of the entries fit in `room` bytes, and returns at most how many bytes
 * its bin then takes. */
static size_t fit(const struct coded_entry *coded, size_t count, size_t room, struct snapshot_head *head)
{
    struct snapshot_head largest = *head;
    largest.count = (uint32_t)MIN(count, MOST_ENTRIES);
    size_t head_bits = snapshot_head_bits(&largest), entries_bits = 0, bits = head_bits;
    uint32_t taken = 0;
    for (uint32_t last = 0; taken < largest.count; taken++) {
        if (coded[taken].entry && coded[taken].entry->flags & ENTRY_WHOLE && !largest.has_origin) {
            largest.has_origin = true;
            head_bits = snapshot_head_bits(&largest);
        }
        entries_bits += coded[taken].size;
        last = MAX(last, coded[taken].index);
        const size_t needed = head_bits + entries_bits + index_bits(taken + 1, last);
        if (needed > room * 8)
            break;
        bits = needed;
        head->has_origin = largest.has_origin;
    }
    head->count = taken;
    return (bits + 7) / 8;
}

static void note_sent(struct entities *entities, struct view *view, const struct coded_entry *coded,
                      size_t count, uint32_t now_ms)
{
    ARRAY_RESERVE(view->in_flight, view->in_flight.count + count);
    for (size_t i = 0; i < count; i++) {
        struct neighbour *neighbour = &view->neighbours.items[coded[i].index];
        const uint32_t flags = coded[i].entry ? coded[i].entry->flags : 0;
        const pose_id pose = pose_hold(
            entities, flags & ENTRY_LEAVES ? NO_POSE : entities->table.items[neighbour->entity].pose);
        view->in_flight.items[view->in_flight.count + i] = (struct unacknowledged){
            (uint16_t)view->last_record, flags & ENTRY_HAS_STATE, coded[i].index, pose};
        neighbour->sent = pose;
        neighbour->sent_at = now_ms;
        neighbour->entries_in_flight++;
        neighbour->is_owed = neighbour->lacks_state = false;
        neighbour->needs_look = neighbour->status != NEIGHBOUR_IN;
    }
    view->in_flight.count += count;
}

/* Returns the record's size. */
static size_t send_record(struct views *views, const struct view *view, const struct snapshot_head *head,
                          const struct coded_entry *coded, size_t size, struct snapshot_sink *sink)
{
    /* A bit for each index sorts them. */
    uint64_t *picked = views->picked.items;
    for (uint32_t i = 0; i < head->count; i++) {
        picked[coded[i].index / 64] |= (uint64_t)1 << coded[i].index % 64;
        views->entry_of.items[coded[i].index] = (uint16_t)i;
    }
    const struct coded_entry *by_index[MOST_ENTRIES];
    for (size_t word = 0, count = 0; count < head->count; picked[word++] = 0)
        for (uint64_t bits = picked[word]; bits; bits &= bits - 1)
            by_index[count++] = &coded[views->entry_of.items[word * 64 + (size_t)__builtin_ctzll(bits)]];
    const uint32_t avatar = views->entities.table.items[view->entity].avatar;
    uint8_t *start = sink->reserve(sink, snapshot_framing(avatar) + size);
    uint8_t *end = snapshot_put(start, avatar, head, by_index);
    assert((size_t)(end - start) <= snapshot_framing(avatar) + size);
    sink->commit(sink, end);
    return (size_t)(end - start);
}

void view_encode(struct views *views, struct view *view, struct snapshot_sink *sink, nanos now,
                 struct snapshot_counts *counts)
{
    const struct entities *entities = &views->entities;
    const struct point centre = entities->positions.items[view->entity];
    const struct snapshot_head plain = {
        .epoch = (uint16_t)view->epoch,
        .complete = is_complete(view),
        .time = entities->table.items[view->entity].latest.time,
        .origin = {steps_of(centre.x, entities->units.precision),
                   steps_of(centre.y, entities->units.precision)},
    };
    ARRAY_COVER(views->picked, view->neighbours.count / 64);
    ARRAY_COVER(views->entry_of, view->neighbours.count);

    const size_t overhead = views->packet_overhead + LINK_HEAD_SIZE;
    const size_t framing = snapshot_framing(entities->table.items[view->entity].avatar);
    const size_t full_packet = views->packet_overhead + PACKET_LIMIT;
    size_t left = view->budget + view->saved;
    code_entries(views, view, &plain, left - overhead - framing);
    for (;;) {
        /* The window's last number is repeated with no entries, which tells the client what it has missed. */
        if (view->last_record - view->acknowledged < SNAPSHOT_WINDOW)
            view->last_record++;
        struct snapshot_head head = plain;
        head.number = (uint16_t)view->last_record;
        head.lead = view->last_record - view->acknowledged;
        const bool is_open = head.lead < SNAPSHOT_WINDOW && now - view->heard <= views->patience;
        const size_t room = is_open ? MIN(left, full_packet) - overhead - framing : 0;
        const struct coded_entry *coded = views->coded.items + counts->entries;
        const size_t size = fit(coded, views->coded.count - counts->entries, room, &head);
        if (counts->records && !head.count) {
            view->last_record--;
            break;
        }
        note_sent(&views->entities, view, coded, head.count, milliseconds_of(now));
        const size_t spent = overhead + send_record(views, view, &head, coded, size, sink);
        counts->entries += head.count;
        counts->records++;
        const bool is_done = counts->entries == views->ranked.count || !is_open;
        /* An entry that is larger than a whole snapshot goes once enough has been left unspent. */
        const bool is_stuck = !is_done && !counts->entries;
        view->saved = is_stuck ? MIN(left - spent, full_packet) : 0;
        /* A datagram that another follows may be padded to the full size. */
        if (is_done || left < full_packet + overhead + framing)
            break;
        left -= full_packet;
    }
}
