/* The sessions of region servers, bots and outside clients. */
#include "common/scenario/classes.h"
#include "common/scenario/snapshot_rules.h"
#include "mainserver/core/state.h"

enum {
    IDS_PER_CLIENT = 1 << 16,
    CLIENT_ID_BLOCKS = (1 << 15) - 1,
};

void member_send(struct main_server *main, struct member *member, const struct message *message)
{
    outlet_send(&main->outbox, &member->session.outlet, message);
}

void members_tell(struct main_server *main, enum role role, const struct message *message)
{
    for (struct list *node = main->members.next; node != &main->members; node = node->next) {
        struct member *member = CONTAINER_OF(node, struct member, node);
        if (member->role != ROLE_MAIN && (role == ROLE_MAIN || member->role == role))
            member_send(main, member, message);
    }
}

void member_expel(struct main_server *main, struct member *member, const char *reason)
{
    member_send(main, member, &(struct message){RECORD_FAILED, .text = text_bytes(reason)});
    member->expelled = true;
}

static void member_free(struct main_server *main, struct member *member)
{
    outlet_close(&main->outbox, &member->session.outlet);
    list_remove(&member->node);
    free(member);
}

void member_lost(struct main_server *main, struct member *member, const char *cause)
{
    if (member->role == ROLE_SERVER)
        region_lost(main, member->id, member->heard, cause);
    if (member->role == ROLE_BOTS && !member->done)
        main_abandon(main, PROBLEM_PROCESS, "bots process %u was lost: %s", member->id, cause);
    if (member->role == ROLE_BOTS || member->role == ROLE_CLIENT)
        avatars_lose_client(main, member);
    member_free(main, member);
}

static void welcome(struct main_server *main, struct member *member)
{
    const struct scenario *scenario = main->scenario;
    const struct measures *measures = &main->core.measures;
    const bool outside = member->session.role == ROLE_CLIENT;
    const struct net_path usual = network_usual_path(scenario);
    member->role = (enum role)member->session.role;
    if (member->role != ROLE_SERVER)
        member_send(
            main, member,
            &(struct message){RECORD_RULES,
                              .rules = {scenario->transport, scenario->move_period, usual.delay, usual.jitter,
                                        scenario_patience(scenario), scenario->aoi, usual.loss}});
    if (member->role != ROLE_SERVER && scenario->replication == REPLICATION_SNAPSHOT)
        member_send(main, member,
                    &(struct message){RECORD_SNAPSHOT_RULES,
                                      .rules = {.snapshot_period = scenario->snapshot_period,
                                                .velocity_time = snapshot_units(scenario).velocity_time,
                                                .precision = scenario->precision}});
    member_send(main, member,
                &(struct message){RECORD_WELCOME, .run = (uint32_t)measures->run, .id = member->id,
                                  .count = outside ? IDS_PER_CLIENT : main->settings.bots_processes,
                                  .text = text_bytes(main->scenario_text)});
    const nanos longest_period = scenario_extremes(scenario).longest_period;
    if (outside && longest_period > scenario->move_period)
        member_send(main, member, &(struct message){RECORD_LONGEST_PERIOD, .time = longest_period});
    if (measures->started)
        member_send(main, member, &(struct message){RECORD_START, .clock = measures->zero});
    if (measures->stopped_early || outside)
        member_send(main, member, &(struct message){RECORD_END, .time = main->run_end});
}

/* An outside client is kept waiting until the world runs. */
static void admit_client(struct main_server *main, struct member *member)
{
    if (main->phase != PHASE_RUNNING || main->run_time < 0)
        return;
    member->id = FIRST_CLIENT_ID + main->clients_seen++ % CLIENT_ID_BLOCKS * IDS_PER_CLIENT;
    welcome(main, member);
}

static bool admit(struct main_server *main, struct member *member, struct error *error)
{
    uint32_t *bots_seen = &main->core.measures.bots_seen;
    if (main->phase > PHASE_RUNNING)
        return error_failed(error, "the run has ended");
    switch (member->session.role) {
    case ROLE_CLIENT:
        admit_client(main, member);
        return true;
    case ROLE_SERVER:
        if (!region_admit(main, member, error))
            return false;
        break;
    case ROLE_BOTS:
        if (*bots_seen == main->settings.bots_processes)
            return error_failed(error, "the run already has its %u bots processes (dve-main --bots)",
                                *bots_seen);
        member->id = (*bots_seen)++;
        break;
    default:
        return error_failed(error, "there is no role %u", member->session.role);
    }
    welcome(main, member);
    return true;
}

