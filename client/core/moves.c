#include "client/core/moves.h"

#include "client/core/hearing.h"
#include "common/link/losses.h"

struct waiting_move {
    struct waiting_move *next;
    uint32_t ticket;
    size_t size;
    uint8_t body[];
};

struct sent_move {
    struct ticket ticket;
    bool in_handoff;
    uint16_t server_plus_one; /* 0 while it waits for a server */
    uint32_t tag;
    uint32_t previous; /* the ticket of its avatar's move before */
    uint32_t recipients, acks;
    nanos time;    /* planned, on the run clock */
    nanos planned; /* the same on our own clock, which alone measures round trips */
    nanos round_trip_sum;
};

void client_moves_init(struct client *client)
{
    tickets_init(&client->pending, sizeof(struct sent_move), client->rules.patience);
}

static void settle(struct client *client, struct sent_move *sent, bool complete, nanos now)
{
    sent->ticket.open = false;
    client->handlers.settled(client,
                             &(struct move_result){
                                 .tag = sent->tag,
                                 .server = sent->server_plus_one - 1U,
                                 .time = sent->time,
                                 .complete = complete,
                                 .in_handoff = sent->in_handoff,
                                 .acks = sent->acks,
                                 .recipients = sent->recipients,
                                 .mean_round_trip = sent->acks ? sent->round_trip_sum / sent->acks : 0,
                                 .last_ack = complete ? now - sent->planned : NEVER,
                             });
}

static uint8_t *open_move(struct client *client, struct client_avatar *avatar, struct sent_move *sent,
                          uint32_t ticket, size_t body_size)
{
    struct outlet *outlet = &avatar->serving.link->outlet;
    sent->server_plus_one = (uint16_t)(avatar->serving.link->server + 1);
    sent->in_handoff = avatar->other.link;
    if (avatar->other.link || !avatar->serving.confirmed)
        attachments_remind(client, avatar, RECORD_HEAD_SIZE + body_size);
    uint8_t *at = outlet_reserve(&client->outbox, outlet, RECORD_HEAD_SIZE + body_size);
    outlet_post(&client->outbox, outlet, URGENCY_NOW, 0);
    if (avatar->is_blind && client_takes_snapshots(client))
        settle(client, sent, true, sent->planned);
    return put_u32(put_record(at, RECORD_MOVE, MOVE_FIELDS), ticket);
}

static void drop_first_waiting(struct client_avatar *avatar)
{
    struct waiting_move *first = avatar->waiting;
    avatar->waiting = first->next;
    free(first);
}

static void wait_for_server(struct client *client, struct client_avatar *avatar, uint32_t ticket,
                            const struct move *move)
{
    while (avatar->waiting && !tickets_find(&client->pending, avatar->waiting->ticket))
        drop_first_waiting(avatar);
    struct waiting_move *waiting = memory_new(1, sizeof *waiting + MOVE_BODY_SIZE + move->payload.size);
    waiting->ticket = ticket;
    waiting->size = (size_t)(move_body_put(waiting->body, move) - waiting->body);
    *(avatar->waiting ? &avatar->last_waiting->next : &avatar->waiting) = waiting;
    avatar->last_waiting = waiting;
}

void client_moves_send(struct client *client, struct client_avatar *avatar, const struct move *move)
{
    assert(move->avatar == avatar->id && !avatar->parting);
    uint32_t ticket = 0;
    struct sent_move *sent = tickets_issue(&client->pending, &ticket);
    *sent = (struct sent_move){.ticket.open = true,
                               .tag = avatar->tag,
                               .previous = avatar->last_ticket,
                               .recipients = COUNT_UNKNOWN,
                               .time = move->time,
                               .planned = client->core.measures.zero + move->time};
    avatar->last_ticket = ticket;
    avatar->time = move->time;
    avatar->position = move->position;
    if (!avatar->serving.link) {
        wait_for_server(client, avatar, ticket, move);
        return;
    }
    uint8_t *at = open_move(client, avatar, sent, ticket, MOVE_BODY_SIZE + move->payload.size);
    avatar->serving.link->outlet.at = move_body_put(at, move);
}

