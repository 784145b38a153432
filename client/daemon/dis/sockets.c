#include "client/daemon/dis/sockets.h"

#include <errno.h>
#include <linux/sock_diag.h>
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

bool dis_sockets_listen(struct dis_sockets *sockets, const struct dis_options *options, struct error *error)
{
    union address address;
    if (!address_resolve(options->listen, &address, error))
        return error_context(error, "dis-listen");
    if (!resolve_destination(sockets, options, error))
        return false;
    /* Programs on one host share an exercise's port. With unicast, one would take the others' datagrams. */
    const bool shared = reaches_many(&address) || (options->send && reaches_many(&sockets->destination));
    int failure = open_socket(sockets, &sockets->in, &address);
    if (!failure)
        failure = uv_udp_bind(&sockets->in, &address.any, shared ? UV_UDP_REUSEADDR : 0);
    if (!failure && is_multicast(&address))
        failure = uv_udp_set_membership(&sockets->in, address_parts(&address).host, NULL, UV_JOIN_GROUP);
    sockets->listening = !failure;
    return !failure ||
           error_failed(error, "cannot listen for DIS on %s: %s", options->listen, uv_strerror(failure));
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
    int failure = options->send ? open_socket(sockets, &sockets->out, &sockets->destination) : 0;
    if (!failure && options->send)
        failure = uv_udp_set_broadcast(&sockets->out, 1);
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
