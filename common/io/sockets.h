/* What the driver's files share. Each calls only those above it:
 *
 *   sockets.c                                the table of sockets
 *   strangers.c, drops.c, link_queue.c       what waits: unproved streams, datagrams in, packets out
 *   streams_out.c, datagrams_out.c           sending
 *   io.c                                     the loop, which advances the core and closes sockets
 *   streams.c, datagrams_in.c, datagrams.c   reading and opening
 *   driver.c                                 what a core and its daemon may ask for */
#pragma once

#include "common/base/list.h"
#include "common/io/buffers.h"
#include "common/io/io.h"

enum {
    LENGTH_SIZE = 4, /* a frame on a stream is a big-endian length and that many bytes */
};

struct strangers {
    struct list sockets; /* oldest first */
    size_t count;
};

struct socket {
    union {
        uv_handle_t any;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_poll_t poll;
    } handle; /* first, so that libuv's callbacks find the socket */
    struct io *io;
    channel_id id;
    void *owner;
    enum transport transport;
    struct list node; /* in its queue, or on the broken list */
    int failure;      /* a libuv error code */

    /* Streams. */
    struct strangers *queue; /* NULL if it is trusted */
    nanos queued;
    ARRAY(uint8_t) partial; /* the start of a frame that has not all arrived */

    /* Datagrams. */
    int descriptor;
    bool is_port, is_wildcard, takes_runs;
    bool has_small_receive_buffer, has_small_send_buffer; /* the kernel granted less than was asked for */
    uint64_t read_in_pass;
    sa_family_t family;
    uint32_t drops_counted;
};

struct channel_slot {
    struct socket *socket;
    uint32_t generation;
};

struct link_queue {
    nanos looked;
    nanos queued_since; /* NEVER if there is no queue */
    nanos seen;         /* when a queue was last found */
    nanos counted_until;
    size_t next_channel;
};

struct datagram_batches;

struct io {
    struct driver driver;
    uv_loop_t *loop;
    struct core *core;
    io_observer *observer;
    void *observer_context;
    uint64_t origin; /* on libuv's clock */

    uv_prepare_t before_wait;
    uv_poll_t alarm;
    int alarm_descriptor;
    nanos alarm_time, woke, advanced;
    bool has_unread, had_unread; /* a socket filled its batch in this pass, or in the last */
    int open_handles;            /* how many of the two handles above are open */
    uint64_t passes;             /* of the loop */

    nanos waiting_since, waited, load_since; /* waiting_since is NEVER while at work */
    nanos busy_since;                        /* all the time since then was busy, and is not yet counted */
    struct load load;
    nanos work_owed; /* negative after overshooting */

    ARRAY(struct channel_slot) channels;
    ARRAY(uint32_t) spare_channels;
    struct list broken;               /* failed sockets that the core has yet to hear of */
    struct strangers silent, greeted; /* before and after the first step of a handshake */

    /* The datagram port has several sockets if one is granted too little room. */
    struct socket *port[PORT_SOCKET_LIMIT];
    size_t port_count, port_sender; /* the index of the one that sends */
    size_t port_room;               /* the usable size asked of them together */
    union address port_address;
    bool port_is_behind; /* a read has filled its batch since the last inspection */

    enum run_refusal run_refusal;
    struct {
        uint64_t in, out, in_runs;
    } uncounted; /* datagrams, which join the core's counters once in a pass */
    struct link_queue link_queue;

    char *resolved_text; /* the last address that was looked up */
    union address resolved;

    struct socket *staged_stream; /* frames for one stream gather here, for one write */
    ARRAY(uint8_t) staged;
    uint8_t *stream_input;
    struct datagram_batches *batches;
};

struct socket *socket_new(struct io *io, enum transport transport, void *owner);
/* NULL once it has closed. */
struct socket *socket_find(const struct io *io, channel_id channel);
void socket_close(struct socket *socket);
/* The core hears of it at the end of the pass, never from within one of its own calls. */
void socket_break(struct socket *socket, int failure);
void sockets_report_broken(struct io *io, nanos now);
bool socket_is_usable(const struct socket *socket);

/* Sizes are as the kernel charges them, with its overhead. */
struct socket_memory {
    uint32_t unread, unsent; /* `unsent` is on its way to the card: TCP's own queue is not in it */
    uint32_t drops;
};

struct socket_memory socket_memory(const struct socket *socket);

/* Call it before a read, which is most of the work of a server that sheds. */
void io_stop_waiting(struct io *io);
/* Hands a packet to the core. */
void socket_deliver(struct socket *socket, const struct endpoint *from, struct bytes bytes);
void io_count(struct io *io, enum counter counter, uint64_t amount);

/* Each returns a libuv error code. */
int stream_listen(struct socket *socket, union address *address);
int stream_connect(struct socket *socket, const union address *address);
int stream_adopt(struct socket *socket, int descriptor);
void stream_send(struct socket *socket, struct bytes bytes);
void streams_flush(struct io *io);

/* The one to close before another is admitted; NULL if there is room. */
struct socket *stranger_in_the_way(const struct io *io);
void stranger_line_up(struct socket *socket, struct strangers *queue);
void stranger_promote(struct socket *socket, bool trusted);
void stranger_forget(struct socket *socket);
/* Closes those that have waited too long, and returns when the next will have. */
nanos strangers_expire(struct io *io, nanos now);

int datagram_listen(struct socket *socket, const union address *address);
int datagram_connect(struct socket *socket, const union address *address);
void datagram_send(struct socket *socket, const struct endpoint *to, struct bytes bytes);
void datagrams_flush(struct io *io);
/* Counts the kernel's new drops. */
void datagram_inspect(struct socket *socket);
/* The same for the port, and sets the load's backlog. */
void port_inspect(struct io *io);
/* Returns the usable size that the port's receive buffers have together. */
size_t port_make_room(struct io *io, size_t size);

/* Call it before a pass sends. */
void link_queue_watch(struct io *io, nanos now);
