/* The gateway's UDP sockets toward DIS. They close with the daemon's loop. */
#pragma once

#include "client/dis/gateway.h"
#include "common/daemon/daemon.h"

/* A socket for each direction, since a listening address need not be able to reach the destination. */
struct dis_sockets {
    struct dis_network network;
    struct daemon *daemon;
    uv_udp_t in, out;
    bool listening, joined, send_failed;
    unsigned interface; /* for multicast; 0 for the routing table's choice */
    union address address, destination;
    char datagram[1 << 16];
};

void dis_sockets_init(struct dis_sockets *sockets, struct daemon *daemon);
/* Takes the port ahead of the world's start, so that a failure is early and no datagram is missed. */
bool dis_sockets_listen(struct dis_sockets *sockets, const struct dis_options *options, struct error *error);
/* Tells the user of datagrams that came faster than they were read. */
void dis_sockets_report_drops(struct dis_sockets *sockets);
