/* Makes a driver, and opens sockets for a core and its daemon. */
#include <errno.h>
#include <sodium.h>
#include <sys/timerfd.h>

#include "common/base/clocks.h"
#include "common/io/sockets.h"

enum {
    PORT_ATTEMPTS = 50,
};

static struct io *io_of(struct driver *driver)
{
    return CONTAINER_OF(driver, struct io, driver);
}

static bool resolve(struct io *io, const char *text)
{
    if (io->resolved_text && !strcmp(text, io->resolved_text))
        return true;
    struct error error;
    free(io->resolved_text);
    io->resolved_text = address_resolve(text, &io->resolved, &error) ? strdup(text) : NULL;
    return io->resolved_text;
}

static channel_id driver_connect(struct driver *driver, const char *address, enum transport transport,
                                 void *owner)
{
    struct io *io = io_of(driver);
    struct socket *socket = socket_new(io, transport, owner);
    int failure = UV_EAI_NONAME;
    if (resolve(io, address))
        failure = transport == TRANSPORT_TCP ? stream_connect(socket, &io->resolved)
                                             : datagram_connect(socket, &io->resolved);
    if (failure)
        socket_break(socket, failure);
    return socket->id;
}

static void driver_own(struct driver *driver, channel_id channel, void *owner, bool trusted)
{
    struct socket *socket = socket_find(io_of(driver), channel);
    if (!socket)
        return;
    socket->owner = owner;
    stranger_promote(socket, trusted);
}

static void driver_send(struct driver *driver, channel_id channel, const struct endpoint *to,
                        struct bytes bytes)
{
    struct socket *socket = socket_find(io_of(driver), channel);
    if (!socket_is_usable(socket))
        io_count(io_of(driver), COUNT_SEND_DROPS, 1);
    else if (socket->transport == TRANSPORT_TCP)
        stream_send(socket, bytes);
    else
        datagram_send(socket, to, bytes);
}

static size_t driver_backlog(struct driver *driver, channel_id channel)
{
    const struct socket *socket = socket_find(io_of(driver), channel);
    return socket_is_usable(socket) ? uv_stream_get_write_queue_size(&socket->handle.stream) : 0;
}

static void driver_close(struct driver *driver, channel_id channel)
{
    struct socket *socket = socket_find(io_of(driver), channel);
    if (socket)
        socket_close(socket);
}

static size_t driver_size_port(struct driver *driver, size_t size)
{
    struct io *io = io_of(driver);
    return io->port_count ? port_make_room(io, size) : 0;
}

static void driver_random(struct driver *driver, void *bytes, size_t size)
{
    (void)driver;
    randombytes_buf(bytes, size);
}

/* By CPU time, not the wall clock: a server that shares its core must still do all of its work. */
static nanos driver_work(struct driver *driver, nanos duration)
{
    struct io *io = io_of(driver);
    io->work_owed += duration;
    if (io->work_owed <= 0)
        return 0;
    const nanos began = io_now(io), end = clock_read(CLOCK_THREAD_CPUTIME_ID) + io->work_owed;
    while (io->work_owed > 0)
        io->work_owed = end - clock_read(CLOCK_THREAD_CPUTIME_ID);
    return io_now(io) - began;
}

static const struct driver DRIVER = {driver_connect, driver_own,       driver_send,   driver_backlog,
                                     driver_close,   driver_size_port, driver_random, driver_work};

struct io *io_new(uv_loop_t *loop, struct error *error)
{
    const int alarm = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (alarm < 0) {
        error_set(error, STATUS_FAILED, "cannot create a timer: %s", strerror(errno));
        return NULL;
    }
    struct io *io = NEW(struct io);
    *io = (struct io){
        .driver = DRIVER,
        .loop = loop,
        .origin = uv_hrtime(),
        .alarm_descriptor = alarm,
        .alarm_time = NEVER,
        .open_handles = 2,
        .waiting_since = NEVER,
        .link_queue.queued_since = NEVER,
    };
    list_init(&io->broken);
    list_init(&io->silent.sockets);
    list_init(&io->greeted.sockets);
    uv_prepare_init(loop, &io->before_wait);
    uv_poll_init(loop, &io->alarm, alarm);
    io->before_wait.data = io->alarm.data = io;
    return io;
}

static int listen_once(struct io *io, union address *address, bool datagrams)
{
    struct socket *listener = socket_new(io, TRANSPORT_TCP, NULL);
    struct socket *port = datagrams ? socket_new(io, TRANSPORT_UDP, NULL) : NULL;
    int failure = stream_listen(listener, address);
    if (!failure && port)
        failure = datagram_listen(port, address);
    if (!failure)
        return 0;
    socket_close(listener);
    if (port)
        socket_close(port);
    return failure;
}

bool io_listen(struct io *io, union address *address, bool datagrams, struct error *error)
{
    const union address asked = *address;
    const struct host_port parts = address_parts(&asked);
    int failure = listen_once(io, address, datagrams);
    /* A port that is free for streams may be taken for datagrams. */
    for (int attempt = 1; failure == UV_EADDRINUSE && !parts.port && attempt < PORT_ATTEMPTS; attempt++) {
        *address = asked;
        failure = listen_once(io, address, datagrams);
    }
    char text[ADDRESS_TEXT_SIZE];
    address_join(&parts, text);
    return !failure || error_failed(error, "cannot listen on %s: %s", text, uv_strerror(failure));
}

channel_id io_adopt(struct io *io, int descriptor, void *owner)
{
    struct socket *socket = socket_new(io, TRANSPORT_TCP, owner);
    const int failure = stream_adopt(socket, descriptor);
    if (failure)
        socket_break(socket, failure);
    return socket->id;
}