static void take_from_client(struct main_server *main, struct member *member, const struct message *message)
{
    if (message->type == RECORD_READS_SNAPSHOTS)
        member->reads_snapshots = true;
    else if (message->type == RECORD_JOIN && main->scenario->replication == REPLICATION_SNAPSHOT &&
             !member->reads_snapshots)
        member_expel(main, member,
                     "this run replicates by snapshots, and this client cannot read them; update it, or run "
                     "with --replication forward");
    else if (message->type == RECORD_JOIN)
        avatar_join(main, member, message);
    else if (message->type == RECORD_LEAVE)
        avatar_leave(main, member, message);
    else if (message->type == RECORD_JOINED_ALL)
        member->joined_all = true;
    else if (message->type == RECORD_DONE)
        member->done = true;
}

static void take(struct main_server *main, struct member *member, const struct message *message)
{
    if (message->type == RECORD_PING)
        member_send(main, member, &(struct message){RECORD_PONG, .time = message->time, .clock = main->now});
    else if (member->role == ROLE_MAIN || main->phase == PHASE_STOPPING)
        return;
    else if (message->type == RECORD_FAILED && member->role != ROLE_CLIENT)
        main_abandon(main, PROBLEM_PROCESS, "%s%u failed: %.*s",
                     member->role == ROLE_SERVER ? "server s" : "bots process ", member->id,
                     (int)message->text.size, (const char *)message->text.data);
    else if (message->type == RECORD_INQUIRY || message->type == RECORD_ALIVE || message->type == RECORD_CUT)
        cuts_take(main, member, message);
    else if (member->role == ROLE_SERVER)
        region_take(main, member->id, message);
    else
        take_from_client(main, member, message);
}

static void shake_hands(struct main_server *main, struct member *member, const struct packet *packet)
{
    struct error error;
    if (!session_shake_hands(&member->session, &main->outbox, &main->settings.secret, packet, main->now,
                             &error)) {
        main_count(main, COUNT_BAD_PACKETS, main->run_time);
        member_free(main, member);
    } else if (member->session.state == SESSION_OPEN && !admit(main, member, &error)) {
        member_expel(main, member, error.message);
    }
}

void members_receive(struct main_server *main, const struct packet *packet)
{
    struct member *member = packet->owner;
    if (!member) {
        member = NEW(struct member);
        list_append(&main->members, &member->node);
        session_answer(&member->session, &main->outbox, packet->channel, member);
    }
    if (member->expelled)
        return;
    member->heard = main->now;
    if (member->session.state != SESSION_OPEN) {
        shake_hands(main, member, packet);
        return;
    }
    struct cursor cursor = cursor_over(packet->bytes);
    struct message message;
    while (message_next(&cursor, &message))
        take(main, member, &message);
    if (cursor.failed)
        main_count(main, COUNT_BAD_PACKETS, main->run_time);
}

/* Servers drop moves while they have no lease, which would pass for their own failing. */
static void own_up_to_stall(struct main_server *main)
{
    const nanos stall = main->now - main->advanced;
    const bool in_window = main->run_time > main->core.measures.counters.window.start;
    if (stall >= LEASE - PING_INTERVAL && in_window && main->run_time - stall < main->run_end)
        measures_add_problem(&main->core.measures, PROBLEM_PROCESS,
                             "it stalled for %.1f s, so the servers' leases lapsed", nanos_to_seconds(stall));
}

void members_roll_call(struct main_server *main)
{
    own_up_to_stall(main);
    const bool was_stalled = main->now - main->advanced > OWN_STALL;
    main->advanced = main->now;
    for (struct list *node = main->members.next, *next; node != &main->members; node = next) {
        struct member *member = CONTAINER_OF(node, struct member, node);
        next = node->next;
        /* Before the start, bots may be busy reading a long trace. */
        if (was_stalled || (member->role == ROLE_BOTS && !member->joined_all))
            member->heard = main->now;
        const nanos limit = member->role == ROLE_SERVER ? SILENCE_LIMIT : CLIENT_SILENCE_LIMIT;
        if (main->now - member->heard >= limit)
            member_lost(main, member, "it fell silent");
        else if (member->role == ROLE_MAIN && member->session.state == SESSION_OPEN && !member->expelled)
            admit_client(main, member);
    }
}

void members_clear(struct main_server *main)
{
    struct list *node;
    while ((node = list_first(&main->members)))
        member_free(main, CONTAINER_OF(node, struct member, node));
}
