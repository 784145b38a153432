#include "bench/run/launch/launcher.h"

#include "bench/run/launch/machine.h"
#include "common/text/suggest.h"

/* Folders reach these scripts as $1, so that no shell reads them as anything but text. */
#define START_IN_FOLDER "exec \"$1/dve\" agent"
#define START_IN_FOLDER_OR_PATH "test -x \"$1/dve\" && " START_IN_FOLDER "; exec dve agent"

static GStrv remote_agent_command(const struct launch_options *options, const struct host *host)
{
    const char *named = host->bin ? host->bin : options->remote_bin;
    g_autofree char *own = machine_program_folder();
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    if (!named)
        g_strv_builder_add_many(command, "sh", "-c", START_IN_FOLDER_OR_PATH, "sh", own, NULL);
    else if (g_str_has_prefix(named, "~/"))
        g_strv_builder_add_many(command, "sh", "-c", "cd && " START_IN_FOLDER, "sh", named + 2, NULL);
    else
        g_strv_builder_add_many(command, "sh", "-c", START_IN_FOLDER, "sh", named, NULL);
    return g_strv_builder_end(command);
}

static bool local_hosts(const struct launch_options *options, GPtrArray *hosts, struct error *error)
{
    if (options->hosts)
        return error_input(error, "--launcher local does not go with --hosts");
    hosts_add(hosts, "localhost");
    return true;
}

static void local_command(GStrvBuilder *command, const struct launch_options *options,
                          const struct host *host)
{
    (void)host;
    g_autofree char *program =
        options->remote_bin ? g_build_filename(options->remote_bin, "dve", NULL) : machine_program("dve");
    g_strv_builder_add_many(command, program, "agent", NULL);
}

static bool ssh_hosts(const struct launch_options *options, GPtrArray *hosts, struct error *error)
{
    if (!options->hosts)
        return error_input(error, "--launcher ssh needs --hosts FILE");
    if (options->ssh_config && !g_file_test(options->ssh_config, G_FILE_TEST_EXISTS))
        return error_input(error, "--ssh-config: there is no file %s", options->ssh_config);
    return hosts_read(hosts, options->hosts, error);
}

/* Only what would break the agent's streams, or wait for a person, overrides the user's configuration. */
static void ssh_command(GStrvBuilder *command, const struct launch_options *options, const struct host *host)
{
    static const char *const OVERRIDES[] = {"BatchMode=yes",          "RequestTTY=no",
                                            "RemoteCommand=none",     "SessionType=default",
                                            "StdinNull=no",           "ForkAfterAuthentication=no",
                                            "ClearAllForwardings=yes"};
    g_strv_builder_add(command, "ssh");
    for (size_t i = 0; i < G_N_ELEMENTS(OVERRIDES); i++)
        g_strv_builder_add_many(command, "-o", OVERRIDES[i], NULL);
    if (options->ssh_config)
        g_strv_builder_add_many(command, "-F", options->ssh_config, NULL);
    g_auto(GStrv) words = remote_agent_command(options, host);
    g_autoptr(GString) line = g_string_new("exec");
    for (char **word = words; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(line, " %s", quoted);
    }
    g_strv_builder_add_many(command, "--", host->name, line->str, NULL);
}

/* Slurm's node names need not resolve, so each node comes with the address that Slurm itself uses. */
static bool allocated_nodes(GPtrArray *nodes, struct error *error)
{
    const char *list = g_getenv("SLURM_JOB_NODELIST");
    if (!list)
        return error_input(error, "--launcher slurm works inside an allocation: use sbatch or salloc");
    const char *argv[] = {"sinfo",   "--all", "--Node", "--noheader", "--format=%N address=%o",
                          "--nodes", list,    NULL};
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &text, NULL, &status,
                      &failure) ||
        !g_spawn_check_wait_status(status, &failure))
        return error_failed(error, "cannot list the allocation's nodes with sinfo: %s", failure->message);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!hosts_take_line(nodes, *line, error))
            return error_context(error, "the output of sinfo");
    return nodes->len || error_failed(error, "sinfo knows none of the allocation's nodes, %s", list);
}

static bool slurm_hosts(const struct launch_options *options, GPtrArray *hosts, struct error *error)
{
    if (!options->hosts)
        return allocated_nodes(hosts, error);
    g_autoptr(GPtrArray) nodes = hosts_new();
    if (!allocated_nodes(nodes, error) || !hosts_read(hosts, options->hosts, error))
        return false;
    for (guint i = 0; i < hosts->len; i++) {
        struct host *host = hosts->pdata[i];
        const struct host *node = hosts_find(nodes, host->name);
        if (!node)
            return error_input(error, "%s: %s is not a node of this allocation", options->hosts, host->name);
        if (!host->address)
            host->address = g_strdup(node->address);
    }
    return true;
}

/* One task with all that the job has on the node, beside whatever step we ourselves run in. */
static void slurm_command(GStrvBuilder *command, const struct launch_options *options,
                          const struct host *host)
{
    /* srun takes these as options. Each would redirect the agent's streams, or overrule or clash with
     * --whole or --cpu-bind. */
    static const char *const INHERITED[] = {
        "SLURM_LABELIO",      "SLURM_UNBUFFEREDIO",  "SLURM_STDINMODE",    "SLURM_STDOUTMODE",
        "SLURM_STDERRMODE",   "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK",
        "SLURM_CPUS_PER_GPU", "SLURM_EXACT",         "SLURM_EXCLUSIVE",    "SLURM_HINT"};
    g_strv_builder_add(command, "env");
    for (size_t i = 0; i < G_N_ELEMENTS(INHERITED); i++)
        g_strv_builder_add_many(command, "-u", INHERITED[i], NULL);
    g_strv_builder_add_many(command, "srun", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--overlap",
                            "--whole", "--cpu-bind=none", "--mpi=none", "--chdir=/", "--export=ALL",
                            "--quiet", "--job-name=dve-agent", "--nodelist", host->name, NULL);
    g_auto(GStrv) words = remote_agent_command(options, host);
    g_strv_builder_addv(command, (const char **)words);
}

static const struct launcher LAUNCHERS[] = {
    {"local", "its agent", false, local_hosts, local_command},
    {"ssh", "ssh", true, ssh_hosts, ssh_command},
    {"slurm", "srun", true, slurm_hosts, slurm_command},
};

const struct launcher *launcher_choose(const struct launch_options *options, struct error *error)
{
    const char *name = options->launcher ? options->launcher : options->hosts ? "ssh" : "local";
    return FIND_ROW(LAUNCHERS, "launcher", name, error);
}
