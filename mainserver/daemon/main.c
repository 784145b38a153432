#include "common/daemon/daemon.h"
#include "common/movement/resolve.h"
#include "mainserver/core/main_server.h"
#include "mainserver/daemon/planner_process.h"

struct main_flags {
    char *scenario, *listen;
    int bots;
    gboolean no_servers;
};

static void notify(void *context, struct notice notice)
{
    static const char *const EVENTS[] = {[NOTICE_STARTED] = "started",
                                         [NOTICE_ADD_SERVER] = "add-server",
                                         [NOTICE_SERVER_DOWN] = "server-down",
                                         [NOTICE_STOPPING] = "stopping"};
    struct daemon *daemon = context;
    json_t *event = json_pack("{ss}", "event", EVENTS[notice.type]);
    if (notice.type == NOTICE_ADD_SERVER) {
        json_object_set_new(event, "id", json_integer(notice.server));
        daemon_say(daemon, "the scenario adds a server now: start dve-server with --id %u", notice.server);
    } else if (notice.type == NOTICE_SERVER_DOWN) {
        json_object_set_new(event, "id", json_integer(notice.server));
        json_object_set_new(event, "planned", json_boolean(notice.planned));
        daemon_say(daemon, "server s%u is down", notice.server);
    } else {
        daemon_say(daemon, "%s", EVENTS[notice.type]);
    }
    supervisor_tell(&daemon->supervisor, event);
}

static bool act(struct daemon *daemon, const char *line, struct error *error)
{
    if (!g_str_has_prefix(line, "at "))
        return error_input(error, "the commands are `stop` and `at ACTION`");
    g_autofree char *timed = g_strconcat("0:", line + strlen("at "), NULL);
    struct timed_action action;
    if (!timed_action_parse(timed, &action, error) ||
        !main_server_act(daemon->core, &action, io_now(daemon->io), error))
        return false;
    g_autofree char *text = timed_action_to_text(&action);
    supervisor_tell(&daemon->supervisor, json_pack("{ss ss}", "event", "action", "at", text));
    return true;
}

static void command(struct daemon *daemon, const char *line)
{
    struct error error;
    if (!strcmp(line, "stop"))
        main_server_stop(daemon->core, io_now(daemon->io));
    else if (!act(daemon, line, &error))
        supervisor_tell(&daemon->supervisor,
                        json_pack("{ss ss}", "event", "refused", "message", error.message));
}

static bool lead(struct daemon *daemon, const struct main_flags *flags, const struct scenario *scenario,
                 int planner_socket, struct error *error)
{
    union address bound;
    if (!daemon_open(daemon, error) || !daemon_listen(daemon, flags->listen, false, &bound, error))
        return false;
    const struct main_settings settings = {
        scenario, (uint32_t)flags->bots, daemon->flags.secret, daemon_open_part(daemon, error), notify,
        daemon,   flags->no_servers};
    if (!settings.journal)
        return false;
    g_autofree char *text = scenario_to_text(scenario);
    part_save_scenario(daemon->part, text);
    struct core *core = main_server_new(&settings, io_driver(daemon->io));
    main_server_set_planner(core, io_adopt(daemon->io, planner_socket, core));
    daemon->command = command;
    return daemon_run(daemon, core, error);
}

static struct scenario *read_command_line(struct daemon *daemon, struct main_flags *flags, int argc,
                                          char **argv, struct error *error)
{
    const GOptionEntry entries[] = {
        {"scenario", 0, 0, G_OPTION_ARG_FILENAME, &flags->scenario, "A scenario file; flags win over it",
         "FILE"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &flags->listen,
         "Where to listen (default: 127.0.0.1, any port)", "HOST[:PORT]"},
        {"bots", 0, 0, G_OPTION_ARG_INT, &flags->bots,
         "How many dve-bots processes share the avatars (default: 1)", "N"},
        {"no-servers", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &flags->no_servers, "For --driver", NULL},
        {0},
    };
    g_autoptr(scenario_draft) draft = draft_new();
    g_autoptr(GOptionContext) context = daemon_flags_context(
        &daemon->flags, false,
        "The main server. It starts the run once the servers and bots have all connected.",
        "dve-main --listen 127.0.0.1:7000 --secret-file secret --dir parts/main --servers 2 --avatars 100");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_group(context, draft_flags(draft));
    if (!daemon_flags_apply(&daemon->flags, context, argc, argv, error) ||
        (flags->scenario && !draft_read_file(draft, flags->scenario, error)))
        return NULL;
    if (flags->bots >= 1)
        return scenario_resolve(draft, error);
    error_set(error, STATUS_BAD_INPUT, "--bots must be at least 1");
    return NULL;
}

int main(int argc, char **argv)
{
    struct daemon daemon = {0};
    static struct main_flags flags = {.bots = 1};
    struct planner_process planner = {0};
    struct error error;
    struct scenario *scenario = read_command_line(&daemon, &flags, argc, argv, &error);
    const bool done = scenario && planner_process_start(&planner, scenario, &error) &&
                      lead(&daemon, &flags, scenario, planner.socket, &error);
    planner_process_end(&planner);
    daemon_close(&daemon);
    scenario_free(scenario);
    return done ? STATUS_DONE : error_report(&error);
}
