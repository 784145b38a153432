#include "bench/run/launch/crew.h"

#include <sys/wait.h>

#include "bench/run/launch/prepare.h"

enum {
    MISSING_SHOWN = 12,
};

/* For people: "s2 on node7". */
static char *member_label(const struct member *member)
{
    const struct link *link = member->link;
    return link->fleet->launcher->remote ? g_strdup_printf("%s on %s", member->name, link->host->name)
                                         : g_strdup(member->name);
}

static void add_option(json_t *arguments, const char *option, const char *value)
{
    json_array_append_new(arguments, json_string(option));
    json_array_append_new(arguments, json_string(value));
}

/* Takes over `arguments`. `cores` is NULL for those that the host's servers leave. */
static void start_member(struct crew *crew, enum role role, const char *name, unsigned host,
                         const char *cores, json_t *arguments)
{
    static const char *const PROGRAMS[] = {[ROLE_MAIN] = "dve-main",
                                           [ROLE_SERVER] = "dve-server",
                                           [ROLE_BOTS] = "dve-bots",
                                           [ROLE_CLIENT] = "dve-dis"};
    struct member *member = g_new(struct member, 1);
    *member = (struct member){.name = g_strdup(name), .role = role, .link = &crew->fleet->links[host]};
    g_ptr_array_add(crew->members, member);
    g_hash_table_insert(crew->by_name, member->name, member);

    g_autofree char *part = g_build_filename(RUN_PARTS, name, NULL);
    add_option(arguments, "--dir", part);
    if (role != ROLE_MAIN)
        add_option(arguments, "--main", crew->main_address);
    if (!cores)
        cores = crew->placement->shares[host].other_cores;
    if (cores)
        add_option(arguments, "--cpus", cores);
    json_array_append_new(arguments, json_string("--supervised"));
    if (link_writer(member->link))
        writer_message(link_writer(member->link), "{ss ss ss sO}", "type", "start", "daemon", name, "program",
                       PROGRAMS[role], "arguments", arguments);
    json_decref(arguments);
}

void crew_start_main(struct crew *crew, unsigned port)
{
    const unsigned host = crew->placement->main_host;
    const char *address = crew->fleet->links[host].listen;
    g_autofree char *listen = port ? g_strdup_printf("%s:%u", address, port) : g_strdup(address);
    g_autofree char *bots = g_strdup_printf("%u", crew->placement->bots);
    start_member(
        crew, ROLE_MAIN, MAIN_NAME, host, NULL,
        json_pack("[ss ss ss]", "--scenario", PREPARED_SCENARIO, "--listen", listen, "--bots", bots));
}

static void start_server(struct crew *crew, unsigned id)
{
    if (crew->seats_taken == crew->placement->servers->len)
        placement_add_server(crew->placement);
    const struct server_seat seat =
        g_array_index(crew->placement->servers, struct server_seat, crew->seats_taken++);
    const struct link *link = &crew->fleet->links[seat.host];
    g_autofree char *name = g_strdup_printf("s%u", id);
    if (crew->scenario->pin && !seat.cores)
        remarks_note(crew->fleet->remarks, "%s was added during the run, and has no core of its own", name);
    start_member(
        crew, ROLE_SERVER, name, seat.host, seat.cores,
        json_pack("[ss ss ss]", "--id", name + 1, "--listen", link->listen, "--advertise", link->advertise));
}

/* Told its addresses, it fails on a bad one now, and not once the world runs. */
static void start_gateway(struct crew *crew)
{
    json_t *arguments = json_pack("[ss]", "--dis-listen", crew->scenario->dis_listen);
    if (crew->scenario->dis_send)
        add_option(arguments, "--dis-send", crew->scenario->dis_send);
    if (crew->scenario->dis_interface)
        add_option(arguments, "--dis-interface", crew->scenario->dis_interface);
    start_member(crew, ROLE_CLIENT, "dis", crew->placement->main_host, NULL, arguments);
}

