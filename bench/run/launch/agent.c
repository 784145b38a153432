#include "bench/run/launch/agent.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bench/run/launch/child.h"
#include "bench/run/launch/machine.h"
#include "bench/run/launch/mirror.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "common/base/descriptors.h"
#include "common/base/memory.h"
#include "common/part/cores.h"
#include "common/text/json.h"

enum {
    FIRST_PATIENCE = 60 * 1000 / AGENT_TICK_MS,
    FLUSH_TICKS = 6, /* from dismissing the daemons to killing them */
    HURRIED_FLUSH_TICKS = 2,
};

struct agent {
    uv_timer_t ticker;
    struct reader *input;
    struct writer *output;
    struct children children;
    GHashTable *running; /* the daemons, by name */
    char *secret;
    char *folder;          /* NULL until opened */
    struct mirror *mirror; /* NULL if the folder is the run folder itself */
    json_int_t patience, silent_ticks;
    int flush_ticks;
    bool behind; /* more of the parts waits to be sent */
    bool finishing;
    bool abandoned; /* nobody listens any more */
    bool said_done, closed;
};

static void close_agent(struct agent *agent)
{
    agent->closed = true;
    g_hash_table_unref(agent->running);
    children_close(&agent->children);
    reader_close(agent->input);
    writer_close(agent->output);
    uv_close((uv_handle_t *)&agent->ticker, NULL);
}

static void remove_own_files(const struct agent *agent)
{
    if (agent->folder)
        tree_remove(agent->mirror ? agent->folder : AGENT_INPUTS);
}

static void report_failure(struct agent *agent, const char *message)
{
    writer_message(agent->output, "{ss so}", "type", "failed", "text", json_text(message));
}

/* True once nothing is left that can be sent. */
static bool send_parts(struct agent *agent)
{
    if (!agent->mirror || agent->abandoned)
        return true;
    mirror_scan(agent->mirror, RUN_PARTS);
    bool caught_up = true;
    struct error error;
    if (!mirror_send(agent->mirror, agent->output, &caught_up, &error))
        report_failure(agent, error.message);
    agent->behind = !caught_up;
    return caught_up;
}

static void advance_finish(struct agent *agent)
{
    if (agent->closed || !agent->finishing || g_hash_table_size(agent->running))
        return;
    if (!agent->said_done && send_parts(agent)) {
        agent->said_done = true;
        remove_own_files(agent);
        writer_message(agent->output, "{ss}", "type", "done");
    }
    if (agent->said_done && (agent->abandoned || !writer_backlog(agent->output)))
        close_agent(agent);
}

/* What a daemon prints, and how it exits, is reported to the launcher. */
struct supervised {
    char *name;
    struct child *child;
    struct agent *agent;
};

/* What each daemon beside this program answers to --version; "" for one that cannot be run. */
static json_t *daemon_versions(void)
{
    static const char *const PROGRAMS[] = {"dve-main", "dve-server", "dve-bots"};
    json_t *versions = json_object();
    for (size_t i = 0; i < COUNT_OF(PROGRAMS); i++) {
        g_autofree char *path = machine_program(PROGRAMS[i]);
        char *argv[] = {path, "--version", NULL};
        g_autofree char *answer = NULL;
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &answer, NULL, NULL, NULL);
        const char *space = answer ? strchr(g_strstrip(answer), ' ') : NULL;
        json_object_set_new(versions, PROGRAMS[i], json_text(space ? space + 1 : ""));
    }
    return versions;
}

static void on_complaint(void *owner, const char *line)
{
    const struct supervised *daemon = owner;
    writer_message(daemon->agent->output, "{ss ss so}", "type", "complaint", "daemon", daemon->name, "text",
                   json_text(line));
}

static void on_output(void *owner, const char *line)
{
    const struct supervised *daemon = owner;
    json_t *event = json_loads(line, 0, NULL);
    if (event)
        writer_message(daemon->agent->output, "{ss ss so}", "type", "event", "daemon", daemon->name, "event",
                       event);
    else /* a plug-in's printf, say */
        on_complaint(owner, line);
}

