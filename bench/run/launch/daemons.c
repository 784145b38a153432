#include "bench/run/launch/daemons.h"

#include <sys/wait.h>

#include "bench/run/launch/engine.h"
#include "bench/run/launch/prepare.h"
#include "common/plugin/crash.h"

enum {
    MISSING_SHOWN = 12,
};

/* For people: "s2 on node7". */
static char *daemon_label(const struct run_daemon *daemon)
{
    const struct link *link = daemon->link;
    return link->agents->launcher->remote ? g_strdup_printf("%s on %s", daemon->name, link->host->name)
                                          : g_strdup(daemon->name);
}

static void add_option(json_t *arguments, const char *option, const char *value)
{
    json_array_append_new(arguments, json_string(option));
    json_array_append_new(arguments, json_string(value));
}

/* Takes over `arguments`. `cores` is NULL for those that the host's servers leave. */
static void start_daemon(struct daemons *daemons, enum role role, const char *name, unsigned host,
                         const char *cores, json_t *arguments)
{
    static const char *const PROGRAMS[] = {[ROLE_MAIN] = "dve-main",
                                           [ROLE_SERVER] = "dve-server",
                                           [ROLE_BOTS] = "dve-bots",
                                           [ROLE_CLIENT] = "dve-dis"};
    struct run_daemon *daemon = g_new(struct run_daemon, 1);
    *daemon =
        (struct run_daemon){.name = g_strdup(name), .role = role, .link = &daemons->agents->links[host]};
    g_ptr_array_add(daemons->all, daemon);
    g_hash_table_insert(daemons->by_name, daemon->name, daemon);

    g_autofree char *part = g_build_filename(RUN_PARTS, name, NULL);
    add_option(arguments, "--dir", part);
    if (role != ROLE_MAIN)
        add_option(arguments, "--main", daemons->main_address);
    if (role != ROLE_MAIN && daemons->agents->launcher->remote)
        add_option(arguments, "--plugins", AGENT_INPUTS);
    if (!cores)
        cores = daemons->placement->shares[host].other_cores;
    if (cores)
        add_option(arguments, "--cpus", cores);
    json_array_append_new(arguments, json_string("--supervised"));
    if (daemons->observer)
        json_array_append_new(arguments, json_string("--watched"));
    if (link_writer(daemon->link))
        writer_message(link_writer(daemon->link), "{ss ss ss sO}", "type", "start", "daemon", name, "program",
                       role != ROLE_MAIN && daemons->agents->options->driver ? ENGINE_PROGRAM
                                                                             : PROGRAMS[role],
                       "arguments", arguments);
    json_decref(arguments);
}

void daemons_start_main(struct daemons *daemons, unsigned port)
{
    const unsigned host = daemons->placement->main_host;
    const char *address = daemons->agents->links[host].listen;
    g_autofree char *listen = port ? g_strdup_printf("%s:%u", address, port) : g_strdup(address);
    g_autofree char *bots = g_strdup_printf("%u", daemons->placement->bots);
    json_t *arguments =
        json_pack("[ss ss ss]", "--scenario", PREPARED_SCENARIO, "--listen", listen, "--bots", bots);
    if (daemons->agents->options->driver)
        json_array_append_new(arguments, json_string("--no-servers"));
    start_daemon(daemons, ROLE_MAIN, MAIN_NAME, host, NULL, arguments);
}

static void start_server(struct daemons *daemons, unsigned id)
{
    if (daemons->seats_taken == daemons->placement->servers->len)
        placement_add_server(daemons->placement);
    g_array_index(daemons->placement->servers, struct server_seat, daemons->seats_taken).server = id;
    const struct server_seat seat =
        g_array_index(daemons->placement->servers, struct server_seat, daemons->seats_taken++);
    const struct link *link = &daemons->agents->links[seat.host];
    g_autofree char *name = g_strdup_printf("s%u", id);
    if (daemons->scenario->pin && !seat.cores)
        diagnostics_note(daemons->agents->diagnostics,
                         "%s was added during the run, and has no core of its own", name);
    start_daemon(
        daemons, ROLE_SERVER, name, seat.host, seat.cores,
        json_pack("[ss ss ss]", "--id", name + 1, "--listen", link->listen, "--advertise", link->advertise));
}

/* Told its addresses, it fails on a bad one now, and not once the world runs. */
static void start_gateway(struct daemons *daemons)
{
    json_t *arguments = json_pack("[ss]", "--dis-listen", daemons->scenario->dis_listen);
    if (daemons->scenario->dis_send)
        add_option(arguments, "--dis-send", daemons->scenario->dis_send);
    if (daemons->scenario->dis_interface)
        add_option(arguments, "--dis-interface", daemons->scenario->dis_interface);
    start_daemon(daemons, ROLE_CLIENT, "dis", daemons->placement->main_host, NULL, arguments);
}

