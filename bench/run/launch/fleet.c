#include "bench/run/launch/fleet.h"

#include "bench/run/launch/agent.h"
#include "bench/run/launch/mirror.h"
#include "bench/support/interrupts/interrupts.h"

enum {
    TICK_MS = 100,
    CONNECTING_AT_ONCE = 8, /* a jump host's sshd starts to refuse at 10 */
    HURRY_TICKS = 3000 / TICK_MS,
    COMPLAINT_BYTES = 600,
};

struct writer *link_writer(const struct link *link)
{
    return link->child && !link->lost ? child_input(link->child) : NULL;
}

/* The agent notices by itself, and ends its daemons. */
static void lose(struct link *link, const char *cause)
{
    if (link->child)
        child_kill(link->child);
    if (link->lost || link->state == LINK_DONE)
        return;
    link->lost = true;
    if (link->state != LINK_CONNECTING)
        remarks_problem(link->fleet->remarks, "lost host %s: %s", link->host->name, cause);
    else if (!link->fleet->finishing)
        remarks_problem(link->fleet->remarks, "cannot start dve on host %s: %s%s", link->host->name, cause,
                        link->complaints->str);
}

static void check_versions(struct link *link, json_t *versions)
{
    struct fleet *fleet = link->fleet;
    link->version = g_strdup(field_string(versions, "dve-main", ""));
    const char *expected = link->version;
    for (unsigned i = fleet->count; i-- > 0;)
        if (fleet->links[i].version && &fleet->links[i] != link)
            expected = fleet->links[i].version;
    const char *program;
    json_t *value;
    json_object_foreach (versions, program, value) {
        const char *version = field_string(versions, program, "");
        const bool is_daemon = strcmp(program, "dve") != 0;
        const char *needed =
            is_daemon && g_str_has_prefix(expected, DVE_VERSION " ") ? expected : DVE_VERSION;
        if (!*version)
            remarks_problem(fleet->remarks, "host %s has no working %s beside its dve", link->host->name,
                            program);
        else if (strcmp(version, needed))
            remarks_problem(fleet->remarks, "host %s has %s %s, but this run needs %s", link->host->name,
                            program, version, needed);
    }
}

static void take_hello(struct link *link, const json_t *hello)
{
    link->state = LINK_GREETED;
    check_versions(link, json_object_get(hello, "versions"));
    const json_t *cores = json_object_get(hello, "cores");
    for (size_t i = 0; json_is_string(json_array_get(cores, i)); i++)
        g_ptr_array_add(link->host->cores, g_strdup(json_string_value(json_array_get(cores, i))));
    link->host->usable_cores = (uint32_t)field_integer(hello, "usable_cores");
    link->host->descriptor_limit = (uint64_t)field_integer(hello, "descriptors");
    /* CLIENT_ADDRESS CLIENT_PORT SERVER_ADDRESS SERVER_PORT */
    g_auto(GStrv) ends = g_strsplit(field_string(hello, "connection", ""), " ", -1);
    if (g_strv_length(ends) == 4 && g_hostname_is_ip_address(ends[2])) {
        link->reached_from = g_strdup(ends[0]);
        link->reached_at = g_strdup(ends[2]);
    }
}

static void take_piece(struct link *link, const char *piece)
{
    /* That copy names the inputs as they lie on the other host; the launcher has written the user's. */
    if (!link->fleet->folder || strstr(piece, "/" PART_SCENARIO " "))
        return;
    struct error error;
    if (!mirror_receive(link->fleet->folder, RUN_PARTS, piece, &error))
        lose(link, error.message);
}

