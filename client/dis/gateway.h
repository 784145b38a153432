/* The DIS gateway's core: entities become avatars, and the moves that those hear go out as PDUs. */
#pragma once

#include "common/link/session.h"

/* Whatever is NULL or 0 comes from the scenario. */
struct dis_options {
    const char *listen, *send, *origin;
    uint32_t exercise;     /* 0 for all */
    const char *interface; /* for multicast: its name, or one of its addresses */
};

/* The gateway's side toward DIS. */
struct dis_network {
    /* The world runs: from now on, pass datagrams to gateway_take(). */
    bool (*open)(struct dis_network *network, const struct dis_options *options, struct error *error);
    /* Only if the options have somewhere to send. False if it could not be sent. */
    bool (*send)(struct dis_network *network, struct bytes pdu);
    /* A line for the user. */
    void (*say)(struct dis_network *network, const char *text);
};

/* What it points to must outlive the core. */
struct gateway_settings {
    const char *main_address;
    struct secret secret;
    struct dis_options options;
    struct dis_network *network;
    bool says_totals; /* at the end, for a gateway whose part no launcher collects */
};

struct core *gateway_new(const struct gateway_settings *settings, struct driver *driver);
/* Advance the core afterwards. */
void gateway_take(struct core *core, struct bytes datagram, nanos now);
