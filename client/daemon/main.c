#include "client/bots/bots.h"
#include "common/daemon/daemon.h"

static bool play(struct daemon *daemon, const char *trace, const char *stations, struct error *error)
{
    const struct daemon_flags *flags = &daemon->flags;
    struct journal *journal = daemon_open(daemon, error) ? daemon_open_part(daemon, error) : NULL;
    const struct bots_settings settings = {flags->main_address,    flags->secret, journal, trace, stations,
                                           flags->descriptor_limit};
    if (!journal)
        return false;
    struct core *core = bots_new(&settings, io_driver(daemon->io));
    if (flags->watched)
        bots_watch(core, &daemon->recent);
    return daemon_run(daemon, core, error);
}

int main(int argc, char **argv)
{
    struct daemon daemon = {0};
    g_autofree char *trace = NULL;
    g_autofree char *stations = NULL;
    const GOptionEntry entries[] = {
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &trace, "Where the scenario's trace is on this host", "FILE"},
        {"stations", 0, 0, G_OPTION_ARG_FILENAME, &stations, "Where its stations file is on this host",
         "FILE"},
        {0},
    };
    g_autoptr(GOptionContext) context = daemon_flags_context(
        &daemon.flags, true, "Drives a share of the avatars. It gets its scenario from the main server.",
        "dve-bots --main 127.0.0.1:7000 --secret-file secret --dir parts/bots");
    g_option_context_add_main_entries(context, entries, NULL);
    struct error error;
    const bool done = daemon_flags_apply(&daemon.flags, context, argc, argv, &error) &&
                      play(&daemon, trace, stations, &error);
    daemon_close(&daemon);
    return done ? STATUS_DONE : error_report(&error);
}