static void take_message(struct link *link, const json_t *message)
{
    struct fleet *fleet = link->fleet;
    const char *type = field_string(message, "type", "");
    if (link->state == LINK_CONNECTING) {
        if (!strcmp(type, "hello"))
            take_hello(link, message);
    } else if (!strcmp(type, "ready") && link->state == LINK_GREETED) {
        link->state = LINK_READY;
        link->listen = g_strdup(field_string(message, "listen", ""));
        link->advertise = g_strdup(field_string(message, "advertise", ""));
    } else if (!strcmp(type, "failed")) {
        remarks_problem(fleet->remarks, "host %s: %s", link->host->name, field_string(message, "text", ""));
    } else if (!strcmp(type, "done")) {
        link->state = LINK_DONE;
    } else if (json_object_get(message, "daemon") && fleet->on_daemon) {
        fleet->on_daemon(fleet->owner, link, message);
    }
}

static void on_complaint(void *owner, const char *line)
{
    struct link *link = owner;
    if (link->state != LINK_CONNECTING) {
        remarks_say(link->fleet->remarks, "host %s: %s", link->host->name, line);
        return;
    }
    g_string_append_printf(link->complaints, "\n  %s", line);
    if (link->complaints->len > COMPLAINT_BYTES)
        g_string_erase(link->complaints, 0, (gssize)(link->complaints->len - COMPLAINT_BYTES));
}

/* What comes before the hello is from a login script. */
static void on_output(void *owner, const char *line)
{
    struct link *link = owner;
    if (link->lost)
        return;
    json_auto_t *message = json_loads(line, 0, NULL);
    if (link->state == LINK_CONNECTING && !json_is_object(message)) {
        if (*line)
            on_complaint(link, line);
        return;
    }
    link->silent_ticks = 0;
    if (g_str_has_prefix(line, MIRROR_MARK))
        take_piece(link, line);
    else
        take_message(link, message);
}

static void on_exited(void *owner, int wait_status)
{
    struct link *link = owner;
    const struct launcher *launcher = link->fleet->launcher;
    link->child = NULL;
    g_autofree char *status = wait_status_text(wait_status);
    const bool not_found = WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == 127;
    g_autofree char *cause = g_strdup_printf("%s %s%s", launcher->carrier, status,
                                             not_found ? "; install dve there, or give --remote-bin" : "");
    lose(link, cause);
}

static void send_inputs(void *owner)
{
    struct link *link = owner;
    struct writer *writer = link_writer(link);
    if (!link->inputs || !writer)
        return;
    bool caught_up = false;
    struct error error;
    if (!mirror_send(link->inputs, writer, &caught_up, &error))
        lose(link, error.message);
    if (!caught_up)
        return;
    g_clear_pointer(&link->inputs, mirror_free);
    writer_message(writer, "O", link->address_request);
}

void link_prepare(struct link *link, struct mirror *inputs, const char *address, bool exact)
{
    link->inputs = inputs;
    link->address_request = json_pack("{ss ss sb}", "type", "address", "wanted", address, "exact", exact);
    send_inputs(link);
}

static void connect_link(struct link *link)
{
    static const struct child_handlers HANDLERS = {
        .output = on_output, .complaint = on_complaint, .drained = send_inputs, .exited = on_exited};
    struct fleet *fleet = link->fleet;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    fleet->launcher->add_command(command, fleet->options, link->host);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    struct error error;
    link->state = LINK_CONNECTING;
    link->child = child_start(&fleet->children, argv, &HANDLERS, link, &error);
    if (!link->child)
        lose(link, error.message);
}

static void connect_more(struct fleet *fleet)
{
    unsigned connecting = 0;
    for (unsigned i = 0; i < fleet->count && connecting < CONNECTING_AT_ONCE; i++) {
        if (fleet->links[i].state == LINK_UNTRIED)
            connect_link(&fleet->links[i]);
        connecting += fleet->links[i].state == LINK_CONNECTING;
    }
}

