/* The library on real sockets: a libuv loop of its own, which turns only within the caller's calls. */
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#include "client/outside/connection.h"
#include "common/base/descriptors.h"
#include "common/io/io.h"
#include "common/io/secret_file.h"

/* libuv writes to streams without MSG_NOSIGNAL, and a library must not change how its program handles a
 * signal. So SIGPIPE is blocked in this thread while the library writes, and any that it raised is taken
 * back. */
struct sigpipe_guard {
    bool was_blocked, was_pending;
};

static sigset_t only_sigpipe(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

static struct sigpipe_guard sigpipe_block(void)
{
    const sigset_t set = only_sigpipe();
    sigset_t before, pending;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    const bool blocked = sigismember(&before, SIGPIPE);
    return (struct sigpipe_guard){blocked,
                                  blocked && !sigpending(&pending) && sigismember(&pending, SIGPIPE)};
}

static void sigpipe_restore(struct sigpipe_guard guard)
{
    const sigset_t set = only_sigpipe();
    if (!guard.was_pending)
        sigtimedwait(&set, NULL, &(struct timespec){0});
    if (!guard.was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

#define DEFAULT_TIMEOUT (10 * SECOND)
/* Time for the last call to the main server to fail, since its cause says more than a timeout does. */
#define LAST_CALL (300 * MILLISECOND)
/* Input that never lets up is broken this often for the callbacks. */
#define LONGEST_READ (10 * MILLISECOND)

enum {
    REQUESTS_BETWEEN_READS = 32,
};

struct live_connection {
    struct dve_connection connection;
    uv_loop_t loop;
    struct io *io;
    unsigned requests; /* since input was last taken */
    bool reading;
};

static nanos live_now(const struct dve_connection *connection)
{
    return io_now(((const struct live_connection *)connection)->io);
}

static void advance(struct live_connection *live)
{
    const struct sigpipe_guard guard = sigpipe_block();
    io_advance(live->io);
    sigpipe_restore(guard);
}

/* The loop's descriptor shows a new socket only once the loop has turned. */
static bool must_turn(const struct live_connection *live)
{
    return !uv_backend_timeout(&live->loop);
}

/* The driver's alarm is what makes the descriptor readable for work that no socket shows. */
static nanos next_work(void *context, nanos now)
{
    const struct live_connection *live = context;
    if (live->reading || live->connection.calling_back)
        return NEVER;
    return must_turn(live) ? now : callbacks_deadline(&live->connection);
}

int dve_descriptor(const struct dve_connection *connection)
{
    return uv_backend_fd(&((const struct live_connection *)connection)->loop);
}

/* False if the time is up, or a signal came. */
static bool await_work(const struct live_connection *live, nanos deadline)
{
    const nanos left = nanos_max(deadline - io_now(live->io), 0);
    const struct timespec timeout = {left / SECOND, left % SECOND};
    struct pollfd watched = {dve_descriptor(&live->connection), POLLIN, 0};
    return ppoll(&watched, 1, deadline == NEVER ? NULL : &timeout, NULL) > 0;
}

static bool is_running(const struct live_connection *live)
{
    return connection_state(&live->connection, NULL) == DVE_RUNNING;
}

/* A turn of the loop advances the core and then reads, so each needs a further advance to send the ACKs. */
static void take_input(struct live_connection *live)
{
    const struct sigpipe_guard guard = sigpipe_block();
    const nanos end = io_now(live->io) + LONGEST_READ;
    live->reading = true;
    live->requests = 0;
    do {
        uv_run(&live->loop, UV_RUN_NOWAIT);
        io_advance(live->io);
    } while (is_running(live) && io_now(live->io) < end && (must_turn(live) || await_work(live, 0)));
    live->reading = false;
    sigpipe_restore(guard);
}

/* A caller that moves many avatars between two polls would overflow its own sockets with the answers. */
static void live_changed(struct dve_connection *connection)
{
    struct live_connection *live = (struct live_connection *)connection;
    if (++live->requests >= REQUESTS_BETWEEN_READS && callbacks_have_room(connection))
        take_input(live);
    advance(live);
}

static void live_free(struct live_connection *live)
{
    const struct sigpipe_guard guard = sigpipe_block();
    connection_clear(&live->connection);
    io_free(live->io);
    uv_run(&live->loop, UV_RUN_DEFAULT);
    uv_loop_close(&live->loop);
    sigpipe_restore(guard);
    free(live);
}

/* The last moves get one patience to find a server, and one to reach it. */
static void live_close(struct live_connection *live)
{
    const nanos deadline = io_now(live->io) + 2 * live->connection.outside.client.rules.patience;
    while (connection_is_sending(&live->connection) && io_now(live->io) < deadline) {
        await_work(live, must_turn(live) ? 0 : deadline);
        take_input(live);
    }
    live_free(live);
}

enum dve_state dve_poll(struct dve_connection *connection, int timeout_ms, struct dve_error *error)
{
    struct live_connection *live = (struct live_connection *)connection;
    if (connection->calling_back)
        return connection_state(connection, error);
    const nanos deadline = timeout_ms < 0 ? NEVER : io_now(live->io) + timeout_ms * MILLISECOND;
    bool done = false;
    do {
        take_input(live);
        done = callbacks_run(connection);
        if (connection->abandoned) {
            live_close(live);
            return DVE_ENDED;
        }
        advance(live);
        done |= connection->end_told || io_now(live->io) >= deadline;
    } while (!done && await_work(live, deadline));
    /* A caller that stops at the end must have had its last callback. */
    return connection->end_told ? connection_state(connection, error) : DVE_RUNNING;
}

void dve_close(struct dve_connection *connection)
{
    struct live_connection *live = (struct live_connection *)connection;
    if (!live)
        return;
    connection_abandon(connection);
    if (!connection->calling_back)
        live_close(live);
}

static bool check_settings(const struct dve_settings *settings, struct secret *secret, struct error *error)
{
    union address address;
    if (!settings || !settings->address)
        return error_input(error, "the settings need the main server's address");
    if (!address_resolve(settings->address, &address, error))
        return false;
    if (!address_parts(&address).port)
        return error_input(error, "the address '%s' has no port", settings->address);
    if (!settings->secret == !settings->secret_file)
        return error_input(error, "the settings need either a secret or a secret file");
    if (settings->timeout_ms < 0)
        return error_input(error, "the timeout is negative");
    return settings->secret ? secret_from_text(secret, settings->secret, error)
                            : secret_from_file(secret, settings->secret_file, error);
}

static struct live_connection *live_new(const struct dve_settings *settings, struct error *error)
{
    struct secret secret;
    if (!check_settings(settings, &secret, error))
        return NULL;
    descriptors_reserve_standard();
    struct live_connection *live = NEW(struct live_connection);
    const int failure = uv_loop_init(&live->loop);
    live->io = failure ? NULL : io_new(&live->loop, error);
    if (!live->io) {
        if (failure)
            error_set(error, STATUS_FAILED, "cannot make an event loop: %s", uv_strerror(failure));
        else
            uv_loop_close(&live->loop);
        free(live);
        return NULL;
    }
    connection_init(&live->connection, (struct connection_host){live_now, live_changed}, io_driver(live->io),
                    settings->address, &secret);
    io_drive(live->io, &live->connection.outside.client.core, next_work, live);
    return live;
}

static bool await_welcome(struct live_connection *live, nanos timeout, struct dve_error *error)
{
    struct outside_client *outside = &live->connection.outside;
    struct uplink *uplink = &outside->client.uplink;
    const nanos deadline = io_now(live->io) + timeout + LAST_CALL;
    uplink->call_patience = timeout;
    for (take_input(live); is_running(live) && !outside_is_welcome(outside); take_input(live)) {
        if (io_now(live->io) >= deadline)
            return connection_error(error, "after %g s, the main server at %s has not %s",
                                    nanos_to_seconds(timeout), uplink->address,
                                    uplink->session.state == SESSION_OPEN ? "started its world" : "answered");
        await_work(live, must_turn(live) ? 0 : deadline);
    }
    return connection_check_running(&live->connection, error);
}

struct dve_connection *dve_connect(const struct dve_settings *settings, struct dve_error *error)
{
    struct error cause;
    struct live_connection *live = live_new(settings, &cause);
    if (!live) {
        connection_error(error, "%s", cause.message);
        return NULL;
    }
    if (!await_welcome(live, settings->timeout_ms ? settings->timeout_ms * MILLISECOND : DEFAULT_TIMEOUT,
                       error)) {
        live_free(live);
        return NULL;
    }
    live->connection.callbacks = settings->callbacks;
    advance(live);
    return &live->connection;
}
