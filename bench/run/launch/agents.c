#include "bench/run/launch/agents.h"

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
        diagnostics_problem(link->agents->diagnostics, "lost host %s: %s", link->host->name, cause);
    else if (!link->agents->finishing)
        diagnostics_problem(link->agents->diagnostics, "cannot start dve on host %s: %s%s", link->host->name,
                            cause, link->complaints->str);
}

static void check_versions(struct link *link, json_t *versions)
{
    struct agents *agents = link->agents;
    link->version = g_strdup(field_string(versions, "dve-main", ""));
    const char *expected = link->version;
    for (unsigned i = agents->count; i-- > 0;)
        if (agents->links[i].version && &agents->links[i] != link)
            expected = agents->links[i].version;
    const char *program;
    json_t *value;
    json_object_foreach (versions, program, value) {
        const char *version = field_string(versions, program, "");
        const bool is_daemon = strcmp(program, "dve") != 0;
        const char *needed =
            is_daemon && g_str_has_prefix(expected, DVE_VERSION " ") ? expected : DVE_VERSION;
        if (!*version)
            diagnostics_problem(agents->diagnostics, "host %s has no working %s beside its dve",
                                link->host->name, program);
        else if (strcmp(version, needed))
            diagnostics_problem(agents->diagnostics, "host %s has %s %s, but this run needs %s",
                                link->host->name, program, version, needed);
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
    if (!link->agents->folder || strstr(piece, "/" PART_SCENARIO " "))
        return;
    struct error error;
    if (!mirror_receive(link->agents->folder, RUN_PARTS, piece, &error))
        lose(link, error.message);
}

static void take_message(struct link *link, const json_t *message)
{
    struct agents *agents = link->agents;
    const char *type = field_string(message, "type", "");
    if (link->state == LINK_CONNECTING) {
        if (!strcmp(type, "hello"))
            take_hello(link, message);
    } else if (!strcmp(type, "ready") && link->state == LINK_GREETED) {
        link->state = LINK_READY;
        link->listen = g_strdup(field_string(message, "listen", ""));
        link->advertise = g_strdup(field_string(message, "advertise", ""));
    } else if (!strcmp(type, "failed")) {
        diagnostics_problem(agents->diagnostics, "host %s: %s", link->host->name,
                            field_string(message, "text", ""));
    } else if (!strcmp(type, "done")) {
        link->state = LINK_DONE;
    } else if (json_object_get(message, "daemon") && agents->on_daemon) {
        agents->on_daemon(agents->owner, link, message);
    }
}

static void on_complaint(void *owner, const char *line)
{
    struct link *link = owner;
    if (link->state != LINK_CONNECTING) {
        diagnostics_say(link->agents->diagnostics, "host %s: %s", link->host->name, line);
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
    const struct launcher *launcher = link->agents->launcher;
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
    struct agents *agents = link->agents;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    agents->launcher->add_command(command, agents->options, link->host);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    struct error error;
    link->state = LINK_CONNECTING;
    link->child = child_start(&agents->children, argv, &HANDLERS, link, &error);
    if (!link->child)
        lose(link, error.message);
}

static void connect_more(struct agents *agents)
{
    unsigned connecting = 0;
    for (unsigned i = 0; i < agents->count && connecting < CONNECTING_AT_ONCE; i++) {
        if (agents->links[i].state == LINK_UNTRIED)
            connect_link(&agents->links[i]);
        connecting += agents->links[i].state == LINK_CONNECTING;
    }
}

static void watch_link(struct link *link, bool say_alive)
{
    const struct agents *agents = link->agents;
    const nanos patience = agents->patience * (link->state == LINK_CONNECTING ? 2 : 1);
    if (++link->silent_ticks * TICK_MS * MILLISECOND > patience) {
        g_autofree char *cause = g_strdup_printf("no answer for %g s", nanos_to_seconds(patience));
        lose(link, cause);
    }
    /* A local agent can rely on the end of its input, and so outlasts a Ctrl-Z. */
    const json_int_t agent_patience =
        agents->launcher->remote ? agents->patience / MILLISECOND / AGENT_TICK_MS : 0;
    if (say_alive && link_writer(link))
        writer_message(link_writer(link), "{ss sI}", "type", "alive", "patience", agent_patience);
}

static void on_tick(uv_timer_t *ticker)
{
    struct agents *agents = ticker->data;
    const bool say_alive = agents->ticks++ % (AGENT_TICK_MS / TICK_MS) == 0;
    for (unsigned i = 0; i < agents->count; i++)
        if (agents->links[i].child)
            watch_link(&agents->links[i], say_alive);
}

void agents_open(struct agents *agents, GPtrArray *hosts)
{
    uv_loop_init(&agents->loop);
    children_open(&agents->children, &agents->loop);
    uv_timer_init(&agents->loop, &agents->ticker);
    agents->ticker.data = agents;
    uv_timer_start(&agents->ticker, on_tick, 0, TICK_MS);
    agents->count = hosts->len;
    agents->links = g_new(struct link, hosts->len);
    for (unsigned i = 0; i < agents->count; i++)
        agents->links[i] =
            (struct link){.agents = agents, .host = hosts->pdata[i], .complaints = g_string_new("")};
}

void agents_step(struct agents *agents)
{
    uv_run(&agents->loop, UV_RUN_ONCE);
}

nanos agents_time(const struct agents *agents)
{
    return agents->ticks * (TICK_MS * MILLISECOND);
}

bool agents_await(struct agents *agents, enum link_state state)
{
    for (unsigned reached = 0; !agents->diagnostics->problems->len && !interrupts_count();
         agents_step(agents)) {
        connect_more(agents);
        while (reached < agents->count && agents->links[reached].state >= state)
            reached++;
        if (reached == agents->count)
            return true;
    }
    return false;
}

static void send_finish(struct agents *agents, bool hurry)
{
    for (unsigned i = 0; i < agents->count; i++) {
        struct link *link = &agents->links[i];
        g_clear_pointer(&link->inputs, mirror_free);
        if (link->state == LINK_CONNECTING)
            lose(link, "not needed");
        else if (link_writer(link))
            writer_message(link_writer(link), "{ss sb}", "type", "finish", "hurry", hurry);
    }
}

void agents_finish(struct agents *agents, bool hurry)
{
    agents->finishing = true;
    send_finish(agents, hurry);
    while (agents->children.alive->len && interrupts_count() < INTERRUPTS_TO_HURRY)
        agents_step(agents);
    send_finish(agents, true);
    for (const unsigned last_tick = agents->ticks + HURRY_TICKS; agents->children.alive->len;
         agents_step(agents))
        for (unsigned i = 0; agents->ticks > last_tick && i < agents->count; i++)
            if (agents->links[i].child)
                lose(&agents->links[i], "it had not finished when told to hurry");
}

void agents_close(struct agents *agents)
{
    uv_close((uv_handle_t *)&agents->ticker, NULL);
    children_close(&agents->children);
    uv_run(&agents->loop, UV_RUN_DEFAULT);
    uv_loop_close(&agents->loop);
    for (struct link *link = agents->links; link < agents->links + agents->count; link++) {
        g_string_free(link->complaints, TRUE);
        g_free(link->version);
        g_free(link->reached_at);
        g_free(link->reached_from);
        json_decref(link->address_request);
        g_free(link->listen);
        g_free(link->advertise);
    }
    g_free(agents->links);
}
