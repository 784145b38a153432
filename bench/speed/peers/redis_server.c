#include "bench/speed/peers/redis_server.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "bench/support/process/process.h"

#define START_TIMEOUT (20 * SECOND)
/* Before it, CLIENT REPLY OFF silenced a subscriber's messages too. */
#define OLDEST_VERSION "7.0.10"

static bool find_free_port(struct sockaddr_in *address, struct error *error)
{
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof *address;
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool found = (probe >= 0 && !bind(probe, (struct sockaddr *)address, size) &&
                        !getsockname(probe, (struct sockaddr *)address, &size)) ||
                       error_failed(error, "cannot find a free port: %s", strerror(errno));
    close(probe);
    return found;
}

/* By its log, and not by connecting: if another program took the port meanwhile, we must not talk to it. */
static bool await_ready(pid_t server, const char *log, const char *complaints, struct error *error)
{
    const nanos deadline = monotonic_now() + START_TIMEOUT;
    for (; process_may_go_on(error); g_usleep(5000)) {
        const bool given_up = process_has_ended(server) || monotonic_now() > deadline;
        g_autofree char *said = process_output(log);
        if (given_up) {
            g_autofree char *complaint = process_output(complaints);
            const char *last_line = strrchr(said, '\n');
            return error_failed(error, "redis-server did not start: %s%s", complaint,
                                last_line ? last_line : said);
        }
        if (strstr(said, "Ready to accept connections"))
            return true;
    }
    return false;
}

pid_t redis_server_start(const struct trial *trial, struct sockaddr_in *address, struct error *error)
{
    if (!find_free_port(address, error))
        return 0;
    g_autofree char *port = g_strdup_printf("%u", ntohs(address->sin_port));
    g_autofree char *clients = g_strdup_printf("%u", trial->sockets ? trial->sockets : trial->avatars);
    g_autofree char *log = g_build_filename(trial->scratch, "redis.log", NULL);
    g_autofree char *complaints = g_build_filename(trial->scratch, "redis.err", NULL);
    // clang-format off
    const char *const argv[] = {
        "redis-server",
        "--bind", "127.0.0.1",
        "--port", port,
        "--dir", trial->scratch,
        "--save", "",
        "--appendonly", "no",
        "--maxclients", clients,
        "--tcp-backlog", "4096",
        "--client-output-buffer-limit", "pubsub", "0", "0", "0",
        "--latency-tracking", "no",
        "--slowlog-log-slower-than", "-1",
        NULL,
    };
    // clang-format on
    const pid_t server = process_spawn_to_files(argv, log, complaints, error);
    if (!server || await_ready(server, log, complaints, error))
        return server;
    process_kill(server);
    return 0;
}

char *redis_server_version(struct error *error)
{
    g_autofree char *said = NULL;
    g_spawn_command_line_sync("redis-server --version", &said, NULL, NULL, NULL);
    const char *mark = said ? strstr(said, " v=") : NULL;
    g_autofree char *version = mark ? g_strndup(mark + 3, strcspn(mark + 3, " \n")) : NULL;
    if (version && strverscmp(version, OLDEST_VERSION) >= 0)
        return g_steal_pointer(&version);
    error_set(error, STATUS_BAD_INPUT,
              "redis-server " OLDEST_VERSION " or later is needed on PATH (found: %s); install it, or leave "
              "Redis out of --systems",
              version ? version : "none");
    return NULL;
}
