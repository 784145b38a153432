#include "common/io/address.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_port(const char *text, uint16_t *port)
{
    char *end = NULL;
    const unsigned long number = strtoul(text, &end, 10);
    *port = (uint16_t)number;
    return *text >= '0' && *text <= '9' && !*end && number <= UINT16_MAX;
}

bool address_split(const char *text, struct host_port *parts, struct error *error)
{
    *parts = (struct host_port){0};
    const bool bracketed = *text == '[';
    const bool bare_ipv6 = !bracketed && strchr(text, ':') != strrchr(text, ':');
    const char *host = text + bracketed;
    const size_t length = strcspn(host, bracketed ? "]" : bare_ipv6 ? "" : ":");
    const bool closed = !bracketed || host[length] == ']';
    const char *rest = host + length + (bracketed && closed);
    if (!length || length >= sizeof parts->host || !closed ||
        (*rest && (*rest != ':' || !read_port(rest + 1, &parts->port))))
        return error_input(error, "'%s' is not an address such as host:7000, 192.0.2.1:7000 or [::1]:7000",
                           text);
    memcpy(parts->host, host, length);
    return true;
}

void address_join(const struct host_port *parts, char text[ADDRESS_TEXT_SIZE])
{
    const bool ipv6 = strchr(parts->host, ':');
    snprintf(text, ADDRESS_TEXT_SIZE, "%s%s%s:%u", ipv6 ? "[" : "", parts->host, ipv6 ? "]" : "",
             parts->port);
}

bool address_resolve(const char *text, union address *address, struct error *error)
{
    struct host_port parts;
    if (!address_split(text, &parts, error))
        return false;
    char port[8];
    snprintf(port, sizeof port, "%u", parts.port);
    struct addrinfo *found = NULL;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const int status = getaddrinfo(parts.host, port, &hints, &found);
    if (status || !found)
        return error_input(error, "cannot resolve '%s': %s", parts.host, gai_strerror(status));
    /* Whoever listens on a name and whoever calls it must pick alike, and datagrams cannot try each. */
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *other = found; other && chosen->ai_family != AF_INET; other = other->ai_next)
        if (other->ai_family == AF_INET)
            chosen = other;
    *address = (union address){.v6 = {0}};
    memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

socklen_t address_size(const union address *address)
{
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

struct host_port address_parts(const union address *address)
{
    const bool ipv4 = address->any.sa_family == AF_INET;
    struct host_port parts = {.port = ntohs(ipv4 ? address->v4.sin_port : address->v6.sin6_port)};
    getnameinfo(&address->any, address_size(address), parts.host, sizeof parts.host, NULL, 0, NI_NUMERICHOST);
    return parts;
}

bool address_is_wildcard(const union address *address)
{
    return address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr == INADDR_ANY
                                             : IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

bool address_facing(const union address *remote, union address *local, struct error *error)
{
    socklen_t size = sizeof *local;
    const int probe = socket(remote->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const bool found = probe >= 0 && !connect(probe, &remote->any, address_size(remote)) &&
                       !getsockname(probe, &local->any, &size);
    if (!found)
        error_set(error, STATUS_FAILED, "no route to %s: %s", address_parts(remote).host, strerror(errno));
    if (probe >= 0)
        close(probe);
    return found;
}
