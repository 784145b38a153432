#include "bench/run/launch/settings.h"

#include <sodium.h>

#include "bench/run/launch/placement.h"
#include "common/io/secret_file.h"
#include "common/text/units.h"

#define SHORTEST_HOST_TIMEOUT (2 * SECOND) /* a few of the agents' ticks */

static bool read_timeout(const char *option, const char *text, nanos shortest, nanos *timeout,
                         struct error *error)
{
    if (text && !units_parse_time(text, timeout, error))
        return error_context(error, "%s", option);
    return *timeout >= shortest ||
           error_input(error, "%s must be at least %s", option, units_time_text(shortest).text);
}

static char *new_secret(void)
{
    uint8_t bytes[SECRET_KEY_SIZE];
    char text[2 * sizeof bytes + 1];
    randombytes_buf(bytes, sizeof bytes);
    return g_strdup(sodium_bin2hex(text, sizeof text, bytes, sizeof bytes));
}

static bool choose_secret(struct settings *settings, const char *path, struct error *error)
{
    if (sodium_init() < 0)
        return error_failed(error, "libsodium cannot start");
    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS)) {
        settings->secret = new_secret();
        settings->secret_file = path;
        return true;
    }
    settings->secret = g_malloc(SECRET_LINE_SIZE);
    if (!secret_read_line(path, settings->secret, error))
        return false;
    if (!g_utf8_validate(settings->secret, -1, NULL))
        return error_input(error, "%s: the run secret must be text", path);
    struct secret key;
    return secret_from_text(&key, settings->secret, error) || error_context(error, "%s", path);
}

static bool read_listen(struct settings *settings, const char *text, struct error *error)
{
    union address address;
    /* Other hosts may know names that this one does not. */
    if (text && (!address_split(text, &settings->listen, error) ||
                 (!settings->launcher->remote && !address_resolve(text, &address, error))))
        return error_context(error, "--listen");
    return g_str_is_ascii(settings->listen.host) || error_input(error, "--listen: '%s' is no address", text);
}

bool settings_read(struct settings *settings, const struct launch_options *options, struct error *error)
{
    *settings =
        (struct settings){.hosts = hosts_new(), .start_timeout = 60 * SECOND, .host_timeout = 10 * SECOND};
    if (options->bots_processes < 0 || options->bots_processes > BOTS_PROCESS_LIMIT)
        return error_input(error, "--bots-processes takes a number from 1 to %d", BOTS_PROCESS_LIMIT);
    settings->launcher = launcher_choose(options, error);
    return settings->launcher &&
           read_timeout("--start-timeout", options->start_timeout, MILLISECOND, &settings->start_timeout,
                        error) &&
           read_timeout("--host-timeout", options->host_timeout, SHORTEST_HOST_TIMEOUT,
                        &settings->host_timeout, error) &&
           read_listen(settings, options->listen, error) &&
           choose_secret(settings, options->secret_file, error) &&
           settings->launcher->list_hosts(options, settings->hosts, error);
}

void settings_clear(struct settings *settings)
{
    g_ptr_array_unref(settings->hosts);
    g_free(settings->secret);
}

static bool lies_within(const char *path, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *real_parent = realpath(parent, NULL), *real_folder = realpath(folder, NULL);
    return real_parent && real_folder && g_str_has_prefix(real_parent, real_folder) &&
           !strcspn(real_parent + strlen(real_folder), "/");
}

bool settings_save_secret(const struct settings *settings, const char *run_folder, struct error *error)
{
    if (!settings->secret_file)
        return true;
    if (lies_within(settings->secret_file, run_folder))
        return error_input(error, "--secret-file must be outside the run folder, which is meant for sharing");
    g_autofree char *line = g_strconcat(settings->secret, "\n", NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(settings->secret_file, line, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    &failure) ||
           error_input(error, "--secret-file: %s", failure->message);
}
