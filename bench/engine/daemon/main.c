#include <unistd.h>

#include "bench/engine/daemon/engine_daemon.h"
#include "bench/engine/processes/keeper.h"

struct engine_flags {
    char *driver, *target, *target_host, *from, *trace, *stations;
    int target_pid;
    gint64 start_timeout;
};

/* Another host may lack the folder that `dve run` was started in. */
static int keep(const char *command, bool is_server)
{
    const char *from = g_getenv("DVE_COMMAND_FOLDER");
    if ((!from || chdir(from)) && chdir(g_get_home_dir()))
        perror("cannot enter the home folder");
    g_unsetenv("DVE_COMMAND_FOLDER");
    return keeper_run(command, is_server);
}

static bool run(struct engine_daemon *engine, const struct engine_flags *flags, struct error *error)
{
    struct daemon *daemon = &engine->daemon;
    if (!daemon->flags.supervised || !!flags->driver + !!flags->target + !!flags->target_pid != 1)
        return error_input(error, "`dve run --driver` starts this program; it is not for use by hand");
    g_autofree char *from = flags->from ? g_filename_from_uri(flags->from, NULL, NULL) : NULL;
    if (from)
        g_setenv("DVE_COMMAND_FOLDER", from, TRUE);
    if (flags->target_host)
        g_setenv("DVE_TARGET_HOST", flags->target_host, TRUE);
    if (!daemon_open(daemon, error))
        return false;
    if (!flags->driver)
        return engine_measure(engine, flags->target, flags->target_pid, error);
    struct journal *journal = daemon_open_part(daemon, error);
    if (!journal)
        return false;
    const struct bots_settings settings = {daemon->flags.main_address, daemon->flags.secret, journal,
                                           flags->trace, flags->stations};
    return engine_play(engine, flags->driver, &settings, flags->start_timeout, error);
}

int main(int argc, char **argv)
{
    if (argc == 3 && (!strcmp(argv[1], KEEP_DRIVER) || !strcmp(argv[1], KEEP_TARGET)))
        return keep(argv[2], !strcmp(argv[1], KEEP_TARGET));
    static struct engine_flags flags;
    static struct engine_daemon engine;
    const GOptionEntry entries[] = {
        {"driver", 0, 0, G_OPTION_ARG_FILENAME, &flags.driver, "Play through this command", "COMMAND"},
        {"target", 0, 0, G_OPTION_ARG_FILENAME, &flags.target, "Start and measure this command", "COMMAND"},
        {"target-pid", 0, 0, G_OPTION_ARG_INT, &flags.target_pid, "Measure this process", "N"},
        {"target-host", 0, 0, G_OPTION_ARG_STRING, &flags.target_host, "For DVE_TARGET_HOST", "ADDRESS"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &flags.from, "The folder in which commands run", "URI"},
        {"start-timeout", 0, 0, G_OPTION_ARG_INT64, &flags.start_timeout, "For the driver", "NANOSECONDS"},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &flags.trace, "Where the trace is on this host", "FILE"},
        {"stations", 0, 0, G_OPTION_ARG_FILENAME, &flags.stations, "Where the stations are", "FILE"},
        {0},
    };
    g_autoptr(GOptionContext) context = daemon_flags_context(
        &engine.daemon.flags, true, "Runs a driver for another engine, or measures that engine's server.",
        "dve run --driver 'node driver.mjs' --target 'node server.mjs'");
    g_option_context_add_main_entries(context, entries, NULL);
    struct error error;
    const bool done =
        daemon_flags_apply(&engine.daemon.flags, context, argc, argv, &error) && run(&engine, &flags, &error);
    command_end(&engine.command);
    daemon_close(&engine.daemon);
    return done ? STATUS_DONE : error_report(&error);
}
