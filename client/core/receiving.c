#include "client/core/receiving.h"

/* Receipts ride on moves, unless those are further apart than this. */
#define LONGEST_RECEIPT_WAIT (250 * MILLISECOND)

struct avatar_listener {
    struct picture_listener listener;
    struct client *client;
    uint32_t tag;
    nanos now;
};

static void saw(struct picture_listener *listener, const struct move *move, bool entered)
{
    const struct avatar_listener *avatar = (struct avatar_listener *)listener;
    avatar->client->handlers.saw(avatar->client, avatar->tag, move, entered, avatar->now);
}

static void lost(struct picture_listener *listener, uint32_t neighbour)
{
    const struct avatar_listener *avatar = (struct avatar_listener *)listener;
    avatar->client->handlers.lost(avatar->client, avatar->tag, neighbour, avatar->now);
}

void receiving_send_receipt(struct client *client, struct client_avatar *avatar, nanos time)
{
    const struct attachment *attachment =
        avatar->serving.epoch == avatar->snapshots.epoch ? &avatar->serving : &avatar->other;
    if (!avatar->owes_receipt || !attachment->link || attachment->epoch != avatar->snapshots.epoch)
        return;
    struct outlet *outlet = &attachment->link->outlet;
    uint8_t *at = outlet_reserve(&client->outbox, outlet, RECEIPT_SIZE_LIMIT);
    outlet->at = snapshot_stream_put_receipt(&avatar->snapshots, avatar->id, at);
    outlet_post(&client->outbox, outlet, URGENCY_NOW, 0);
    avatar->owes_receipt = false;
    avatar->receipt_due = time + LONGEST_RECEIPT_WAIT;
}

/* The epoch of the avatar's stay on that link, or 0 if the head names another. */
static uint32_t epoch_of(const struct client_avatar *avatar, const struct client_link *link,
                         const struct snapshot_head *head)
{
    const struct attachment *attachment = avatar->serving.link == link ? &avatar->serving : &avatar->other;
    return attachment->link == link && (uint16_t)attachment->epoch == head->epoch ? attachment->epoch : 0;
}

struct client_avatar *receiving_take_snapshot(struct client *client, struct client_link *link,
                                              struct cursor *cursor, nanos now, nanos *confirmed)
{
    const uint32_t slot = client_slot(client, cursor_u32(cursor));
    struct client_avatar *avatar = slot == NO_SLOT ? NULL : &client->avatars.items[slot];
    memory_prefetch(avatar, sizeof *avatar);
    const struct bytes bin = cursor_bin(cursor);
    struct snapshot_head head;
    if (!client_takes_snapshots(client) || !snapshot_read(bin, &head, NULL)) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint32_t epoch = avatar ? epoch_of(avatar, link, &head) : 0;
    if (!epoch)
        return NULL;
    *confirmed = head.time;
    if (epoch < avatar->snapshots.epoch)
        return avatar;
    if (epoch > avatar->snapshots.epoch) {
        snapshot_stream_follow(&avatar->snapshots, epoch, avatar->picture);
        avatar->receipt_due = 0;
    }
    struct avatar_listener listener = {{saw, lost}, client, avatar->tag, now};
    const uint32_t newest = avatar->snapshots.newest;
    if (!snapshot_stream_take(&avatar->snapshots, &head, bin, &client->units, avatar->picture,
                              &listener.listener))
        cursor_fail(cursor);
    core_count(&client->core, COUNT_SNAPSHOT_RECORDS_DUE, now, avatar->snapshots.newest - newest);
    core_count(&client->core, COUNT_SNAPSHOT_RECORDS, now, 1);
    core_count(&client->core, COUNT_DELIVERIES, now, head.count);
    avatar->owes_receipt = true;
    const nanos run_time = core_run_time(&client->core, now);
    if (run_time >= avatar->receipt_due)
        receiving_send_receipt(client, avatar, run_time);
    return avatar;
}

void receiving_clear(struct client_avatar *avatar)
{
    snapshot_stream_clear(&avatar->snapshots);
    if (avatar->picture)
        picture_clear(avatar->picture);
    free(avatar->picture);
    avatar->picture = NULL;
}
