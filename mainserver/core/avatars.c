#include "mainserver/core/avatars.h"

#include "common/scenario/classes.h"
#include "common/scenario/site_events.h"
#include "mainserver/core/ownership.h"
#include "mainserver/core/planning.h"
#include "mainserver/core/stand_ins.h"

/* A client's clock may be a little ahead. Its leave must still be logged after its last move. */
#define CLOCK_LEAD MILLISECOND

/* A join counts at its own time, since the avatar's first moves may be made before it arrives. An outside
 * client's clock is believed only within reason. */
static nanos event_time(const struct main_server *main, const struct connection *client, nanos planned)
{
    const nanos now = nanos_max(main->run_time, 0);
    const bool plausible = planned <= now + CLOCK_LEAD && now - planned < scenario_patience(main->scenario);
    return client->role == ROLE_BOTS || plausible ? planned : now;
}

/* Another's moves would spoil a bot's scores and log lines, even once it has left. */
static bool is_for_bots(const struct main_server *main, const struct avatar *avatar, uint32_t id)
{
    return (avatar && avatar->client && avatar->client->role == ROLE_BOTS) ||
           scenario_has_bot(main->scenario, id);
}

static void refuse(struct main_server *main, struct connection *client, uint32_t id, const char *reason)
{
    connection_send(main, client,
                    &(struct message){RECORD_REFUSED, .avatar = id, .text = text_bytes(reason)});
}

static void log_created(struct main_server *main, const struct avatar *avatar)
{
    main_log(main, &(struct event){avatar->logged, EVENT_CLIENT_CREATE,
                                   .is_npc = !avatar_traits(main->scenario, avatar->id).sees,
                                   .client = avatar->id, .position = avatar->position});
    if (main->scenario->sites) {
        const struct event site =
            site_event_of_client(main->scenario, avatar->logged, avatar->id, avatar_place(avatar));
        main_log(main, &site);
    }
    main_count(main, COUNT_JOINS, avatar->logged);
    if (avatar->client->role == ROLE_CLIENT)
        main_count(main, COUNT_OUTSIDE_JOINS, avatar->logged);
}

static void remove_from_world(struct main_server *main, struct avatar *avatar, nanos time, bool gently)
{
    assert(avatar->exists && avatar->client);
    ownership_set_served(main, avatar, true);
    stand_in_end(main, avatar);
    avatar->client = NULL;
    avatar->moves_unreported = 0;
    ownership_unassign(main, avatar);
    if (main->phase != PHASE_GATHERING) {
        avatar->logged = nanos_max(time, avatar->logged);
        main_log(main, &(struct event){avatar->logged, EVENT_CLIENT_DESTROY, .client = avatar->id});
        g_hash_table_insert(main->departures, GUINT_TO_POINTER(avatar->id),
                            g_memdup2(&avatar->logged, sizeof avatar->logged));
        main_count(main, COUNT_LEAVES, avatar->logged);
        planning_tell(main, &(struct message){RECORD_LEAVE, .avatar = avatar->id});
    }
    ownership_revoke(main, avatar, gently);
}

static struct avatar *avatar_new(struct main_server *main, uint32_t id)
{
    const uint32_t slot = slots_take(&main->slots, id);
    ARRAY_COVER(main->avatars, slot);
    struct avatar *avatar = &main->avatars.items[slot];
    *avatar = (struct avatar){.id = id, .exists = true, .served = true, .handoff_began = NEVER};
    return avatar;
}

void avatar_join(struct main_server *main, struct connection *client, const struct message *join)
{
    struct avatar *avatar = avatar_find(main, join->avatar);
    const nanos time = event_time(main, client, join->time);
    if (join->avatar >= AVATAR_ID_LIMIT || (!avatar && slots_count(&main->slots) >= AVATAR_LIMIT)) {
        refuse(main, client, join->avatar, "the world is full, or that id is too large");
        return;
    }
    if (client->role != ROLE_BOTS && is_for_bots(main, avatar, join->avatar)) {
        refuse(main, client, join->avatar, "that id is for a bot; ids from 2147483648 up are for clients");
        return;
    }
    /* The newer session wins: the older is most likely a dead client that has not been missed yet. */
    if (avatar && avatar->client) {
        if (avatar->client != client)
            refuse(main, avatar->client, join->avatar, "another client has joined with that id");
        remove_from_world(main, avatar, time, false);
    }
    if (!avatar)
        avatar = avatar_new(main, join->avatar);
    avatar->client = client;
    avatar->position = join->position;
    avatar->planned_server = avatar->stand_in.server = avatar->logged_server = NO_SERVER;
    /* Strictly after its destruction, or an assignment of that instant could be either visit's. */
    const nanos *departed = g_hash_table_lookup(main->departures, GUINT_TO_POINTER(avatar->id));
    avatar->logged = departed ? nanos_max(time, *departed + 1) : time;
    avatar->since = time;
    avatar->rejoined = departed ? time : 0;
    ownership_set_served(main, avatar, false);
    if (main->phase == PHASE_GATHERING)
        return;
    log_created(main, avatar);
    planning_tell_join(main, avatar, avatar->logged);
    ownership_advance(main, avatar);
}

void avatar_leave(struct main_server *main, struct connection *client, const struct message *leave)
{
    struct avatar *avatar = avatar_find(main, leave->avatar);
    if (!avatar || avatar->client != client)
        return;
    remove_from_world(main, avatar, event_time(main, client, leave->time), true);
    ownership_advance(main, avatar);
}

void avatars_lose_client(struct main_server *main, const struct connection *client)
{
    for (size_t slot = 0; slot < main->avatars.count; slot++) {
        struct avatar *avatar = &main->avatars.items[slot];
        if (avatar->client != client)
            continue;
        if (main->phase == PHASE_STOPPING) {
            avatar->client = NULL;
        } else {
            remove_from_world(main, avatar, main->run_time, false);
            ownership_advance(main, avatar);
        }
    }
}

static gboolean is_before(void *id, void *departed, void *time)
{
    (void)id;
    return *(nanos *)departed < *(nanos *)time;
}

/* A client that is any later than this with a join has been dropped as silent. */
void avatars_forget_departures(struct main_server *main)
{
    const nanos memory = nanos_max(CLIENT_SILENCE_LIMIT, scenario_patience(main->scenario));
    nanos time = main->run_time - memory;
    if (time < main->departures_forgotten + memory)
        return;
    main->departures_forgotten = time;
    g_hash_table_foreach_remove(main->departures, is_before, &time);
}

/* In the order of their ids, so that the log does not depend on which bots process came first. */
void avatars_log_first(struct main_server *main)
{
    size_t count = 0;
    struct avatar **avatars = avatars_in_order(main, &count);
    for (size_t i = 0; i < count; i++)
        log_created(main, avatars[i]);
    free(avatars);
}