/* Returns the address of its host. */
static const char *start_target(struct daemons *daemons)
{
    const struct server_seat seat = g_array_index(daemons->placement->servers, struct server_seat, 0);
    const char *address = daemons->agents->links[seat.host].advertise;
    json_t *arguments = json_array();
    engine_add_target_arguments(arguments, daemons->agents->options, address);
    start_daemon(daemons, ROLE_SERVER, "s0", seat.host, seat.cores, arguments);
    return address;
}

void daemons_start_others(struct daemons *daemons, nanos start_timeout)
{
    const struct launch_options *options = daemons->agents->options;
    const char *target_host = launch_has_target(options) ? start_target(daemons) : NULL;
    for (unsigned id = 0; !options->driver && id < daemons->scenario->servers; id++)
        start_server(daemons, id);
    for (unsigned host = 0, index = 0; host < daemons->agents->count; host++) {
        for (uint32_t i = 0; i < daemons->placement->shares[host].bots; i++) {
            g_autofree char *name = g_strdup_printf("bots%u", index++);
            json_t *arguments = prepared_bots_arguments(daemons->agents, daemons->scenario);
            if (options->driver)
                engine_add_driver_arguments(arguments, options, target_host, start_timeout);
            start_daemon(daemons, ROLE_BOTS, name, host, NULL, arguments);
        }
    }
    if (daemons->scenario->dis_listen)
        start_gateway(daemons);
}

static void mark_down(struct daemons *daemons, const json_t *event)
{
    g_autofree char *name = g_strdup_printf("s%" JSON_INTEGER_FORMAT, field_integer(event, "id"));
    struct run_daemon *server = g_hash_table_lookup(daemons->by_name, name);
    if (!server)
        return;
    server->down = true;
    server->planned = field_is_true(event, "planned");
    if (server->planned && daemons->scenario->autoscale.most)
        placement_reuse_seat(daemons->placement, (uint32_t)field_integer(event, "id"), daemons->seats_taken);
    g_autofree char *label = daemon_label(server);
    if (!server->planned)
        diagnostics_say(daemons->agents->diagnostics, "%s is down", label);
}

static void mark_stopping(struct daemons *daemons)
{
    daemons->stopping = true;
    daemons->last_progress = agents_time(daemons->agents);
}

static void take_main_event(struct daemons *daemons, const struct run_daemon *main_server,
                            const json_t *event)
{
    const char *kind = field_string(event, "event", "");
    const char *port = strrchr(field_string(event, "address", ""), ':');
    if (!strcmp(kind, "listening") && port && !daemons->main_address)
        daemons->main_address = g_strconcat(main_server->link->advertise, port, NULL);
    else if (!strcmp(kind, "started"))
        daemons->started = true;
    else if (!strcmp(kind, "stopping"))
        mark_stopping(daemons);
    else if (!strcmp(kind, "server-down"))
        mark_down(daemons, event);
    else if (!strcmp(kind, "add-server") && !daemons->agents->finishing)
        start_server(daemons, (unsigned)field_integer(event, "id"));
}

/* A driver or a target has failed, and its daemon lives on to hand in its part. */
static void take_failure(struct daemons *daemons, const struct run_daemon *daemon, const json_t *event)
{
    g_autofree char *label = daemon_label(daemon);
    diagnostics_problem(daemons->agents->diagnostics, "%s: %s", label, field_string(event, "text", ""));
    daemons->failure = STATUS_FAILED;
}

static void take_event(struct daemons *daemons, struct run_daemon *daemon, const json_t *event)
{
    if (daemon->role == ROLE_MAIN)
        take_main_event(daemons, daemon, event);
    else if (!strcmp(field_string(event, "event", ""), "connected"))
        daemon->connected = true;
    else if (!strcmp(field_string(event, "event", ""), "failed"))
        take_failure(daemons, daemon, event);
    if (daemons->observer && daemons->observer->event)
        daemons->observer->event(daemons->observer, daemon->name, event);
}

static void blame(const struct daemons *daemons, const struct run_daemon *daemon, const char *when)
{
    g_autofree char *label = daemon_label(daemon);
    g_autofree char *status = wait_status_text(daemon->wait_status);
    diagnostics_problem(daemons->agents->diagnostics, "%s %s%s", label, status, when);
}

static void take_exit(struct daemons *daemons, struct run_daemon *daemon, int wait_status)
{
    daemon->exited = true;
    daemon->wait_status = wait_status;
    daemons->last_progress = agents_time(daemons->agents);
    daemons->ending |= daemon->role == ROLE_MAIN || daemon->role == ROLE_BOTS;
    if (daemons->started || daemons->agents->finishing || daemons->failure)
        return;
    /* The others exit 0 when the main server calls the start off. */
    if (!wait_status && daemon->connected)
        return;
    const bool bad_input = WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == STATUS_BAD_INPUT;
    daemons->failure = bad_input ? STATUS_BAD_INPUT : STATUS_FAILED;
    blame(daemons, daemon, " before the world started");
}

