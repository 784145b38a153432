/* Socket addresses as text: HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. */
#pragma once

#include <netinet/in.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    ADDRESS_TEXT_SIZE = 320,
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct host_port {
    char host[256];
    uint16_t port; /* 0 if the text had none */
};

bool address_split(const char *text, struct host_port *parts, struct error *error);
void address_join(const struct host_port *parts, char text[ADDRESS_TEXT_SIZE]);

/* Blocks while a name resolves. A name with both kinds of address gives its IPv4 one. */
bool address_resolve(const char *text, union address *address, struct error *error);
struct host_port address_parts(const union address *address);
socklen_t address_size(const union address *address);
bool address_is_wildcard(const union address *address);

/* The address of this host from which `remote` is reached. It sends nothing. */
bool address_facing(const union address *remote, union address *local, struct error *error);
