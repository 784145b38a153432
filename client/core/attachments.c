#include "client/core/attachments.h"

#define RETRY_INTERVAL (100 * MILLISECOND)

static void release(struct client *client, struct attachment *attachment, nanos now)
{
    if (attachment->link)
        client_links_give_back(client, attachment->link, now);
    *attachment = (struct attachment){0};
}

static void send_about(struct client *client, const struct client_avatar *avatar,
                       const struct attachment *attachment, enum record_type type, size_t move_size)
{
    assert(attachment->link && (type == RECORD_ATTACH || type == RECORD_DETACH));
    struct message message = {type, .avatar = avatar->id, .epoch = attachment->epoch, .time = avatar->time,
                              .position = avatar->position};
    if (type == RECORD_ATTACH)
        message.bytes = (struct bytes){avatar->token, TOKEN_SIZE};
    outlet_reserve(&client->outbox, &attachment->link->outlet, message_size_limit(&message) + move_size);
    outlet_send(&client->outbox, &attachment->link->outlet, &message);
}

void attachments_remind(struct client *client, struct client_avatar *avatar, size_t move_size)
{
    if (avatar->other.link)
        send_about(client, avatar, &avatar->other, avatar->other.confirmed ? RECORD_DETACH : RECORD_ATTACH,
                   0);
    if (avatar->serving.link && !avatar->serving.confirmed)
        send_about(client, avatar, &avatar->serving, RECORD_ATTACH, move_size);
}

static void remind_again_later(struct client *client, struct client_avatar *avatar, nanos now)
{
    attachments_remind(client, avatar, 0);
    const struct client_link *awaited = avatar->other.link ? avatar->other.link : avatar->serving.link;
    avatar->retry = now + RETRY_INTERVAL + 2 * client_link_delay(client, awaited);
    agenda_add(&client->retries, avatar->retry, (void *)(uintptr_t)(avatar - client->avatars.items));
}

bool attachments_take_assign(struct client *client, struct client_avatar *avatar,
                             const struct message *assign, nanos now)
{
    if (assign->bytes.size != TOKEN_SIZE || assign->server == NO_SERVER)
        return false;
    /* The main server starts a handoff only when the last one is over, whatever replies were lost here. */
    if (avatar->other.link && avatar->other.link->server == assign->previous && !avatar->other.confirmed) {
        release(client, &avatar->serving, now);
        avatar->serving = avatar->other;
        avatar->other = (struct attachment){0};
    }
    release(client, &avatar->other, now);
    if (avatar->serving.link && avatar->serving.link->server == assign->previous)
        avatar->serving.confirmed = true;
    else
        release(client, &avatar->serving, now);
    *(avatar->serving.link ? &avatar->other : &avatar->serving) =
        (struct attachment){client_links_take(client, assign, avatar->tag, now), false, assign->epoch};
    put_raw(avatar->token, assign->bytes);
    avatar->give_up = now + 4 * client->rules.patience;
    remind_again_later(client, avatar, now);
    return true;
}

/* Without its server an avatar goes on with the one that it is attaching to, or waits for the next. */
static void lose(struct client *client, struct client_avatar *avatar, struct attachment *attachment,
                 nanos now)
{
    release(client, attachment, now);
    if (avatar->serving.link || avatar->other.confirmed)
        return;
    avatar->serving = avatar->other;
    avatar->other = (struct attachment){0};
}

void attachments_take_reply(struct client *client, struct client_link *link, const struct message *reply,
                            nanos now)
{
    if (reply->type == RECORD_DETACHED && reply->epoch == link->farewell)
        link->farewell = 0;
    const uint32_t slot = client_slot(client, reply->avatar);
    if (slot == NO_SLOT)
        return;
    struct client_avatar *avatar = &client->avatars.items[slot];
    struct attachment *attachment = avatar->serving.link == link ? &avatar->serving : &avatar->other;
    if (attachment->link != link || attachment->epoch != reply->epoch)
        return;
    if (reply->type == RECORD_DETACHED) {
        lose(client, avatar, attachment, now);
    } else if (reply->type == RECORD_ATTACHED && !attachment->confirmed) {
        attachment->confirmed = true;
        if (client->handlers.attached)
            client->handlers.attached(client, avatar->tag, now);
        if (attachment == &avatar->serving)
            return;
        const struct attachment old = avatar->serving;
        avatar->serving = avatar->other;
        avatar->other = old;
        remind_again_later(client, avatar, now);
    }
}

void attachments_lose_link(struct client *client, const struct client_link *link, nanos now)
{
    for (size_t slot = 0; link->avatars && slot < client->avatars.count; slot++) {
        struct client_avatar *avatar = &client->avatars.items[slot];
        if (avatar->other.link == link)
            lose(client, avatar, &avatar->other, now);
        if (avatar->serving.link == link)
            lose(client, avatar, &avatar->serving, now);
    }
}

void attachments_end(struct client *client, struct client_avatar *avatar, nanos now)
{
    struct attachment *both[] = {&avatar->serving, &avatar->other};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        /* A server ignores a DETACH that has overtaken the ATTACH, and may not even know its link. */
        if (both[i]->link && !both[i]->confirmed)
            send_about(client, avatar, both[i], RECORD_ATTACH,
                       message_size_limit(&(struct message){RECORD_DETACH}));
        if (both[i]->link) {
            send_about(client, avatar, both[i], RECORD_DETACH, 0);
            both[i]->link->farewell = both[i]->epoch;
        }
        release(client, both[i], now);
    }
}

nanos attachments_advance(struct client *client, nanos now)
{
    while (agenda_next(&client->retries) <= now) {
        struct client_avatar *avatar = &client->avatars.items[(uintptr_t)agenda_take(&client->retries)];
        const bool unanswered = avatar->other.link || (avatar->serving.link && !avatar->serving.confirmed);
        if (!unanswered || now < avatar->retry)
            continue;
        if (now < avatar->give_up)
            remind_again_later(client, avatar, now);
        else
            release(client, &avatar->other, now);
    }
    return agenda_next(&client->retries);
}