static void on_exit_status(void *owner, int wait_status)
{
    const struct supervised *daemon = owner;
    struct agent *agent = daemon->agent;
    writer_message(agent->output, "{ss ss si}", "type", "exit", "daemon", daemon->name, "status",
                   wait_status);
    g_hash_table_remove(agent->running, daemon->name);
    advance_finish(agent);
}

static bool start_daemon(struct agent *agent, const json_t *message, struct error *error)
{
    static const struct child_handlers HANDLERS = {
        .output = on_output, .complaint = on_complaint, .exited = on_exit_status, .sweep = true};
    const char *name = field_string(message, "daemon", "");
    if (g_hash_table_contains(agent->running, name))
        return error_failed(error, "%s is running already", name);
    g_autofree char *program = machine_program(field_string(message, "program", ""));
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(command, program);
    const json_t *arguments = json_object_get(message, "arguments");
    for (size_t i = 0; i < json_array_size(arguments); i++)
        g_strv_builder_add(command, json_string_value(json_array_get(arguments, i)));
    g_auto(GStrv) argv = g_strv_builder_end(command);

    struct supervised *daemon = g_new(struct supervised, 1);
    struct child *child = child_start(&agent->children, argv, &HANDLERS, daemon, error);
    if (!child) {
        g_free(daemon);
        return false;
    }
    *daemon = (struct supervised){g_strdup(name), child, agent};
    g_hash_table_insert(agent->running, daemon->name, daemon);
    writer_line(child_input(child), agent->secret);
    return true;
}

static void tell_daemon(struct agent *agent, const json_t *message)
{
    const struct supervised *daemon =
        g_hash_table_lookup(agent->running, field_string(message, "daemon", ""));
    if (daemon && child_input(daemon->child))
        writer_line(child_input(daemon->child), field_string(message, "line", ""));
}

static void for_each_daemon(struct agent *agent, void (*action)(struct child *child))
{
    for (guint i = 0; i < agent->children.alive->len; i++)
        action(agent->children.alive->pdata[i]);
}

static void finish(struct agent *agent, bool hurry)
{
    if (!agent->finishing)
        for_each_daemon(agent, child_dismiss);
    agent->finishing = true;
    if (hurry)
        agent->flush_ticks = MIN(agent->flush_ticks, HURRIED_FLUSH_TICKS);
    advance_finish(agent);
}

static void abandon(struct agent *agent)
{
    agent->abandoned = true;
    finish(agent, false);
}

static bool open_folder(struct agent *agent, const json_t *message, struct error *error)
{
    agent->secret = g_strdup(field_string(message, "secret", ""));
    g_autoptr(GError) failure = NULL;
    const char *uri = field_string(message, "folder", "");
    g_autofree char *folder =
        *uri ? g_filename_from_uri(uri, NULL, &failure) : g_dir_make_tmp("dve-agent-XXXXXX", &failure);
    if (!folder)
        return error_failed(error, "cannot make a working folder: %s", failure->message);
    if (chdir(folder))
        return error_failed(error, "cannot work in %s: %s", folder, g_strerror(errno));
    agent->folder = g_get_current_dir();
    folder_lock(agent->folder, LOCK_SH); /* until we exit, which may be after the launcher */
    agent->mirror = *uri ? NULL : mirror_new();
    return true;
}

static void answer_address(struct agent *agent, const json_t *message)
{
    g_autofree char *listen = NULL, *advertise = NULL;
    machine_choose_address(field_string(message, "wanted", ""), field_is_true(message, "exact"), &listen,
                           &advertise);
    writer_message(agent->output, "{ss ss ss}", "type", "ready", "listen", listen, "advertise", advertise);
}

