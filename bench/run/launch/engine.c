#include "bench/run/launch/engine.h"

#include <errno.h>

#include "bench/run/check/engine.h"
#include "bench/run/launch/prepare.h"
#include "bench/support/output/folder.h"
#include "common/part/layout.h"

static bool check_command(const char *flag, const char *command, struct error *error)
{
    if (command && !command[strspn(command, " \t\n")])
        return error_input(error, "%s needs a command", flag);
    return !command || g_utf8_validate(command, -1, NULL) ||
           error_input(error, "%s: the command must be UTF-8", flag);
}

static bool check_target_pid(const char *text, bool remote, struct error *error)
{
    guint64 id = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &id, NULL))
        return error_input(error, "--target-pid: '%s' is not the id of one process", text);
    g_autofree char *path = g_strdup_printf("/proc/%u", (unsigned)id);
    return remote || g_file_test(path, G_FILE_TEST_EXISTS) ||
           error_input(error, "--target-pid: there is no process %s", text);
}

bool engine_check(const struct launch_options *options, const struct scenario *scenario, bool remote,
                  struct error *error)
{
    if (!options->driver)
        return !launch_has_target(options) ||
               error_input(error, "--target and --target-pid need --driver, which plays into the target");
    if (options->target && options->target_pid)
        return error_input(error, "give --target, for dve to start it, or --target-pid, but not both");
    if (options->target_pid && scenario->pin)
        return error_input(error, "--pin cannot move a process that dve did not start; use --target");
    if (options->listen || options->secret_file)
        return error_input(error, "--listen and --secret-file are for dve's outside clients, which cannot "
                                  "join another engine");
    return check_command("--driver", options->driver, error) &&
           check_command("--target", options->target, error) &&
           (!options->target_pid || check_target_pid(options->target_pid, remote, error)) &&
           scenario_check_for_engine(scenario, error);
}

struct scenario engine_placed_scenario(const struct launch_options *options, const struct scenario *scenario)
{
    struct scenario placed = *scenario;
    placed.servers = launch_has_target(options);
    placed.transport = TRANSPORT_UDP;
    placed.bots_per_socket = 1;
    return placed;
}

bool engine_mark_run(const struct launch_options *options, const char *run_folder, struct error *error)
{
    g_autofree char *part = g_build_filename(run_folder, RUN_PARTS, MAIN_NAME, NULL);
    if (g_mkdir_with_parents(part, 0777))
        return error_failed(error, "cannot make %s: %s", part, g_strerror(errno));
    json_auto_t *engine =
        json_pack("{ss ss? so?}", "driver", options->driver, "target", options->target, "target_pid",
                  options->target_pid ? json_integer(g_ascii_strtoll(options->target_pid, NULL, 10)) : NULL);
    return folder_write_json(part, PART_ENGINE, engine, error);
}

/* As a URI, since a folder's name need not be UTF-8. */
static void add_surroundings(json_t *arguments, const char *target_host)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *uri = g_filename_to_uri(here, NULL, NULL);
    json_array_append_new(arguments, json_sprintf("--from=%s", uri));
    if (target_host)
        json_array_append_new(arguments, json_sprintf("--target-host=%s", target_host));
}

void engine_add_driver_arguments(json_t *arguments, const struct launch_options *options,
                                 const char *target_host, nanos start_timeout)
{
    json_array_append_new(arguments, json_sprintf("--driver=%s", options->driver));
    json_array_append_new(arguments, json_sprintf("--start-timeout=%" G_GINT64_FORMAT, start_timeout));
    add_surroundings(arguments, target_host);
}

void engine_add_target_arguments(json_t *arguments, const struct launch_options *options, const char *host)
{
    json_array_append_new(arguments, options->target ? json_sprintf("--target=%s", options->target)
                                                     : json_sprintf("--target-pid=%s", options->target_pid));
    add_surroundings(arguments, host);
}
