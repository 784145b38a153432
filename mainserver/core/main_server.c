#include "mainserver/core/main_server.h"

#include "common/scenario/site_events.h"
#include "mainserver/core/actions.h"
#include "mainserver/core/autoscale.h"
#include "mainserver/core/avatars.h"
#include "mainserver/core/connections.h"
#include "mainserver/core/ownership.h"
#include "mainserver/core/planning.h"
#include "mainserver/core/servers.h"
#include "mainserver/core/stand_ins.h"

#define CHECK_INTERVAL (100 * MILLISECOND)
#define HANDOFF_PATIENCES 10 /* each of a handoff's steps can wait seconds at an overloaded server */

static struct main_server *main_at(struct core *core, nanos now)
{
    struct main_server *main = CONTAINER_OF(core, struct main_server, core);
    main->now = now;
    main->run_time = core_run_time(core, now);
    return main;
}

void main_server_stop(struct core *core, nanos now)
{
    main_end_early(main_at(core, now));
}

bool main_server_act(struct core *core, struct timed_action *action, nanos now, struct error *error)
{
    struct main_server *main = main_at(core, now);
    /* The present instant may be partly over. Bots must also hear of a crowd before they pass its time. */
    action->time =
        (main->run_time / MILLISECOND + 1) * MILLISECOND + (action->action == ACTION_CROWD) * 3 * NOTICE_TIME;
    if (main->phase != PHASE_RUNNING || main->run_time < 0 || action->time >= main->run_end)
        return error_input(error, "the world is not running");
    return actions_ask(main, action, error);
}

static uint32_t count_running_bots(const struct main_server *main)
{
    uint32_t count = 0;
    for (const struct list *node = main->connections.next; node != &main->connections; node = node->next) {
        const struct connection *connection = CONTAINER_OF(node, struct connection, node);
        count += connection->role == ROLE_BOTS && connection->joined_all && !connection->done;
    }
    return count;
}

static void begin_placing(struct main_server *main)
{
    main_enter_phase(main, PHASE_PLACING);
    g_autoptr(GArray) sites = main->scenario->sites ? site_events_of_servers(main->scenario) : NULL;
    for (guint i = 0; sites && i < sites->len; i++)
        main_log(main, &g_array_index(sites, struct event, i));
    for (uint32_t id = 0; id < main->servers_end; id++)
        if (server_is_active(main, id))
            server_announce(main, id);
    avatars_log_first(main);
    planning_begin(main, main->scenario->partition ? "" : main->scenario->alloc);
}

static void start(struct main_server *main)
{
    const struct worst_case worst = network_worst_case(main->scenario);
    struct measures *measures = &main->core.measures;
    main_enter_phase(main, PHASE_RUNNING);
    measures->started = true;
    measures->zero = main->now + NOTICE_TIME + worst.client + 2 * worst.server;
    main->run_time = main->now - measures->zero;
    connections_tell(main, ROLE_MAIN, &(struct message){RECORD_START, .clock = measures->zero});
    main_notify(main, (struct notice){NOTICE_STARTED});
}

static bool has_drained(const struct main_server *main)
{
    const struct worst_case worst = network_worst_case(main->scenario);
    const nanos since_end = main->run_time - main->run_end;
    /* The bots wait only for moves that are answered, which under snapshots an NPC's are not. */
    const nanos unanswered = main->scenario->replication == REPLICATION_SNAPSHOT
                                 ? worst.client + worst.client_queue + (worst.loss > 0 ? RETRANSMISSION : 0)
                                 : 0;
    return since_end >= NOTICE_TIME + unanswered + 2 * (worst.server + worst.server_queue) &&
           !count_running_bots(main) && !planning_is_awaited(main) &&
           (since_end >= scenario_patience(main->scenario) || ownership_is_settled(main));
}

/* Servers go first, so that they do not take their clients' closing for a fault. */
static void stop_clients_after_servers(struct main_server *main)
{
    for (uint32_t id = 0; main->now < main->stop_deadline - FAREWELL_PATIENCE / 2 && id < main->servers_end;
         id++)
        if (main->servers[id].connection)
            return;
    main->clients_stopped = true;
    connections_tell(main, ROLE_BOTS, &(struct message){RECORD_STOP});
    connections_tell(main, ROLE_CLIENT, &(struct message){RECORD_STOP});
}

static void next_phase(struct main_server *main)
{
    const bool has_all_bots =
        main->phase == PHASE_GATHERING && count_running_bots(main) == main->settings.bots_processes;
    if (has_all_bots && main->settings.has_no_servers)
        main_enter_phase(main, PHASE_PLACING);
    if (has_all_bots && !main->settings.has_no_servers &&
        servers_in_state(main, SERVER_ACTIVE) >= main->scenario->servers &&
        !servers_in_state(main, SERVER_JOINING))
        begin_placing(main);
    else if (main->phase == PHASE_PLACING && !main->unserved && !main->deciding)
        start(main);
    else if (main->phase == PHASE_RUNNING && main->run_time >= main->run_end)
        main_enter_phase(main, PHASE_DRAINING);
    else if (main->phase == PHASE_DRAINING && has_drained(main)) {
        stand_ins_judge(main);
        main_stop_daemons(main);
    }
    if (main->phase == PHASE_STOPPING && !main->clients_stopped)
        stop_clients_after_servers(main);
    /* The other ends close first: a reset from this end could overtake their STOP. */
    if (main->phase == PHASE_STOPPING &&
        (!list_first(&main->connections) || main->now >= main->stop_deadline))
        main->core.state = main->core.error.status ? CORE_FAILED : CORE_FINISHED;
}

