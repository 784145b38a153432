#include "mainserver/core/planning.h"

#include "common/base/order.h"
#include "mainserver/core/ownership.h"
#include "mainserver/core/stand_ins.h"

/* After this long without the planner's word, an avatar gets a stand-in for the time being. */
#define PLANNER_PATIENCE (100 * MILLISECOND)
/* Servers send their digests together; this gathers them into one instant. */
#define DIGEST_GATHERING (20 * MILLISECOND)

/* A decision is overdue after a quarter of the window, within these bounds. */
#define LEAST_DECISION_LIMIT (2 * SECOND)
#define MOST_DECISION_LIMIT SILENCE_LIMIT

struct planning {
    struct outlet outlet;
    bool has_news;
    bool answer_is_stale;  /* the decision under way is from a strategy that has been replaced */
    nanos time, next;      /* of the last decision, and the next */
    ARRAY(uint32_t) moved; /* slots */
    nanos positions_due;
    ARRAY(uint32_t) placed; /* slots, in the decision that is arriving */

    nanos asked, waited; /* for the decision under way: when, and how long the main server has run since */
};

void planning_init(struct main_server *main)
{
    main->planning = NEW(struct planning);
    main->planning->positions_due = NEVER;
}

void planning_free(struct main_server *main)
{
    outlet_close(&main->outbox, &main->planning->outlet);
    free(main->planning->moved.items);
    free(main->planning->placed.items);
    free(main->planning);
}

void main_server_set_planner(struct core *core, channel_id channel)
{
    CONTAINER_OF(core, struct main_server, core)->planning->outlet =
        (struct outlet){.transport = TRANSPORT_TCP, .channel = channel};
}

static void send_to_planner(struct main_server *main, const struct message *message)
{
    outlet_send(&main->outbox, &main->planning->outlet, message);
}

void planning_tell(struct main_server *main, const struct message *message)
{
    send_to_planner(main, message);
    main->planning->has_news = true;
    main->planning->time = nanos_max(main->planning->time, message->time);
}

void planning_tell_join(struct main_server *main, const struct avatar *avatar, nanos time)
{
    if (main->scenario->sites && avatar_place(avatar) != avatar->id)
        planning_tell(main,
                      &(struct message){RECORD_SAME_SITE, .avatar = avatar->id, .id = avatar_place(avatar)});
    planning_tell(main, &(struct message){RECORD_JOIN, .avatar = avatar->id, .time = time,
                                          .position = avatar->position});
}

void planning_begin(struct main_server *main, const char *strategy)
{
    struct planning *planning = main->planning;
    planning->answer_is_stale = main->deciding;
    planning_tell(main, &(struct message){RECORD_STRATEGY, .text = text_bytes(strategy)});
    for (uint32_t id = 0; id < main->servers_end; id++)
        if (server_is_active(main, id))
            planning_tell(main, &(struct message){RECORD_SERVER_UP, .server = id});
    size_t count = 0;
    struct avatar **avatars = avatars_in_order(main, &count);
    for (size_t i = 0; i < count; i++) {
        struct avatar *avatar = avatars[i];
        planning_tell_join(main, avatar, 0);
        if (server_is_active(main, avatar->planned_server))
            planning_tell(main, &(struct message){RECORD_PLACE, .avatar = avatar->id,
                                                  .server = avatar->planned_server});
        ownership_advance(main, avatar);
    }
    free(avatars);
}

void planning_note_position(struct main_server *main, const struct message *position)
{
    struct planning *planning = main->planning;
    struct avatar *avatar = avatar_find(main, position->avatar);
    if (!avatar || !avatar->client || !position->count)
        return;
    if (!avatar->moves_unreported || position->load >= 0)
        avatar->work = position->load;
    if (!avatar->moves_unreported)
        ARRAY_PUSH(planning->moved) = (uint32_t)(avatar - main->avatars.items);
    avatar->position = position->position;
    stand_ins_note_place(main, avatar);
    avatar->moves_unreported += position->count;
    planning->positions_due = nanos_min(planning->positions_due, main->run_time + DIGEST_GATHERING);
}

void planning_note_cpu(struct main_server *main, uint32_t server, double cpu)
{
    main->servers[server].cpu = cpu;
    main->servers[server].has_cpu = true;
}

static int by_slot(const void *a, const void *b)
{
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return ORDER(left, right);
}

/* Only once a decision is whole, since it may place an avatar more than once. In the order of joining, which
 * for bots is that of their moves: sockets are then filled, and a server's memory walked, in that order too.
 */
