/* Accepted streams that have yet to prove the secret or a token. Thousands may be honest clients that all
 * connect at once, so they can have every descriptor that nothing else needs, and lose it when something
 * does. */
#include <sys/resource.h>

#include "common/io/sockets.h"

#define STRANGER_PATIENCE (10 * SECOND)

enum {
    MOST_STRANGERS = 1 << 16,
    OTHER_DESCRIPTORS = 32, /* logfiles, libuv's own, and the connection that is being accepted */
};

void stranger_line_up(struct socket *socket, struct strangers *queue)
{
    stranger_forget(socket);
    socket->queue = queue;
    socket->queued = io_now(socket->io);
    queue->count++;
    list_append(&queue->sockets, &socket->node);
}

static struct socket *oldest_of(const struct strangers *queue)
{
    return queue->count ? CONTAINER_OF(list_first(&queue->sockets), struct socket, node) : NULL;
}

static size_t stranger_count(const struct io *io)
{
    return io->silent.count + io->greeted.count;
}

/* Negative when there are too many sockets. */
static int64_t descriptors_left(const struct io *io)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int64_t)limit.rlim_cur - OTHER_DESCRIPTORS -
           (int64_t)(io->channels.count - io->spare_channels.count);
}

void stranger_promote(struct socket *socket, bool trusted)
{
    struct io *io = socket->io;
    if (!socket->queue)
        return;
    if (!trusted)
        stranger_line_up(socket, &io->greeted);
    else if (descriptors_left(io) + (int64_t)stranger_count(io) > 1)
        stranger_forget(socket);
    else /* libuv would close every later connection without a word. */
        socket_break(socket, UV_EMFILE);
}

/* The longer queue gives way, so a flood of one kind pushes out only its own. */
struct socket *stranger_in_the_way(const struct io *io)
{
    if (stranger_count(io) < MOST_STRANGERS && descriptors_left(io) >= 0)
        return NULL;
    return oldest_of(io->silent.count > io->greeted.count ? &io->silent : &io->greeted);
}

static nanos expire(const struct strangers *queue, nanos now)
{
    struct socket *oldest;
    while ((oldest = oldest_of(queue)) && oldest->queued + STRANGER_PATIENCE <= now)
        socket_break(oldest, UV_ETIMEDOUT);
    return oldest ? oldest->queued + STRANGER_PATIENCE : NEVER;
}

nanos strangers_expire(struct io *io, nanos now)
{
    return nanos_min(expire(&io->silent, now), expire(&io->greeted, now));
}