/* A dead server, a cut or a silent client ends a handoff much sooner. This is for whatever else may not. */
static void end_stuck_handoffs(struct main_server *main)
{
    const nanos patience = scenario_patience(main->scenario);
    if (main->run_time < main->next_handoff_check)
        return;
    main->next_handoff_check = main->run_time + patience;
    const uint32_t count = ownership_abort_handoffs(main, main->run_time - HANDOFF_PATIENCES * patience);
    if (count)
        measures_add_problem(
            &main->core.measures, PROBLEM_CUT_LINK, "%u handoffs were given up at %.1f s, after over %.0f s",
            count, nanos_to_seconds(main->run_time), nanos_to_seconds(HANDOFF_PATIENCES * patience));
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    (void)load;
    struct main_server *main = main_at(core, now);
    if (now >= main->next_check) {
        if (main->phase == PHASE_RUNNING || main->phase == PHASE_DRAINING) {
            /* The main server's own stall is not the planner's. */
            planning_watch(main, nanos_min(now - main->advanced, 2 * CHECK_INTERVAL));
            stand_ins_pass_time(main, now - main->advanced);
            end_stuck_handoffs(main);
        }
        connections_check_silence(main);
        servers_advance(main);
        avatars_forget_departures(main);
        main->next_check = now + CHECK_INTERVAL;
    }
    next_phase(main);
    nanos next = NEVER;
    if (main->phase == PHASE_RUNNING) {
        next = nanos_min(autoscale_advance(main), main->run_end);
        next = nanos_min(next, actions_advance(main));
    }
    if (main->phase >= PHASE_PLACING && main->phase <= PHASE_DRAINING && !main->settings.has_no_servers)
        next = nanos_min(next, planning_advance(main));
    if (main->phase != PHASE_STOPPING)
        servers_tell_counts(main);
    if (main->run_time < core->measures.counters.window.start)
        next = nanos_min(next, core->measures.counters.window.start);
    if (costly_checks && main->phase != PHASE_STOPPING)
        ownership_check(main);
    core->measures.gauges[GAUGE_AVATARS] = (int64_t)slots_count(&main->slots);
    outbox_advance(&main->outbox, now);
    return nanos_min(main->next_check, main->phase == PHASE_RUNNING ? core->measures.zero + next : NEVER);
}

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    if (packet->owner == core)
        planning_receive(main_at(core, now), packet);
    else
        connections_receive(main_at(core, now), packet);
}

static void closed(struct core *core, void *owner, const char *cause, nanos now)
{
    struct main_server *main = main_at(core, now);
    if (owner == core)
        main_abandon(main, PROBLEM_STRATEGY, "the allocation strategy's process ended unexpectedly");
    else
        connection_lost(main, owner, cause);
}

static void finish(struct core *core, nanos now)
{
    const struct main_server *main = main_at(core, now);
    if (main->phase < PHASE_DRAINING)
        measures_end_window(&core->measures, nanos_max(main->run_time, 0));
}

static void destroy(struct core *core)
{
    struct main_server *main = main_at(core, 0);
    connections_clear(main);
    planning_free(main);
    outbox_clear(&main->outbox);
    for (uint32_t id = 0; id < main->servers_end; id++)
        free(main->servers[id].address);
    slots_clear(&main->slots);
    free(main->avatars.items);
    g_queue_clear_full(&main->asked, g_free);
    g_hash_table_unref(main->departures);
    g_hash_table_unref(main->cuts);
    free(main->waits.items);
    stand_ins_free(main);
    autoscale_free(main);
    g_free(main->scenario_text);
    measures_clear(&core->measures);
    free(main);
}

struct core *main_server_new(const struct main_settings *settings, struct driver *driver)
{
    struct main_server *main = NEW(struct main_server);
    const struct scenario *scenario = settings->scenario;
    core_init(&main->core, ROLE_MAIN, (struct core_calls){receive, closed, advance, finish, destroy});
    main->settings = *settings;
    main->scenario = scenario;
    main->scenario_text = scenario_to_text(scenario);
    main->core.measures.counters.window = scenario_window(scenario);
    main->run_end = scenario_window(scenario).end;
    uint32_t run = 0;
    driver->random(driver, &run, sizeof run);
    main->core.measures.run = run | 1;
    planning_init(main);
    main->departures = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    main->cuts = g_hash_table_new(NULL, NULL);
    stand_ins_init(main);
    autoscale_init(main);
    list_init(&main->connections);
    outbox_init(&main->outbox, OUTBOX_SESSIONS, &main->core, driver);
    return &main->core;
}