static void advance_placed(struct main_server *main)
{
    struct planning *planning = main->planning;
    if (planning->placed.count)
        qsort(planning->placed.items, planning->placed.count, sizeof *planning->placed.items, by_slot);
    for (size_t i = 0; i < planning->placed.count; i++) {
        struct avatar *avatar = &main->avatars.items[planning->placed.items[i]];
        if (!avatar->exists)
            continue;
        stand_in_end(main, avatar);
        stand_ins_note_place(main, avatar);
        ownership_advance(main, avatar);
    }
    planning->placed.count = 0;
}

static void take(struct main_server *main, const struct message *message)
{
    struct planning *planning = main->planning;
    struct avatar *avatar = avatar_find(main, message->avatar);
    if (message->type == RECORD_PLACE && avatar && avatar->client && !planning->answer_is_stale) {
        avatar->planned_server = message->server;
        ARRAY_PUSH(planning->placed) = (uint32_t)(avatar - main->avatars.items);
    } else if (message->type == RECORD_DECIDED) {
        advance_placed(main);
        main->deciding = planning->answer_is_stale = false;
        planning->next = message->time;
        main->decisions++;
        if (window_holds(main->core.measures.counters.window, planning->asked) && main->run_time >= 0)
            histogram_add(&main->core.measures.timings[TIMING_DECISION], main->run_time - planning->asked);
        if (!planning->has_news)
            ownership_end_waits(main, NEVER);
    } else if (message->type == RECORD_DIGESTS) {
        main->digests = *message;
        connections_tell(main, ROLE_SERVER, message);
    } else if (message->type == RECORD_FAILED) {
        main_abandon(main, PROBLEM_STRATEGY, "the allocation failed: %.*s", (int)message->text.size,
                     (const char *)message->text.data);
    }
}

void planning_receive(struct main_server *main, const struct packet *packet)
{
    struct cursor cursor = cursor_over(packet->bytes);
    struct message message;
    while (message_next(&cursor, &message))
        take(main, &message);
}

static void report_positions(struct main_server *main)
{
    struct planning *planning = main->planning;
    for (size_t i = 0; i < planning->moved.count; i++) {
        struct avatar *avatar = &main->avatars.items[planning->moved.items[i]];
        if (avatar->moves_unreported)
            send_to_planner(main, &(struct message){RECORD_POSITION, .avatar = avatar->id,
                                                    .position = avatar->position,
                                                    .count = avatar->moves_unreported, .load = avatar->work});
        avatar->moves_unreported = 0;
    }
    for (uint32_t id = 0; id < main->servers_end; id++) {
        if (main->servers[id].has_cpu && server_is_active(main, id))
            send_to_planner(main, &(struct message){RECORD_CPU, .server = id, .load = main->servers[id].cpu});
        main->servers[id].has_cpu = false;
    }
    planning->moved.count = 0;
    planning->positions_due = NEVER;
}

nanos planning_advance(struct main_server *main)
{
    struct planning *planning = main->planning;
    if (!main->deciding &&
        (planning->has_news || main->run_time >= nanos_min(planning->next, planning->positions_due))) {
        if (main->run_time >= planning->positions_due)
            report_positions(main);
        planning->time = nanos_max(planning->time, main->run_time);
        send_to_planner(main, &(struct message){RECORD_DECIDE, .time = planning->time});
        main->deciding = true;
        planning->has_news = false;
        planning->asked = nanos_max(main->run_time, 0);
        planning->waited = 0;
    }
    /* An avatar whose last stay had yet to end may have missed the answer that was meant for it. */
    if (!main->deciding)
        ownership_end_waits(main, NEVER);
    else if (main->phase >= PHASE_RUNNING)
        ownership_end_waits(main, main->run_time - PLANNER_PATIENCE);
    return nanos_min(main->deciding ? NEVER : nanos_min(planning->next, planning->positions_due),
                     main->waits.count ? main->waits.items[0].since + PLANNER_PATIENCE : NEVER);
}

static nanos decision_limit(const struct main_server *main)
{
    return nanos_min(nanos_max(main->scenario->duration / 4, LEAST_DECISION_LIMIT), MOST_DECISION_LIMIT);
}

bool planning_is_awaited(const struct main_server *main)
{
    const struct planning *planning = main->planning;
    return main->deciding && planning->asked < main->run_end && planning->waited < decision_limit(main);
}

void planning_watch(struct main_server *main, nanos elapsed)
{
    struct planning *planning = main->planning;
    const struct window window = main->core.measures.counters.window;
    if (!main->deciding || planning->asked >= main->run_end)
        return;
    planning->waited += elapsed;
    if (planning->waited >= decision_limit(main) && main->run_time >= window.start)
        measures_add_problem(
            &main->core.measures, PROBLEM_STRATEGY,
            "the strategy was asked for a decision at %.1f s, and had made none %.1f s later: "
            "it is stopped, in a loop, or too slow for this world",
            nanos_to_seconds(planning->asked), nanos_to_seconds(decision_limit(main)));
}