/* With no server, it only frees them. */
void client_moves_send_waiting(struct client *client, struct client_avatar *avatar)
{
    for (; avatar->waiting; drop_first_waiting(avatar)) {
        const struct waiting_move *waiting = avatar->waiting;
        struct sent_move *sent = tickets_find(&client->pending, waiting->ticket);
        if (!sent || !avatar->serving.link)
            continue;
        uint8_t *at = open_move(client, avatar, sent, waiting->ticket, waiting->size);
        avatar->serving.link->outlet.at = put_raw(at, (struct bytes){waiting->body, waiting->size});
    }
}

void client_moves_take_deliveries(struct client *client, struct client_link *link, struct cursor *cursor,
                                  nanos now)
{
    struct cursor reader = *cursor;
    do {
        struct move move;
        struct ack ack = {cursor_u32(&reader), COUNT_UNKNOWN};
        move_body_read(&reader, &move);
        id_list_read(&reader, &ack.ackers);
        if (reader.failed)
            break;
        link->outlet.at = ack_put(outlet_reserve(&client->outbox, &link->outlet, ack_size_limit(&ack)), &ack);
        outlet_post(&client->outbox, &link->outlet, URGENCY_NOW, now);
        if (client->handlers.delivered)
            client->handlers.delivered(client, &move, &ack.ackers, now);
        if (client->may_observe)
            hearing_take(client, &move, &ack.ackers, now);
    } while (record_next_is(&reader, RECORD_DELIVER, DELIVER_FIELDS));
    *cursor = reader;
}

void client_moves_take_acks(struct client *client, struct cursor *cursor, nanos now)
{
    struct cursor reader = *cursor;
    struct ack ack;
    do {
        struct sent_move *sent = ack_read(&reader, &ack) ? tickets_find(&client->pending, ack.ticket) : NULL;
        if (!sent) {
            if (!reader.failed)
                losses_count_acks(&client->core, COUNT_LATE_ACKS, now, ack.ackers.count);
            continue;
        }
        sent->acks += ack.ackers.count;
        sent->round_trip_sum += ack.ackers.count * (now - sent->planned);
        if (ack.recipients != COUNT_UNKNOWN)
            sent->recipients = ack.recipients;
        if (sent->acks >= sent->recipients)
            settle(client, sent, true, now);
    } while (record_next_is(&reader, RECORD_ACK, ACK_FIELDS));
    *cursor = reader;
}

/* The avatar's open moves, from its latest back. */
static struct sent_move *earlier_move(const struct client *client, const struct client_avatar *avatar,
                                      const struct sent_move *later)
{
    struct sent_move *sent = tickets_find(&client->pending, later ? later->previous : avatar->last_ticket);
    return sent && sent->tag == avatar->tag ? sent : NULL;
}

/* A move that was lost or shed waits for a later one to be confirmed, as its player would. */
bool client_moves_confirm(struct client *client, const struct client_avatar *avatar, nanos time, nanos now)
{
    bool confirmed = false;
    for (struct sent_move *sent = NULL; (sent = earlier_move(client, avatar, sent));) {
        if (sent->time > time)
            continue;
        sent->acks = sent->recipients = 1;
        sent->round_trip_sum = now - sent->planned;
        settle(client, sent, true, now);
        confirmed = true;
    }
    return confirmed;
}

void client_moves_excuse(struct client *client, const struct client_avatar *avatar, nanos since)
{
    for (struct sent_move *sent = NULL; (sent = earlier_move(client, avatar, sent)) && sent->time >= since;)
        if (sent->server_plus_one)
            settle(client, sent, true, sent->planned);
}

void client_moves_give_up(struct client *client, nanos now)
{
    struct sent_move *sent;
    while (client->pending.entries && (sent = tickets_expire(&client->pending, now)))
        settle(client, sent, false, now);
}
