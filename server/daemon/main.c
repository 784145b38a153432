#include "common/daemon/daemon.h"
#include "server/core/server.h"

struct server_flags {
    char *id, *listen, *advertise;
};

static bool read_id(const char *text, uint32_t *id, struct error *error)
{
    guint64 number = NO_SERVER;
    const bool valid =
        !text || g_ascii_string_to_unsigned(text + (*text == 's'), 10, 0, SERVER_LIMIT - 1, &number, NULL);
    *id = (uint32_t)number;
    return valid || error_input(error, "--id: '%s' is not a number below %d", text, SERVER_LIMIT);
}

/* The address by which this host reaches the main server, with no port. */
static bool own_address(const struct daemon *daemon, struct host_port *parts, struct error *error)
{
    union address main_address, facing;
    if (!address_resolve(daemon->flags.main_address, &main_address, error) ||
        !address_facing(&main_address, &facing, error))
        return false;
    *parts = address_parts(&facing);
    parts->port = 0;
    return true;
}

static bool start_listening(struct daemon *daemon, const char *listen, union address *bound,
                            struct error *error)
{
    struct host_port own;
    if (!listen && !own_address(daemon, &own, error))
        return false;
    return daemon_listen(daemon, listen ? listen : own.host, true, bound, error);
}

/* Nobody can call a wildcard. */
static bool choose_address(const struct daemon *daemon, const char *advertise, const union address *bound,
                           char text[ADDRESS_TEXT_SIZE], struct error *error)
{
    struct host_port parts = address_parts(bound);
    if (advertise && !address_split(advertise, &parts, error))
        return error_context(error, "--advertise");
    if (!advertise && address_is_wildcard(bound) && !own_address(daemon, &parts, error))
        return false;
    if (!parts.port)
        parts.port = address_parts(bound).port;
    address_join(&parts, text);
    return true;
}

static bool serve(struct daemon *daemon, const struct server_flags *flags, struct error *error)
{
    char address[ADDRESS_TEXT_SIZE];
    union address bound;
    struct server_settings settings = {daemon->flags.main_address, address, .secret = daemon->flags.secret};
    if (!read_id(flags->id, &settings.id, error) || !daemon_open(daemon, error) ||
        !start_listening(daemon, flags->listen, &bound, error) ||
        !choose_address(daemon, flags->advertise, &bound, address, error))
        return false;
    settings.journal = daemon_open_part(daemon, error);
    return settings.journal && daemon_run(daemon, server_new(&settings, io_driver(daemon->io)), error);
}

int main(int argc, char **argv)
{
    struct daemon daemon = {0};
    static struct server_flags flags;
    const GOptionEntry entries[] = {
        {"id", 0, 0, G_OPTION_ARG_STRING, &flags.id, "Its number (default: the lowest that is free)", "N"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &flags.listen,
         "Where to listen, for TCP and UDP (default: the address that faces --main, any port)",
         "HOST[:PORT]"},
        {"advertise", 0, 0, G_OPTION_ARG_STRING, &flags.advertise,
         "Where others reach it, if that is elsewhere", "HOST[:PORT]"},
        {0},
    };
    g_autoptr(GOptionContext) context = daemon_flags_context(
        &daemon.flags, true,
        "A region server. It gets its scenario from the main server, and may join a running world.",
        "dve-server --main 127.0.0.1:7000 --secret-file secret --dir parts/s0");
    g_option_context_add_main_entries(context, entries, NULL);
    struct error error;
    const bool done =
        daemon_flags_apply(&daemon.flags, context, argc, argv, &error) && serve(&daemon, &flags, &error);
    daemon_close(&daemon);
    return done ? STATUS_DONE : error_report(&error);
}