static void watch_link(struct link *link, bool say_alive)
{
    const struct fleet *fleet = link->fleet;
    const nanos patience = fleet->patience * (link->state == LINK_CONNECTING ? 2 : 1);
    if (++link->silent_ticks * TICK_MS * MILLISECOND > patience) {
        g_autofree char *cause = g_strdup_printf("no answer for %g s", nanos_to_seconds(patience));
        lose(link, cause);
    }
    /* A local agent can rely on the end of its input, and so outlasts a Ctrl-Z. */
    const json_int_t agent_patience =
        fleet->launcher->remote ? fleet->patience / MILLISECOND / AGENT_TICK_MS : 0;
    if (say_alive && link_writer(link))
        writer_message(link_writer(link), "{ss sI}", "type", "alive", "patience", agent_patience);
}

static void on_tick(uv_timer_t *ticker)
{
    struct fleet *fleet = ticker->data;
    const bool say_alive = fleet->ticks++ % (AGENT_TICK_MS / TICK_MS) == 0;
    for (unsigned i = 0; i < fleet->count; i++)
        if (fleet->links[i].child)
            watch_link(&fleet->links[i], say_alive);
}

void fleet_open(struct fleet *fleet, GPtrArray *hosts)
{
    uv_loop_init(&fleet->loop);
    children_open(&fleet->children, &fleet->loop);
    uv_timer_init(&fleet->loop, &fleet->ticker);
    fleet->ticker.data = fleet;
    uv_timer_start(&fleet->ticker, on_tick, 0, TICK_MS);
    fleet->count = hosts->len;
    fleet->links = g_new(struct link, hosts->len);
    for (unsigned i = 0; i < fleet->count; i++)
        fleet->links[i] =
            (struct link){.fleet = fleet, .host = hosts->pdata[i], .complaints = g_string_new("")};
}

void fleet_step(struct fleet *fleet)
{
    uv_run(&fleet->loop, UV_RUN_ONCE);
}

nanos fleet_time(const struct fleet *fleet)
{
    return fleet->ticks * (TICK_MS * MILLISECOND);
}

bool fleet_await(struct fleet *fleet, enum link_state state)
{
    for (unsigned reached = 0; !fleet->remarks->problems->len && !interrupts_count(); fleet_step(fleet)) {
        connect_more(fleet);
        while (reached < fleet->count && fleet->links[reached].state >= state)
            reached++;
        if (reached == fleet->count)
            return true;
    }
    return false;
}

static void send_finish(struct fleet *fleet, bool hurry)
{
    for (unsigned i = 0; i < fleet->count; i++) {
        struct link *link = &fleet->links[i];
        g_clear_pointer(&link->inputs, mirror_free);
        if (link->state == LINK_CONNECTING)
            lose(link, "not needed");
        else if (link_writer(link))
            writer_message(link_writer(link), "{ss sb}", "type", "finish", "hurry", hurry);
    }
}

void fleet_finish(struct fleet *fleet, bool hurry)
{
    fleet->finishing = true;
    send_finish(fleet, hurry);
    while (fleet->children.alive->len && interrupts_count() < INTERRUPTS_TO_HURRY)
        fleet_step(fleet);
    send_finish(fleet, true);
    for (const unsigned last_tick = fleet->ticks + HURRY_TICKS; fleet->children.alive->len; fleet_step(fleet))
        for (unsigned i = 0; fleet->ticks > last_tick && i < fleet->count; i++)
            if (fleet->links[i].child)
                lose(&fleet->links[i], "it had not finished when told to hurry");
}

void fleet_close(struct fleet *fleet)
{
    uv_close((uv_handle_t *)&fleet->ticker, NULL);
    children_close(&fleet->children);
    uv_run(&fleet->loop, UV_RUN_DEFAULT);
    uv_loop_close(&fleet->loop);
    for (struct link *link = fleet->links; link < fleet->links + fleet->count; link++) {
        g_string_free(link->complaints, TRUE);
        g_free(link->version);
        g_free(link->reached_at);
        g_free(link->reached_from);
        json_decref(link->address_request);
        g_free(link->listen);
        g_free(link->advertise);
    }
    g_free(fleet->links);
}
