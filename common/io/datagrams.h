/* UDP, on sockets that libuv only polls: its own UDP handle cannot reply from the address that was called,
 * report the kernel's drops, or pass a run of datagrams through the kernel as one (GSO and GRO).
 * datagrams.c opens the sockets, and datagrams_in.c and datagrams_out.c carry their traffic. */
#pragma once

#include "common/io/sockets.h"

enum {
    BATCH = 32,
    SLOT_SIZE = 65536 + 192, /* a whole run of datagrams; the odd part spreads slots over cache sets */
    OUTPUT_SIZE = 1 << 18,
};

union control {
    char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo)) + 3 * CMSG_SPACE(sizeof(int))];
    size_t alignment;
};

struct batch {
    struct mmsghdr messages[BATCH];
    struct iovec vectors[BATCH];
    union address names[BATCH];
    union control controls[BATCH];
};

struct datagram_batches {
    struct batch in, out;
    struct socket *sender; /* of everything in `out` */
    struct endpoint destinations[BATCH];
    unsigned out_count;
    size_t output_used;
    uint8_t output[OUTPUT_SIZE];
    uint8_t input[BATCH][SLOT_SIZE];
};

static inline int datagram_set_option(const struct socket *socket, int level, int name, int value)
{
    return setsockopt(socket->descriptor, level, name, &value, sizeof value);
}

/* `so_far` is the kernel's count for the socket. */
void datagram_count_drops(struct socket *socket, uint32_t so_far);
/* Empties the socket's queue of ICMP and other errors, which takes room from its receive buffer. */
void datagram_discard_errors(const struct socket *socket);

void datagram_take_runs(struct socket *socket);
int datagram_start_reading(struct socket *socket);

bool kernel_splits_runs(void);
