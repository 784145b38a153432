#include "bench/run/launch/options.h"

enum {
    DRIVER_FLAGS = 3, /* the last in the table */
};

static gboolean refuse_flag(const char *flag, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED void *data,
                            GError **failure)
{
    g_set_error(failure, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                "%s is for live runs, such as `dve run`; `%s` starts no daemon", flag, g_get_prgname());
    return FALSE;
}

static GOptionGroup *group_new(struct launch_options *options, bool refused, bool takes_driver)
{
    GOptionEntry entries[] = {
        {"hosts", 0, 0, G_OPTION_ARG_FILENAME, &options->hosts,
         "Spread the run over these machines: a line each, [user@]host [main] [servers[=N]] [bots]", "FILE"},
        {"launcher", 0, 0, G_OPTION_ARG_STRING, &options->launcher,
         "local, ssh or slurm (default: ssh with --hosts, else local)", "NAME"},
        {"ssh-config", 0, 0, G_OPTION_ARG_FILENAME, &options->ssh_config,
         "Use this in place of your ssh configuration", "FILE"},
        {"remote-bin", 0, 0, G_OPTION_ARG_FILENAME, &options->remote_bin,
         "Where dve is on the other hosts (default: as here, else on their PATH)", "FOLDER"},
        {"bots-processes", 0, 0, G_OPTION_ARG_INT, &options->bots_processes,
         "How many processes drive the avatars (default: by spare cores and descriptors)", "N"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &options->listen,
         "The main server's address, for outside clients", "ADDR:PORT"},
        {"secret-file", 0, 0, G_OPTION_ARG_FILENAME, &options->secret_file,
         "The run secret, for outside clients; written if the file does not exist", "FILE"},
        {"start-timeout", 0, 0, G_OPTION_ARG_STRING, &options->start_timeout,
         "Give up if the world has not started by then (default: 1min)", "TIME"},
        {"host-timeout", 0, 0, G_OPTION_ARG_STRING, &options->host_timeout,
         "A host that is silent for this long is lost (default: 10s)", "TIME"},
        {"driver", 0, 0, G_OPTION_ARG_FILENAME, &options->driver,
         "Play the scenario into another engine, through this shell command", "COMMAND"},
        {"target", 0, 0, G_OPTION_ARG_FILENAME, &options->target,
         "With --driver: start that engine's server so, and measure it", "COMMAND"},
        {"target-pid", 0, 0, G_OPTION_ARG_STRING, &options->target_pid,
         "With --driver: measure this process, which is running already", "N"},
        G_OPTION_ENTRY_NULL,
    };
    if (!takes_driver)
        entries[G_N_ELEMENTS(entries) - 1 - DRIVER_FLAGS] = (GOptionEntry)G_OPTION_ENTRY_NULL;
    for (GOptionEntry *entry = entries; refused && entry->long_name; entry++)
        *entry = (GOptionEntry){entry->long_name, 0,
                                G_OPTION_FLAG_HIDDEN | G_OPTION_FLAG_FILENAME | G_OPTION_FLAG_OPTIONAL_ARG,
                                G_OPTION_ARG_CALLBACK, refuse_flag};
    GOptionGroup *group =
        g_option_group_new("launch", "Launch options:", "Show where and how daemons are started", NULL, NULL);
    g_option_group_add_entries(group, entries);
    return group;
}

GOptionGroup *launch_options_group(struct launch_options *options)
{
    return group_new(options, false, true);
}

GOptionGroup *launch_options_group_without_driver(struct launch_options *options)
{
    return group_new(options, false, false);
}

GOptionGroup *launch_options_refused_group(void)
{
    return group_new(&(struct launch_options){0}, true, true);
}

bool launch_options_refuse(const struct launch_options *options, struct error *error)
{
    const bool given = options->hosts || options->launcher || options->ssh_config || options->remote_bin ||
                       options->bots_processes || options->listen || options->secret_file ||
                       options->start_timeout || options->host_timeout || options->driver ||
                       launch_has_target(options);
    return !given ||
           error_input(error, "--hosts, --launcher and the other launch options are for live runs only");
}