void crew_start_others(struct crew *crew)
{
    for (unsigned id = 0; id < crew->scenario->servers; id++)
        start_server(crew, id);
    for (unsigned host = 0, index = 0; host < crew->fleet->count; host++) {
        for (uint32_t i = 0; i < crew->placement->shares[host].bots; i++) {
            g_autofree char *name = g_strdup_printf("bots%u", index++);
            start_member(crew, ROLE_BOTS, name, host, NULL,
                         prepared_bots_arguments(crew->fleet, crew->scenario));
        }
    }
    if (crew->scenario->dis_listen)
        start_gateway(crew);
}

static void mark_down(struct crew *crew, const json_t *event)
{
    g_autofree char *name = g_strdup_printf("s%" JSON_INTEGER_FORMAT, field_integer(event, "id"));
    struct member *server = g_hash_table_lookup(crew->by_name, name);
    if (!server)
        return;
    server->down = true;
    server->planned = json_is_true(json_object_get(event, "planned"));
    g_autofree char *label = member_label(server);
    if (!server->planned)
        remarks_say(crew->fleet->remarks, "%s is down", label);
}

static void mark_stopping(struct crew *crew)
{
    crew->stopping = true;
    crew->last_progress = fleet_time(crew->fleet);
}

static void take_main_event(struct crew *crew, const struct member *main_server, const json_t *event)
{
    const char *kind = field_string(event, "event", "");
    const char *port = strrchr(field_string(event, "address", ""), ':');
    if (!strcmp(kind, "listening") && port && !crew->main_address)
        crew->main_address = g_strconcat(main_server->link->advertise, port, NULL);
    else if (!strcmp(kind, "started"))
        crew->started = true;
    else if (!strcmp(kind, "stopping"))
        mark_stopping(crew);
    else if (!strcmp(kind, "server-down"))
        mark_down(crew, event);
    else if (!strcmp(kind, "add-server") && !crew->fleet->finishing)
        start_server(crew, (unsigned)field_integer(event, "id"));
}

static void take_event(struct crew *crew, struct member *member, const json_t *event)
{
    if (member->role == ROLE_MAIN)
        take_main_event(crew, member, event);
    else if (!strcmp(field_string(event, "event", ""), "connected"))
        member->connected = true;
    if (crew->observer && crew->observer->event)
        crew->observer->event(crew->observer, member->name, event);
}

static void blame(const struct crew *crew, const struct member *member, const char *when)
{
    g_autofree char *label = member_label(member);
    g_autofree char *status = wait_status_text(member->wait_status);
    remarks_problem(crew->fleet->remarks, "%s %s%s", label, status, when);
}

static void take_exit(struct crew *crew, struct member *member, int wait_status)
{
    member->exited = true;
    member->wait_status = wait_status;
    crew->last_progress = fleet_time(crew->fleet);
    crew->headless |= member->role == ROLE_MAIN || member->role == ROLE_BOTS;
    if (crew->started || crew->fleet->finishing || crew->failure)
        return;
    /* The others exit 0 when the main server calls the start off. */
    if (!wait_status && member->connected)
        return;
    const bool bad_input = WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == STATUS_BAD_INPUT;
    crew->failure = bad_input ? STATUS_BAD_INPUT : STATUS_FAILED;
    blame(crew, member, " before the world started");
}

