#include "bench/pages/web/http.h"

#include <arpa/inet.h>
#include <errno.h>
#include <glib.h>
#include <microhttpd.h>
#include <sodium.h>

enum {
    TOKEN_BYTES = 16,
    ACTION_LIMIT = 200, /* bytes */
    CONNECTION_LIMIT = 128,
    IDLE_SECONDS = 10,
};

#define PLAIN_TEXT "text/plain; charset=utf-8"

static const struct route {
    const char *path, *type;
} ROUTES[] = {
    [RESOURCE_PAGE] = {"/", "text/html; charset=utf-8"},
    [RESOURCE_STATE] = {"/state", "application/json"},
    [RESOURCE_METRICS] = {"/metrics", "text/plain; version=0.0.4; charset=utf-8"},
};

struct http {
    struct MHD_Daemon *daemon;
    struct http_site *site;
    char *address, *authorization;
};

/* Takes the body. */
static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type, char *body)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(strlen(body), body, g_free);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy", "frame-ancestors 'none'");
    const enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result say(struct MHD_Connection *connection, unsigned status, const char *message)
{
    return reply(connection, status, PLAIN_TEXT, g_strconcat(message, "\n", NULL));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* Any other name may be a stranger's that resolves here. The port is free, for the sake of ssh tunnels. */
static bool names_loopback(const char *host)
{
    return g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]+)?$", host,
                                G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* NULL if the request may act. */
static const char *objection_to(const struct http *http, struct MHD_Connection *connection)
{
    g_autofree char *own_origin = g_strconcat("http://", header(connection, MHD_HTTP_HEADER_HOST), NULL);
    if (strcmp(header(connection, MHD_HTTP_HEADER_ORIGIN), own_origin) != 0)
        return "The controls answer only to this page's own Origin.";
    const char *given = header(connection, MHD_HTTP_HEADER_AUTHORIZATION);
    if (strlen(given) != strlen(http->authorization) ||
        sodium_memcmp(given, http->authorization, strlen(given)))
        return "The controls need the token: open the whole address that dve printed.";
    return NULL;
}

static enum MHD_Result take_action(struct http *http, struct MHD_Connection *connection, const GString *body)
{
    const char *objection = objection_to(http, connection);
    struct error error;
    if (objection)
        return say(connection, MHD_HTTP_FORBIDDEN, objection);
    if (body->len > ACTION_LIMIT || !g_utf8_validate_len(body->str, body->len, NULL))
        return say(connection, MHD_HTTP_BAD_REQUEST, "An action is a short text, such as kill:s2.");
    if (!http->site->act(http->site, body->str, &error))
        return say(connection, MHD_HTTP_BAD_REQUEST, error.message);
    return say(connection, MHD_HTTP_ACCEPTED, "The main server has been asked.");
}

static enum MHD_Result answer(struct http *http, struct MHD_Connection *connection, const char *path,
                              const char *method, const GString *body)
{
    if (!names_loopback(header(connection, MHD_HTTP_HEADER_HOST)))
        return say(connection, MHD_HTTP_FORBIDDEN, "This page answers only at 127.0.0.1 or localhost.");
    if (!strcmp(method, MHD_HTTP_METHOD_POST) && !strcmp(path, "/act"))
        return take_action(http, connection, body);
    const bool reads = !strcmp(method, MHD_HTTP_METHOD_GET) || !strcmp(method, MHD_HTTP_METHOD_HEAD);
    for (enum resource resource = 0; reads && resource < G_N_ELEMENTS(ROUTES); resource++)
        if (!strcmp(path, ROUTES[resource].path))
            return reply(connection, MHD_HTTP_OK, ROUTES[resource].type,
                         http->site->get(http->site, resource));
    return say(connection, MHD_HTTP_NOT_FOUND, "There are GET /, /state and /metrics, and POST /act.");
}

/* Called for a request's headers, for each piece of its body, and at its end. */
static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece, size_t *size,
                                  void **state)
{
    (void)version;
    GString *body = *state;
    if (!body)
        *state = g_string_new(NULL);
    else if (!*size)
        return answer(http, connection, path, method, body);
    else
        g_string_append_len(body, piece, (gssize)MIN(*size, ACTION_LIMIT + 1 - body->len));
    *size = 0;
    return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode cause)
{
    (void)context, (void)connection, (void)cause;
    if (*state)
        g_string_free(g_steal_pointer(state), TRUE);
}

static void make_token(struct http *http)
{
    unsigned char bytes[TOKEN_BYTES];
    char token[2 * TOKEN_BYTES + 1];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(token, sizeof token, bytes, sizeof bytes);
    http->authorization = g_strconcat("Bearer ", token, NULL);
    http->address =
        g_strdup_printf("http://127.0.0.1:%u/#token=%s",
                        MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port, token);
}

struct http *http_open(uint16_t port, struct http_site *site, struct error *error)
{
    if (sodium_init() < 0) {
        error_set(error, STATUS_FAILED, "cannot start libsodium");
        return NULL;
    }
    struct sockaddr_in loopback = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct http *http = g_new0(struct http, 1);
    http->site = site;
    http->daemon = MHD_start_daemon(MHD_USE_EPOLL, port, NULL, NULL, on_request, http, MHD_OPTION_SOCK_ADDR,
                                    &loopback, MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT,
                                    MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                                    MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
    if (!http->daemon) {
        error_set(error, STATUS_BAD_INPUT, "cannot serve the page at 127.0.0.1:%u: %s", port,
                  g_strerror(errno));
        g_free(http);
        return NULL;
    }
    make_token(http);
    return http;
}

void http_close(struct http *http)
{
    MHD_stop_daemon(http->daemon);
    g_free(http->address);
    g_free(http->authorization);
    g_free(http);
}

const char *http_address(const struct http *http)
{
    return http->address;
}

void http_serve(struct http *http, nanos patience)
{
    MHD_run_wait(http->daemon, (int32_t)((CLAMP(patience, 0, SECOND) + MILLISECOND - 1) / MILLISECOND));
}

int http_descriptor(const struct http *http)
{
    return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

nanos http_delay(const struct http *http)
{
    MHD_UNSIGNED_LONG_LONG milliseconds;
    return MHD_get_timeout(http->daemon, &milliseconds) == MHD_YES ? (nanos)milliseconds * MILLISECOND
                                                                   : NEVER;
}
