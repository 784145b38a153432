#include "client/daemon/dis/sockets.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 4 << 20,
};

static void say(struct dis_network *network, const char *text)
{
    /* A supervisor puts the daemon's name before each line. */
    if (((struct dis_sockets *)network)->daemon->flags.supervised)
        fprintf(stderr, "%s\n", text);
    else
        fprintf(stderr, "%s: %s\n", g_get_prgname(), text);
}

static bool is_multicast(const union address *address)
{
    return address->any.sa_family == AF_INET ? IN_MULTICAST(ntohl(address->v4.sin_addr.s_addr))
                                             : IN6_IS_ADDR_MULTICAST(&address->v6.sin6_addr);
}

/* Only the kernel knows each subnet's broadcast address. It refuses to connect to one, and sends nothing. */
static bool reaches_many(const union address *address)
{
    const int probe = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const bool broadcast =
        probe >= 0 && connect(probe, &address->any, address_size(address)) && errno == EACCES;
    if (probe >= 0)
        close(probe);
    return broadcast || is_multicast(address);
}

static int open_socket(struct dis_sockets *sockets, uv_udp_t *handle, const union address *address)
{
    const int failure = uv_udp_init_ex(&sockets->daemon->loop, handle, address->any.sa_family);
    if (failure)
        return failure;
    uv_recv_buffer_size((uv_handle_t *)handle, &(int){BUFFER_SIZE});
    return uv_send_buffer_size((uv_handle_t *)handle, &(int){BUFFER_SIZE});
}

static bool resolve_destination(struct dis_sockets *sockets, const struct dis_options *options,
                                struct error *error)
{
    if (!options->send)
        return true;
    if (!address_resolve(options->send, &sockets->destination, error))
        return error_context(error, "dis-send");
    return address_parts(&sockets->destination).port ||
           error_input(error, "dis-send: nothing can be sent to port 0");
}

/* By name or address. With none asked for it is 0, which leaves the choice to the routing table. */
static bool find_interface(const char *wanted, unsigned *index, struct error *error)
{
    struct ifaddrs *interfaces = NULL;
    *index = 0;
    if (!wanted)
        return true;
    if (getifaddrs(&interfaces))
        return error_failed(error, "cannot list the network interfaces: %s", strerror(errno));
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next) {
        char address[INET6_ADDRSTRLEN] = "";
        if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_PACKET) /* once for each interface */
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", entry->ifa_name);
        else if (entry->ifa_addr)
            uv_ip_name(entry->ifa_addr, address, sizeof address);
        if (!g_ascii_strcasecmp(wanted, entry->ifa_name) || !g_ascii_strcasecmp(wanted, address))
            *index = if_nametoindex(entry->ifa_name);
    }
    freeifaddrs(interfaces);
    return *index ||
           error_input(error, "dis-interface: no interface has the name or address '%s'; there are %s",
                       wanted, names->str);
}

/* libuv knows an IPv4 interface only by its address, which it need not have. Returns a libuv error, or 0. */
static int set_option(uv_udp_t *handle, int level, int name, const void *value, socklen_t size)
{
    uv_os_fd_t descriptor = -1;
    uv_fileno((uv_handle_t *)handle, &descriptor);
    return setsockopt(descriptor, level, name, value, size) ? uv_translate_sys_error(errno) : 0;
}

static int send_through(struct dis_sockets *sockets)
{
    const struct ip_mreqn request = {.imr_ifindex = (int)sockets->interface};
    return sockets->destination.any.sa_family == AF_INET
               ? set_option(&sockets->out, IPPROTO_IP, IP_MULTICAST_IF, &request, sizeof request)
               : set_option(&sockets->out, IPPROTO_IPV6, IPV6_MULTICAST_IF, &request.imr_ifindex,
                            sizeof(int));
}

static bool join_group(struct dis_sockets *sockets, const struct dis_options *options, struct error *error)
{
    const union address *group = &sockets->address;
    struct group_req request = {0};
    if (!find_interface(options->interface, &sockets->interface, error))
        return false;
    request.gr_interface = sockets->interface;
    sockets->joined = true;
    if (!is_multicast(group))
        return !options->interface || (options->send && is_multicast(&sockets->destination)) ||
               error_input(error,
                           "dis-interface is for multicast, but neither dis-listen nor dis-send is a group");
    memcpy(&request.gr_group, group, address_size(group));
    int failure = set_option(&sockets->in, group->any.sa_family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6,
                             MCAST_JOIN_GROUP, &request, sizeof request);
    /* Else the socket also hears the group on any interface where another program has joined it. */
    if (!failure && options->interface && group->any.sa_family == AF_INET)
        failure = set_option(&sockets->in, IPPROTO_IP, IP_MULTICAST_ALL, &(int){0}, sizeof(int));
    if (failure == UV_ENODEV && !options->interface)
        return error_input(error, "no route leads to %s; name the exercise's network with --dis-interface",
                           options->listen);
    return !failure || error_failed(error, "cannot join %s: %s", options->listen, uv_strerror(failure));
}

