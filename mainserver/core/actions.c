#include "mainserver/core/actions.h"

#include "mainserver/core/connections.h"
#include "mainserver/core/planning.h"
#include "mainserver/core/servers.h"

static bool check_action(const struct main_server *main, const struct timed_action *action,
                         struct error *error)
{
    if (main->settings.has_no_servers && action->action != ACTION_CROWD)
        return error_input(error, "the servers are another engine's");
    const uint32_t id = action->server;
    if (action->action == ACTION_ADD_SERVER && server_unused_id(main, main->scenario->servers) == NO_SERVER)
        return error_input(error, "a run can have %d servers in all", SERVER_LIMIT);
    if (action->action == ACTION_KILL &&
        (id >= SERVER_LIMIT || !main->servers[id].connection || main->servers[id].state == SERVER_GONE ||
         main->servers[id].killed != NEVER))
        return error_input(error, "server s%u is not running", id);
    if (action->action != ACTION_DRAIN)
        return true;
    if (!server_is_active(main, id) || main->servers[id].killed != NEVER)
        return error_input(error, "server s%u is not serving", id);
    const uint32_t servers = servers_in_state(main, SERVER_ACTIVE) + servers_in_state(main, SERVER_JOINING) +
                             servers_in_state(main, SERVER_RESERVED);
    return servers > 1 ||
           error_input(error, "server s%u is the last one, so its avatars have nowhere to go", id);
}

static void take_action(struct main_server *main, const struct timed_action *action)
{
    switch (action->action) {
    case ACTION_KILL:
        main->servers[action->server].killed = main->run_time;
        server_send(main, action->server, &(struct message){RECORD_DIE});
        break;
    case ACTION_ADD_SERVER: {
        const uint32_t id = server_unused_id(main, main->scenario->servers);
        server_claim_id(main, id, SERVER_RESERVED);
        main_notify(main, (struct notice){NOTICE_ADD_SERVER, id});
        break;
    }
    case ACTION_DRAIN:
        server_drain(main, action->server);
        break;
    case ACTION_ALLOC:
        planning_begin(main, action->strategy);
        break;
    default:
        break; /* a crowd is the bots' doing */
    }
}

bool actions_ask(struct main_server *main, const struct timed_action *action, struct error *error)
{
    if (!check_action(main, action, error))
        return false;
    g_autofree char *text = timed_action_to_text(action);
    ARRAY_PUSH(main->core.measures.actions) = memory_text(text, strlen(text));
    if (action->action == ACTION_CROWD)
        connections_tell(main, ROLE_BOTS, &(struct message){RECORD_CROWD, .text = text_bytes(text)});
    else
        g_queue_push_tail(&main->asked, g_memdup2(action, sizeof *action));
    return true;
}

/* For one that another action overtook, such as a second kill of one server. */
static void unsave(struct measures *measures, const struct timed_action *action)
{
    g_autofree char *text = timed_action_to_text(action);
    size_t at = measures->actions.count - 1;
    while (strcmp(measures->actions.items[at], text) != 0)
        at--;
    free(measures->actions.items[at]);
    for (measures->actions.count--; at < measures->actions.count; at++)
        measures->actions.items[at] = measures->actions.items[at + 1];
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
    const struct scenario *scenario = main->scenario;
    for (;;) {
        /* Of two at one time the scenario's goes first, as it will in the saved one. */
        const struct timed_action *action =
            main->actions_taken < scenario->action_count ? &scenario->actions[main->actions_taken] : NULL;
        const struct timed_action *asked = g_queue_peek_head(&main->asked);
        if (asked && (!action || asked->time < action->time))
            action = asked;
        if (!action)
            return NEVER;
        if (action->time > main->run_time)
            return action->time;
        if (action->time >= main->run_end || must_wait(main, action))
            return NEVER;

        struct error error;
        if (check_action(main, action, &error)) {
            take_action(main, action);
        } else if (action == asked) {
            unsave(&main->core.measures, action);
        } else {
            timed_action_blame(action, &error);
            measures_add_problem(&main->core.measures, PROBLEM_PROCESS, "%s", error.message);
        }
        if (action == asked)
            g_free(g_queue_pop_head(&main->asked));
        else
            main->actions_taken++;
    }
}