static void on_daemon(void *owner, const struct link *link, const json_t *message)
{
    struct daemons *daemons = owner;
    struct run_daemon *daemon = g_hash_table_lookup(daemons->by_name, field_string(message, "daemon", ""));
    /* When we call a start off, the daemons only complain of each other's leaving. */
    const bool called_off = daemons->agents->finishing && !daemons->started && !daemons->failure;
    if (!daemon || daemon->link != link || called_off)
        return;
    const char *type = field_string(message, "type", "");
    if (!strcmp(type, "event")) {
        take_event(daemons, daemon, json_object_get(message, "event"));
    } else if (!strcmp(type, "exit")) {
        take_exit(daemons, daemon, (int)field_integer(message, "status"));
    } else {
        g_autofree char *label = daemon_label(daemon);
        /* The label says more than the daemon's own "dve-server: ". */
        const char *text = field_string(message, "text", ""), *colon = strstr(text, ": ");
        if (g_str_has_prefix(text, CRASH_PREFIX))
            diagnostics_problem(daemons->agents->diagnostics, "%s%s", label, colon);
        else
            diagnostics_say(daemons->agents->diagnostics, "%s: %s", label,
                            colon && g_str_has_prefix(text, "dve-") ? colon + 2 : text);
    }
}

static void free_daemon(void *item)
{
    struct run_daemon *daemon = item;
    g_free(daemon->name);
    g_free(daemon);
}

void daemons_open(struct daemons *daemons)
{
    daemons->all = g_ptr_array_new_with_free_func(free_daemon);
    daemons->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    daemons->agents->on_daemon = on_daemon;
    daemons->agents->owner = daemons;
}

void daemons_close(struct daemons *daemons)
{
    g_hash_table_unref(daemons->by_name);
    g_ptr_array_unref(daemons->all);
    g_free(daemons->main_address);
}

void daemons_tell(const struct daemons *daemons, const char *line)
{
    struct writer *writer = link_writer(&daemons->agents->links[daemons->placement->main_host]);
    if (writer)
        writer_message(writer, "{ss ss ss}", "type", "tell", "daemon", MAIN_NAME, "line", line);
}

static bool is_awaited(const struct run_daemon *daemon)
{
    return !daemon->exited && !daemon->down && link_writer(daemon->link);
}

bool daemons_are_working(const struct daemons *daemons)
{
    if (daemons->agents->links[daemons->placement->main_host].lost)
        return false;
    for (guint i = 0; i < daemons->all->len; i++)
        if (is_awaited(daemons->all->pdata[i]))
            return true;
    return false;
}

/* Until the main server has told the others to stop, they are only waiting for it. */
void daemons_blame_hung(const struct daemons *daemons)
{
    for (guint i = 0; i < daemons->all->len; i++) {
        const struct run_daemon *daemon = daemons->all->pdata[i];
        g_autofree char *label = daemon_label(daemon);
        if (is_awaited(daemon) && (daemon->role == ROLE_MAIN || (daemons->stopping && daemon->connected)))
            diagnostics_problem(daemons->agents->diagnostics,
                                "%s hung: it did not exit when the run was over", label);
    }
}

bool daemons_are_cut_off(const struct daemons *daemons)
{
    bool has_distant = false;
    for (guint i = 0; i < daemons->all->len; i++) {
        const struct run_daemon *daemon = daemons->all->pdata[i];
        if (daemon->link == &daemons->agents->links[daemons->placement->main_host])
            continue;
        if (daemon->connected)
            return false;
        has_distant = true;
    }
    return has_distant;
}

char *daemons_missing(const struct daemons *daemons)
{
    GString *list = g_string_new("");
    unsigned count = 0;
    for (guint i = 0; i < daemons->all->len; i++) {
        const struct run_daemon *daemon = daemons->all->pdata[i];
        const bool present = daemon->role == ROLE_MAIN ? daemons->main_address != NULL : daemon->connected;
        if (present || ++count > MISSING_SHOWN)
            continue;
        g_autofree char *label = daemon_label(daemon);
        g_string_append_printf(list, "%s%s", count > 1 ? ", " : "", label);
    }
    if (count > MISSING_SHOWN)
        g_string_append_printf(list, " and %u more", count - MISSING_SHOWN);
    return g_string_free(list, FALSE);
}

/* One death makes the others exit 1, so those are blamed only when nothing else explains them. */
void daemons_judge_exits(const struct daemons *daemons)
{
    for (guint i = 0; i < daemons->all->len; i++) {
        const struct run_daemon *daemon = daemons->all->pdata[i];
        if (!daemon->planned && WIFSIGNALED(daemon->wait_status))
            blame(daemons, daemon, "");
    }
    const bool explained = daemons->agents->diagnostics->problems->len > 0;
    for (guint i = 0; !explained && i < daemons->all->len; i++) {
        const struct run_daemon *daemon = daemons->all->pdata[i];
        if (!daemon->planned && daemon->wait_status)
            blame(daemons, daemon, "");
    }
}
