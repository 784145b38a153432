#include "client/daemon/dis/sockets.h"
#include "common/scenario/options.h"

enum {
    FLAG_COUNT = 5,
};

/* They are the scenario's options, with the same checks. */
static const char *const FLAGS[FLAG_COUNT] = {"dis-listen", "dis-send", "dis-origin", "dis-exercise",
                                              "dis-interface"};

static void add_flags(GOptionContext *context, char *values[FLAG_COUNT])
{
    GOptionEntry entries[FLAG_COUNT + 1] = {0};
    struct error error;
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        const struct scenario_option *option = option_find(FLAGS[i], &error);
        entries[i] = (GOptionEntry){
            option->name, 0, 0, G_OPTION_ARG_STRING, &values[i], option->meaning, option->placeholder};
    }
    g_option_context_add_main_entries(context, entries, NULL);
}

static bool read_flags(char *values[FLAG_COUNT], struct scenario *given, struct error *error)
{
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        const struct scenario_option *option = option_find(FLAGS[i], error);
        if (values[i] && !option->type->parse(option, values[i], given, error))
            return error_context(error, "--%s", FLAGS[i]);
    }
    return true;
}

static bool serve(struct dis_sockets *sockets, const struct scenario *given, struct error *error)
{
    struct daemon *daemon = sockets->daemon;
    const struct gateway_settings settings = {
        daemon->flags.main_address,
        daemon->flags.secret,
        {given->dis_listen, given->dis_send, given->dis_origin, given->dis_exercise, given->dis_interface},
        &sockets->network,
        !daemon->flags.supervised};
    if (!daemon_open(daemon, error) ||
        (given->dis_listen && !dis_sockets_listen(sockets, &settings.options, error)) ||
        !daemon_open_part(daemon, error))
        return false;
    const bool done = daemon_run(daemon, gateway_new(&settings, io_driver(daemon->io)), error);
    dis_sockets_report_drops(sockets);
    return done;
}

int main(int argc, char **argv)
{
    struct daemon daemon = {0};
    g_autofree struct dis_sockets *sockets = g_new0(struct dis_sockets, 1);
    dis_sockets_init(sockets, &daemon);
    g_autoptr(GOptionContext) context = daemon_flags_context(
        &daemon.flags, true,
        "Joins a DIS exercise to the world. A dis- option that is not given comes from the world's scenario.",
        "dve-dis --main 127.0.0.1:7000 --secret-file secret --dir parts/dis --dis-listen 127.0.0.1:3000");
    char *values[FLAG_COUNT] = {0};
    add_flags(context, values);
    struct scenario *given = g_new0(struct scenario, 1);
    struct error error;
    const bool done = daemon_flags_apply(&daemon.flags, context, argc, argv, &error) &&
                      read_flags(values, given, &error) && serve(sockets, given, &error);
    daemon_close(&daemon);
    scenario_free(given);
    for (size_t i = 0; i < FLAG_COUNT; i++)
        g_free(values[i]);
    return done ? STATUS_DONE : error_report(&error);
}