static bool obey(struct agent *agent, const char *line, struct error *error)
{
    json_auto_t *message = json_loads(line, 0, NULL);
    const char *type = field_string(message, "type", "");
    if (!strcmp(type, "alive"))
        agent->patience = field_integer(message, "patience");
    else if (!strcmp(type, "finish"))
        finish(agent, field_is_true(message, "hurry"));
    else if (agent->finishing)
        return true;
    else if (!agent->folder)
        return strcmp(type, "open") ? error_failed(error, "its agent got a message out of turn")
                                    : open_folder(agent, message, error);
    else if (g_str_has_prefix(line, MIRROR_MARK))
        return mirror_receive(agent->folder, AGENT_INPUTS, line, error);
    else if (!strcmp(type, "address"))
        answer_address(agent, message);
    else if (!strcmp(type, "start"))
        return start_daemon(agent, message, error);
    else if (!strcmp(type, "tell"))
        tell_daemon(agent, message);
    return true;
}

static void on_input(void *owner, const char *line)
{
    struct agent *agent = owner;
    if (!line) {
        abandon(agent);
        return;
    }
    agent->silent_ticks = 0;
    struct error error;
    if (!obey(agent, line, &error)) {
        report_failure(agent, error.message);
        finish(agent, false);
    }
}

static void on_drained(void *owner)
{
    struct agent *agent = owner;
    if (agent->finishing)
        advance_finish(agent);
    else if (agent->behind)
        send_parts(agent);
}

/* Silence is counted in ticks, not by the clock, so that a pause of our own does not look like theirs. */
static void on_tick(uv_timer_t *ticker)
{
    struct agent *agent = ticker->data;
    if (!agent->said_done)
        writer_message(agent->output, "{ss}", "type", "alive");
    if (agent->finishing && --agent->flush_ticks <= 0)
        for_each_daemon(agent, child_kill);
    if (agent->patience && ++agent->silent_ticks > agent->patience) {
        abandon(agent);
    } else if (interrupts_count() && !agent->finishing) {
        report_failure(agent, "its agent was told to stop by a signal");
        finish(agent, false);
    } else if (!agent->said_done) {
        send_parts(agent);
        advance_finish(agent);
    }
}

static void say_hello(struct agent *agent)
{
    const char *connection = g_getenv("SSH_CONNECTION");
    json_t *versions = daemon_versions();
    json_object_set_new(versions, "dve", json_string(DVE_VERSION));
    /* A login script may have printed half a line. */
    writer_line(agent->output, "");
    writer_message(agent->output, "{ss so so si sI ss}", "type", "hello", "versions", versions, "cores",
                   machine_cores(), "usable_cores", (int)cores_usable(), "descriptors",
                   (json_int_t)descriptors_raise_limit(), "connection",
                   connection && g_str_is_ascii(connection) ? connection : "");
}

static bool is_stream(int descriptor)
{
    const uv_handle_type type = uv_guess_handle(descriptor);
    return type == UV_NAMED_PIPE || type == UV_TCP;
}

int agent_run(void)
{
    if (!is_stream(STDIN_FILENO) || !is_stream(STDOUT_FILENO)) {
        fputs("dve: `dve run` starts the agent on each host; it is not for use by hand\n", stderr);
        return STATUS_BAD_INPUT;
    }
    prctl(PR_SET_NAME, "dve-agent");
    prctl(PR_SET_PDEATHSIG, SIGCONT); /* so that even a stopped agent notices when sshd has gone */
    interrupts_catch();
    uv_loop_t loop;
    uv_loop_init(&loop);
    struct agent agent = {
        .ticker.data = &agent,
        .input = reader_open(&loop, STDIN_FILENO, on_input, &agent),
        .output = writer_open(&loop, STDOUT_FILENO, on_drained, &agent),
        .running = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .patience = FIRST_PATIENCE,
        .flush_ticks = FLUSH_TICKS,
    };
    children_open(&agent.children, &loop);
    say_hello(&agent);
    uv_timer_init(&loop, &agent.ticker);
    uv_timer_start(&agent.ticker, on_tick, AGENT_TICK_MS, AGENT_TICK_MS);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    g_clear_pointer(&agent.mirror, mirror_free);
    g_free(agent.folder);
    g_free(agent.secret);
    prctl(PR_SET_PDEATHSIG, 0); /* as in daemon_close() */
    return STATUS_DONE;
}
