#include "mainserver/core/actions.h"

#include "mainserver/core/planning.h"
#include "mainserver/core/servers.h"

static bool add_server(struct main_server *main, struct error *error)
{
    const uint32_t id = server_unused_id(main, main->scenario->servers);
    if (id == NO_SERVER)
        return error_input(error, "a run can have %d servers in all", SERVER_LIMIT);
    server_claim_id(main, id, SERVER_RESERVED);
    main_notify(main, (struct notice){NOTICE_ADD_SERVER, id});
    return true;
}

static bool kill_server(struct main_server *main, uint32_t id, struct error *error)
{
    if (id >= SERVER_LIMIT || !main->servers[id].connection || main->servers[id].state == SERVER_GONE)
        return error_input(error, "server s%u is not running", id);
    main->servers[id].killed = nanos_min(main->servers[id].killed, main->run_time);
    server_send(main, id, &(struct message){RECORD_DIE});
    return true;
}

static bool drain_server(struct main_server *main, uint32_t id, struct error *error)
{
    if (!server_is_active(main, id))
        return error_input(error, "server s%u is not serving", id);
    if (servers_in_state(main, SERVER_ACTIVE) + servers_in_state(main, SERVER_JOINING) +
            servers_in_state(main, SERVER_RESERVED) ==
        1)
        return error_input(error, "server s%u is the last one, so its avatars have nowhere to go", id);
    server_drain(main, id);
    return true;
}

bool action_take(struct main_server *main, const struct timed_action *action, struct error *error)
{
    switch (action->action) {
    case ACTION_KILL:
        return kill_server(main, action->server, error);
    case ACTION_ADD_SERVER:
        return add_server(main, error);
    case ACTION_DRAIN:
        return drain_server(main, action->server, error);
    case ACTION_ALLOC:
        planning_begin(main, action->strategy);
        return true;
    default:
        return true; /* a crowd is the bots' doing */
    }
}

/* An action on a server that is still starting waits for it, and holds up those behind it. */
static bool must_wait(const struct main_server *main, const struct timed_action *action)
{
    if ((action->action != ACTION_KILL && action->action != ACTION_DRAIN) || action->server >= SERVER_LIMIT)
        return false;
    const enum server_state state = main->servers[action->server].state;
    return (state == SERVER_RESERVED || state == SERVER_JOINING) &&
           main->run_time < action->time + SILENCE_LIMIT;
}

nanos actions_advance(struct main_server *main)
{
    for (; main->actions_taken < main->scenario->action_count; main->actions_taken++) {
        const struct timed_action *action = &main->scenario->actions[main->actions_taken];
        struct error error;
        if (action->time > main->run_time)
            return action->time;
        if (action->time >= main->run_end || must_wait(main, action))
            return NEVER;
        if (!action_take(main, action, &error)) {
            timed_action_blame(action, &error);
            measures_add_problem(&main->core.measures, PROBLEM_PROCESS, "%s", error.message);
        }
    }
    return NEVER;
}