static void on_daemon(void *owner, const struct link *link, const json_t *message)
{
    struct crew *crew = owner;
    struct member *member = g_hash_table_lookup(crew->by_name, field_string(message, "daemon", ""));
    /* When we call a start off, the daemons only complain of each other's leaving. */
    const bool called_off = crew->fleet->finishing && !crew->started && !crew->failure;
    if (!member || member->link != link || called_off)
        return;
    const char *type = field_string(message, "type", "");
    if (!strcmp(type, "event")) {
        take_event(crew, member, json_object_get(message, "event"));
    } else if (!strcmp(type, "exit")) {
        take_exit(crew, member, (int)field_integer(message, "status"));
    } else {
        g_autofree char *label = member_label(member);
        /* The label says more than the daemon's own "dve-server: ". */
        const char *text = field_string(message, "text", ""), *colon = strstr(text, ": ");
        remarks_say(crew->fleet->remarks, "%s: %s", label,
                    colon && g_str_has_prefix(text, "dve-") ? colon + 2 : text);
    }
}

static void free_member(void *item)
{
    struct member *member = item;
    g_free(member->name);
    g_free(member);
}

void crew_open(struct crew *crew)
{
    crew->members = g_ptr_array_new_with_free_func(free_member);
    crew->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    crew->fleet->on_daemon = on_daemon;
    crew->fleet->owner = crew;
}

void crew_close(struct crew *crew)
{
    g_hash_table_unref(crew->by_name);
    g_ptr_array_unref(crew->members);
    g_free(crew->main_address);
}

void crew_tell(const struct crew *crew, const char *line)
{
    struct writer *writer = link_writer(&crew->fleet->links[crew->placement->main_host]);
    if (writer)
        writer_message(writer, "{ss ss ss}", "type", "tell", "daemon", MAIN_NAME, "line", line);
}

static bool is_awaited(const struct member *member)
{
    return !member->exited && !member->down && link_writer(member->link);
}

bool crew_is_working(const struct crew *crew)
{
    if (crew->fleet->links[crew->placement->main_host].lost)
        return false;
    for (guint i = 0; i < crew->members->len; i++)
        if (is_awaited(crew->members->pdata[i]))
            return true;
    return false;
}

/* Until the main server has told the others to stop, they are only waiting for it. */
void crew_blame_hung(const struct crew *crew)
{
    for (guint i = 0; i < crew->members->len; i++) {
        const struct member *member = crew->members->pdata[i];
        g_autofree char *label = member_label(member);
        if (is_awaited(member) && (member->role == ROLE_MAIN || (crew->stopping && member->connected)))
            remarks_problem(crew->fleet->remarks, "%s hung: it did not exit when the run was over", label);
    }
}

bool crew_is_cut_off(const struct crew *crew)
{
    bool has_distant = false;
    for (guint i = 0; i < crew->members->len; i++) {
        const struct member *member = crew->members->pdata[i];
        if (member->link == &crew->fleet->links[crew->placement->main_host])
            continue;
        if (member->connected)
            return false;
        has_distant = true;
    }
    return has_distant;
}

char *crew_missing(const struct crew *crew)
{
    GString *list = g_string_new("");
    unsigned count = 0;
    for (guint i = 0; i < crew->members->len; i++) {
        const struct member *member = crew->members->pdata[i];
        const bool present = member->role == ROLE_MAIN ? crew->main_address != NULL : member->connected;
        if (present || ++count > MISSING_SHOWN)
            continue;
        g_autofree char *label = member_label(member);
        g_string_append_printf(list, "%s%s", count > 1 ? ", " : "", label);
    }
    if (count > MISSING_SHOWN)
        g_string_append_printf(list, " and %u more", count - MISSING_SHOWN);
    return g_string_free(list, FALSE);
}

/* One death makes the others exit 1, so those are blamed only when nothing else explains them. */
void crew_judge_exits(const struct crew *crew)
{
    for (guint i = 0; i < crew->members->len; i++) {
        const struct member *member = crew->members->pdata[i];
        if (!member->planned && WIFSIGNALED(member->wait_status))
            blame(crew, member, "");
    }
    const bool explained = crew->fleet->remarks->problems->len > 0;
    for (guint i = 0; !explained && i < crew->members->len; i++) {
        const struct member *member = crew->members->pdata[i];
        if (!member->planned && member->wait_status)
            blame(crew, member, "");
    }
}
