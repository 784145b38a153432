/* Fills a snapshot's records with a view's ranked neighbours, from the top, until the budget is spent. Each
 * record is one datagram's worth, and decodes by itself. */
#include <sys/param.h>

#include "server/snapshot/view.h"

enum {
    LOOKAHEAD = 12, /* entries */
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

static void prefetch_poses(const struct entities *entities, const struct view *view, uint32_t index)
{
    memory_prefetch(&entities->poses.items[view->neighbours.items[index].baseline], sizeof(struct pose));
}

/* Returns its size in bits. */
static size_t make_entry(struct entities *entities, const struct view *view, uint32_t index,
                         const struct snapshot_head *head, struct entry *entry)
{
    const struct neighbour *neighbour = &view->neighbours.items[index];
    const struct entity *entity = &entities->table.items[neighbour->entity];
    const struct pose *pose = &entity->latest;
    const struct pose *baseline =
        neighbour->baseline == NO_POSE ? NULL : &entities->poses.items[neighbour->baseline].pose;
    const bool has_new_state = neighbour_needs_state(entities, neighbour);
    if (baseline && neighbour->status == NEIGHBOUR_IN && !has_new_state) {
        struct difference *difference = &entities->lags.items[neighbour->baseline].difference;
        if (!difference->vectors.size)
            *difference = difference_pack(pose, baseline, entity->period, &entities->units);
        if (entry_from_difference(entry, index, *difference, pose, entity->period, head))
            return entry->packed.size;
    }

    *entry = (struct entry){.index = index, .avatar = entity->avatar};
    if (neighbour->status == NEIGHBOUR_OUT) {
        entry->flags = ENTRY_LEAVES;
        return entry_bits(entry);
    }
    if (neighbour->status == NEIGHBOUR_TENTATIVE)
        entry->flags |= ENTRY_TENTATIVE;
    if (has_new_state) {
        entry->flags |= ENTRY_HAS_STATE;
        entry->state = (struct bytes){entity->state, entity->state_size};
    }
    entry_from_pose(entry, pose, baseline, entity->period, head, &entities->units);
    return entry_bits(entry);
}

static void note_sent(struct entities *entities, struct view *view, const struct entry *entry,
                      uint32_t now_ms)
{
    struct neighbour *neighbour = &view->neighbours.items[entry->index];
    const struct entity *entity = &entities->table.items[neighbour->entity];
    const pose_id pose = pose_hold(entities, entry->flags & ENTRY_LEAVES ? NO_POSE : entity->pose);
    view->in_flight.items[view->in_flight.count++] = (struct unacknowledged){
        (uint16_t)view->last_record, entry->flags & ENTRY_HAS_STATE, entry->index, pose};
    neighbour->sent = pose;
    neighbour->entries_in_flight++;
    neighbour->sent_at = now_ms;
    neighbour->is_owed = neighbour->lacks_state = false;
    neighbour->needs_look = neighbour->status != NEIGHBOUR_IN;
}

/* Makes entries of the ranked neighbours from `first` on, for as long as they fit in `room` bytes. Sets the
 * head's count, and returns at most how many bytes its bin takes. */
static size_t pick(struct views *views, const struct view *view, size_t first, size_t room,
                   struct snapshot_head *head)
{
    const size_t wanted = MIN(views->ranked.count - first, MOST_ENTRIES);
    ARRAY_RESERVE(views->entries, wanted);
    for (size_t i = 0; i < MIN(wanted, LOOKAHEAD); i++)
        prefetch_poses(&views->entities, view, views->ranked.items[first + i]);
    struct snapshot_head largest = *head;
    largest.count = (uint32_t)wanted;
    size_t head_bits = snapshot_head_bits(&largest), entries_bits = 0, bits = head_bits;
    for (uint32_t last = 0; head->count < wanted; head->count++) {
        const uint32_t index = views->ranked.items[first + head->count];
        struct entry *entry = &views->entries.items[head->count];
        if (head->count + LOOKAHEAD < wanted)
            prefetch_poses(&views->entities, view, views->ranked.items[first + head->count + LOOKAHEAD]);
        entries_bits += make_entry(&views->entities, view, index, head, entry);
        if (entry->flags & ENTRY_WHOLE && !largest.has_origin) {
            largest.has_origin = true;
            head_bits = snapshot_head_bits(&largest);
        }
        last = MAX(last, index);
        const size_t needed = head_bits + entries_bits + index_bits(head->count + 1, last);
        if (needed > room * 8)
            break;
        bits = needed;
        head->has_origin = largest.has_origin;
        views->picked.items[index / 64] |= (uint64_t)1 << index % 64;
        views->entry_of.items[index] = (uint16_t)head->count;
    }
    return (bits + 7) / 8;
}

/* Returns the record's size. */
static size_t send_picked(struct views *views, struct view *view, const struct snapshot_head *head,
                          size_t size, struct snapshot_sink *sink, nanos now)
{
    const struct entry *by_index[MOST_ENTRIES];
    ARRAY_RESERVE(view->in_flight, view->in_flight.count + head->count);
    for (size_t word = 0, count = 0; count < head->count; views->picked.items[word++] = 0)
        for (uint64_t bits = views->picked.items[word]; bits; bits &= bits - 1) {
            const size_t index = word * 64 + (size_t)__builtin_ctzll(bits);
            by_index[count] = &views->entries.items[views->entry_of.items[index]];
            note_sent(&views->entities, view, by_index[count++], milliseconds_of(now));
        }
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
    for (;;) {
        /* The window's last number is repeated with no entries, which tells the client what it has missed. */
        if (view->last_record - view->acknowledged < SNAPSHOT_WINDOW)
            view->last_record++;
        struct snapshot_head head = plain;
        head.number = (uint16_t)view->last_record;
        head.lead = view->last_record - view->acknowledged;
        const bool is_open = head.lead < SNAPSHOT_WINDOW && now - view->heard <= views->patience;
        const size_t room = is_open ? MIN(left, full_packet) - overhead - framing : 0;
        const size_t size = pick(views, view, counts->entries, room, &head);
        if (counts->records && !head.count) {
            view->last_record--;
            break;
        }
        const size_t spent = overhead + send_picked(views, view, &head, size, sink, now);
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