bool dis_sockets_listen(struct dis_sockets *sockets, const struct dis_options *options, struct error *error)
{
    union address *address = &sockets->address;
    if (!address_resolve(options->listen, address, error))
        return error_context(error, "dis-listen");
    if (!resolve_destination(sockets, options, error))
        return false;
    /* Programs on one host share an exercise's port. With unicast, one would take the others' datagrams. */
    const bool shared = reaches_many(address) || (options->send && reaches_many(&sockets->destination));
    int failure = open_socket(sockets, &sockets->in, address);
    if (!failure)
        failure = uv_udp_bind(&sockets->in, &address->any, shared ? UV_UDP_REUSEADDR : 0);
    sockets->listening = !failure;
    if (failure)
        return error_failed(error, "cannot listen for DIS on %s: %s", options->listen, uv_strerror(failure));
    /* Started by hand, it may yet learn its interface from the scenario. */
    return (!options->interface && !sockets->daemon->flags.supervised) || join_group(sockets, options, error);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct dis_sockets *sockets = CONTAINER_OF(handle, struct dis_sockets, in);
    *buffer = uv_buf_init(sockets->datagram, sizeof sockets->datagram);
}

static void on_datagram(uv_udp_t *handle, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *from,
                        unsigned flags)
{
    (void)flags;
    const struct daemon *daemon = CONTAINER_OF(handle, struct dis_sockets, in)->daemon;
    if (size >= 0 && from)
        gateway_take(daemon->core, (struct bytes){(const uint8_t *)buffer->base, (size_t)size},
                     io_now(daemon->io));
}

/* Under a supervisor, only if the port was left to the kernel. */
static void say_where(struct dis_sockets *sockets, const char *asked)
{
    if (sockets->daemon->flags.supervised && !g_str_has_suffix(asked, ":0"))
        return;
    union address bound;
    uv_udp_getsockname(&sockets->in, &bound.any, &(int){sizeof bound});
    const struct host_port parts = address_parts(&bound);
    char address[ADDRESS_TEXT_SIZE];
    address_join(&parts, address);
    g_autofree char *text = g_strconcat("listening for DIS on ", address, NULL);
    say(&sockets->network, text);
}

static bool open_network(struct dis_network *network, const struct dis_options *options, struct error *error)
{
    struct dis_sockets *sockets = (struct dis_sockets *)network;
    if (!(sockets->listening ? resolve_destination : dis_sockets_listen)(sockets, options, error))
        return false;
    const bool sends_to_group = options->send && is_multicast(&sockets->destination);
    if (!sockets->joined && !join_group(sockets, options, error))
        return false;
    int failure = options->send ? open_socket(sockets, &sockets->out, &sockets->destination) : 0;
    if (!failure && options->send)
        failure = uv_udp_set_broadcast(&sockets->out, 1);
    if (!failure && sends_to_group && sockets->interface)
        failure = send_through(sockets);
    if (!failure)
        failure = uv_udp_recv_start(&sockets->in, lend_buffer, on_datagram);
    if (failure)
        return error_failed(error, "cannot open a socket for DIS: %s", uv_strerror(failure));
    say_where(sockets, options->listen);
    return true;
}

static bool send_pdu(struct dis_network *network, struct bytes pdu)
{
    struct dis_sockets *sockets = (struct dis_sockets *)network;
    const uv_buf_t buffer = uv_buf_init((char *)pdu.data, (unsigned)pdu.size);
    const int sent = uv_udp_try_send(&sockets->out, &buffer, 1, &sockets->destination.any);
    if (sent < 0 && !sockets->send_failed) {
        g_autofree char *text = g_strdup_printf("cannot send to the dis-send address: %s", uv_strerror(sent));
        say(network, text);
        sockets->send_failed = true;
    }
    return sent >= 0;
}

void dis_sockets_report_drops(struct dis_sockets *sockets)
{
    uv_os_fd_t descriptor = -1;
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    socklen_t size = sizeof memory;
    if (!sockets->listening || uv_fileno((uv_handle_t *)&sockets->in, &descriptor) ||
        getsockopt(descriptor, SOL_SOCKET, SO_MEMINFO, memory, &size) || !memory[SK_MEMINFO_DROPS])
        return;
    g_autofree char *text = g_strdup_printf(
        "the kernel dropped %u DIS datagrams unread; raise net.core.rmem_max", memory[SK_MEMINFO_DROPS]);
    say(&sockets->network, text);
}

void dis_sockets_init(struct dis_sockets *sockets, struct daemon *daemon)
{
    sockets->network = (struct dis_network){open_network, send_pdu, say};
    sockets->daemon = daemon;
}
