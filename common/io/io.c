/* The loop: when the core is advanced, what it hears, how long it waits, and how busy it is. */
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/io/sockets.h"

#define LOAD_INTERVAL (10 * MILLISECOND)
/* A buffer this full is looked at in every pass: a core that sheds by an old reading would shed until it was
 * idle. */
#define WATCHED_BACKLOG 0.1
/* A long batch of input is broken this often, so that timers and output do not wait for its end. */
#define LONGEST_PASS (500 * MICROSECOND)

struct driver *io_driver(struct io *io)
{
    return &io->driver;
}

static void free_socket(uv_handle_t *handle)
{
    struct socket *socket = (struct socket *)handle;
    free(socket->partial.items);
    free(socket);
}

void socket_close(struct socket *socket)
{
    struct io *io = socket->io;
    streams_flush(io);
    datagrams_flush(io);
    stranger_forget(socket);
    list_remove(&socket->node);
    io->channels.items[(uint32_t)socket->id].socket = NULL;
    ARRAY_PUSH(io->spare_channels) = (uint32_t)socket->id;
    socket->id = NO_CHANNEL;

    const int descriptor = socket->descriptor;
    if (descriptor >= 0)
        datagram_inspect(socket);
    if (socket->handle.any.type == UV_UNKNOWN_HANDLE)
        free_socket(&socket->handle.any);
    else
        uv_close(&socket->handle.any, free_socket);
    if (descriptor >= 0)
        close(descriptor);
}

/* Nothing that follows could be trusted to be what the scenario asked for. */
static void fail_if_exhausted(struct core *core, int failure)
{
    if (failure == UV_EMFILE || failure == UV_ENFILE)
        core_fail(core, "out of file descriptors: raise `ulimit -n`, or use --bots-per-socket");
    /* What connect() says when no port is left, for datagrams and for streams. */
    if (failure == UV_EAGAIN || failure == UV_EADDRNOTAVAIL)
        core_fail(core, "no local port or address is free for another socket: widen "
                        "net.ipv4.ip_local_port_range, or use --bots-per-socket or more hosts");
}

void sockets_report_broken(struct io *io, nanos now)
{
    struct list *node;
    while ((node = list_first(&io->broken))) {
        struct socket *socket = CONTAINER_OF(node, struct socket, node);
        void *owner = socket->owner;
        const char *cause =
            socket->failure == UV_EOF ? "the connection was closed" : uv_strerror(socket->failure);
        fail_if_exhausted(io->core, socket->failure);
        socket_close(socket);
        if (owner && io->core->state == CORE_RUNNING)
            io->core->calls.closed(io->core, owner, cause, now);
    }
}

static void measure_load(struct io *io, nanos now)
{
    const bool is_due = now - io->load_since >= LOAD_INTERVAL;
    if (io->port_count && (is_due || io->load.backlog > WATCHED_BACKLOG))
        port_inspect(io);
    if (!is_due)
        return;
    io->load.busy = 1 - (double)io->waited / (double)(now - io->load_since);
    io->load_since = now;
    io->waited = 0;
}

/* Brings the core's measures up to date, for the observer to sample. */
static void count_pass(struct io *io, nanos now)
{
    struct core *core = io->core;
    core_count(core, COUNT_BUSY_TIME, now, (uint64_t)(now - io->busy_since));
    io->busy_since = now;
    core_count(core, COUNT_DATAGRAMS_IN, now, io->uncounted.in);
    core_count(core, COUNT_DATAGRAMS_OUT, now, io->uncounted.out);
    core_count(core, COUNT_DATAGRAMS_IN_RUNS, now, io->uncounted.in_runs);
    memset(&io->uncounted, 0, sizeof io->uncounted);
    core->measures.gauges[GAUGE_RUN_REFUSAL] = io->run_refusal;
}

static struct timespec monotonic_time(const struct io *io, nanos time)
{
    const uint64_t at = io->origin + (uint64_t)nanos_max(time, 0);
    return (struct timespec){(time_t)(at / SECOND), (long)(at % SECOND)};
}

/* libuv's timers have millisecond steps, which would show in every round trip. */
static void set_alarm(struct io *io, nanos deadline)
{
    if (deadline >= io->alarm_time)
        return;
    io->alarm_time = deadline;
    const struct itimerspec alarm = {.it_value = monotonic_time(io, deadline)};
    timerfd_settime(io->alarm_descriptor, TFD_TIMER_ABSTIME, &alarm, NULL);
}

static nanos advance(struct io *io)
{
    io_stop_waiting(io);
    const nanos now = io_now(io);
    measure_load(io, now);
    link_queue_watch(io, now);
    nanos deadline = strangers_expire(io, now);
    sockets_report_broken(io, now);
    if (io->core->state == CORE_RUNNING)
        deadline = nanos_min(deadline, io->core->calls.advance(io->core, now, io->load));
    streams_flush(io);
    datagrams_flush(io);
    count_pass(io, now);
    if (io->observer)
        deadline = nanos_min(deadline, io->observer(io->observer_context, now));
    io->advanced = io_now(io);
    return list_first(&io->broken) ? now : deadline;
}

void io_advance(struct io *io)
{
    const nanos deadline = advance(io);
    /* Always set: that is what clears an alarm that has rung. */
    set_alarm(io, nanos_min(deadline, io->advanced + 60 * SECOND));
}

void socket_deliver(struct socket *socket, const struct endpoint *from, struct bytes bytes)
{
    struct io *io = socket->io;
    if (!io->core || io->core->state != CORE_RUNNING)
        return;
    const nanos now = io_now(io);
    io->core->calls.receive(io->core, &(struct packet){socket->id, socket->owner, from, bytes}, now);
    if (now - io->advanced > LONGEST_PASS && !list_first(&io->broken))
        advance(io);
}

static void on_before_wait(uv_prepare_t *handle)
{
    struct io *io = CONTAINER_OF(handle, struct io, before_wait);
    io_advance(io);
    io->waiting_since = io->advanced;
    io->passes++;
    /* Asleep here, and not on its sockets, the process costs its senders no wake-up either. */
    const nanos next_look = io->woke + io->core->input_interval;
    if (io->advanced < next_look && !io->has_unread) {
        const struct timespec time = monotonic_time(io, next_look);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
    }
    io->had_unread = io->has_unread;
    io->has_unread = false;
}

/* Waking the loop is all that it takes. Setting the alarm again clears it, so it needs no read. */
static void on_alarm(uv_poll_t *handle, int status, int events)
{
    (void)status, (void)events;
    struct io *io = CONTAINER_OF(handle, struct io, alarm);
    io->alarm_time = NEVER;
}

void io_drive(struct io *io, struct core *core, io_observer *observer, void *context)
{
    io->core = core;
    io->observer = observer;
    io->observer_context = context;
    uv_prepare_start(&io->before_wait, on_before_wait);
    uv_poll_start(&io->alarm, UV_READABLE, on_alarm);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct io *io = handle->data;
    if (--io->open_handles)
        return;
    close(io->alarm_descriptor);
    free(io->channels.items);
    free(io->spare_channels.items);
    free(io->resolved_text);
    free(io->staged.items);
    free(io->stream_input);
    free(io->batches);
    free(io);
}

void io_free(struct io *io)
{
    io->core = NULL;
    for (size_t i = 0; i < io->channels.count; i++)
        if (io->channels.items[i].socket)
            socket_close(io->channels.items[i].socket);
    uv_close((uv_handle_t *)&io->before_wait, on_handle_closed);
    uv_close((uv_handle_t *)&io->alarm, on_handle_closed);
}
