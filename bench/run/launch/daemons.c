#include "bench/run/launch/daemons.h"

#include "bench/run/launch/machine.h"
#include "common/base/memory.h"

struct supervised {
    char *name;
    struct child *child;
    struct daemons *daemons;
};

void daemons_open(struct daemons *daemons, uv_loop_t *loop, struct writer *launcher)
{
    children_open(&daemons->children, loop);
    daemons->running = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    daemons->launcher = launcher;
}

void daemons_close(struct daemons *daemons)
{
    g_hash_table_unref(daemons->running);
    children_close(&daemons->children);
}

json_t *daemons_versions(void)
{
    static const char *const PROGRAMS[] = {"dve-main", "dve-server", "dve-bots"};
    json_t *versions = json_object();
    for (size_t i = 0; i < COUNT_OF(PROGRAMS); i++) {
        g_autofree char *path = machine_program(PROGRAMS[i]);
        char *argv[] = {path, "--version", NULL};
        g_autofree char *answer = NULL;
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &answer, NULL, NULL, NULL);
        const char *space = answer ? strchr(g_strstrip(answer), ' ') : NULL;
        g_autofree char *version = g_utf8_make_valid(space ? space + 1 : "", -1);
        json_object_set_new(versions, PROGRAMS[i], json_string(version));
    }
    return versions;
}

static void on_complaint(void *owner, const char *line)
{
    const struct supervised *daemon = owner;
    g_autofree char *text = g_utf8_make_valid(line, -1);
    writer_message(daemon->daemons->launcher, "{ss ss ss}", "type", "complaint", "daemon", daemon->name,
                   "text", text);
}

static void on_output(void *owner, const char *line)
{
    const struct supervised *daemon = owner;
    json_t *event = json_loads(line, 0, NULL);
    if (event)
        writer_message(daemon->daemons->launcher, "{ss ss so}", "type", "event", "daemon", daemon->name,
                       "event", event);
    else /* a plug-in's printf, say */
        on_complaint(owner, line);
}

static void on_exit_status(void *owner, int wait_status)
{
    const struct supervised *daemon = owner;
    struct daemons *daemons = daemon->daemons;
    writer_message(daemons->launcher, "{ss ss si}", "type", "exit", "daemon", daemon->name, "status",
                   wait_status);
    g_hash_table_remove(daemons->running, daemon->name);
    if (!g_hash_table_size(daemons->running))
        daemons->emptied(daemons);
}

bool daemons_start(struct daemons *daemons, const json_t *message, const char *secret, struct error *error)
{
    static const struct child_handlers HANDLERS = {
        .output = on_output, .complaint = on_complaint, .exited = on_exit_status, .sweep = true};
    const char *name = field_string(message, "daemon", "");
    if (g_hash_table_contains(daemons->running, name))
        return error_failed(error, "%s is running already", name);
    g_autofree char *program = machine_program(field_string(message, "program", ""));
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(command, program);
    const json_t *arguments = json_object_get(message, "arguments");
    for (size_t i = 0; i < json_array_size(arguments); i++)
        g_strv_builder_add(command, json_string_value(json_array_get(arguments, i)));
    g_auto(GStrv) argv = g_strv_builder_end(command);

    struct supervised *daemon = g_new(struct supervised, 1);
    struct child *child = child_start(&daemons->children, argv, &HANDLERS, daemon, error);
    if (!child) {
        g_free(daemon);
        return false;
    }
    *daemon = (struct supervised){g_strdup(name), child, daemons};
    g_hash_table_insert(daemons->running, daemon->name, daemon);
    writer_line(child_input(child), secret);
    return true;
}

void daemons_tell(struct daemons *daemons, const json_t *message)
{
    const struct supervised *daemon =
        g_hash_table_lookup(daemons->running, field_string(message, "daemon", ""));
    if (daemon && child_input(daemon->child))
        writer_line(child_input(daemon->child), field_string(message, "line", ""));
}

void daemons_each(struct daemons *daemons, void (*action)(struct child *child))
{
    for (guint i = 0; i < daemons->children.alive->len; i++)
        action(daemons->children.alive->pdata[i]);
}
