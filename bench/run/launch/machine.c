#include "bench/run/launch/machine.h"

#include <glib.h>
#include <sched.h>
#include <unistd.h>
#include <uv.h>

#include "common/io/address.h"
#include "common/part/cores.h"

char *machine_program_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return program ? g_path_get_dirname(program) : g_strdup(".");
}

char *machine_program(const char *name)
{
    g_autofree char *folder = machine_program_folder();
    return g_build_filename(folder, name, NULL);
}

/* The lowest-numbered hardware thread of the same core. */
static size_t first_sibling(size_t cpu)
{
    g_autofree char *path =
        g_strdup_printf("/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? MIN(strtoul(text, NULL, 10), cpu) : cpu;
}

json_t *machine_cores(void)
{
    json_auto_t *allowed = cores_allowed();
    GString *threads[CPU_SETSIZE] = {0};
    for (size_t i = 0; i < json_array_size(allowed); i++) {
        const size_t cpu = (size_t)json_integer_value(json_array_get(allowed, i));
        GString **core = &threads[first_sibling(cpu)];
        *core = *core ? g_string_append_c(*core, ',') : g_string_new("");
        g_string_append_printf(*core, "%zu", cpu);
    }
    json_t *cores = json_array();
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!threads[cpu])
            continue;
        json_array_append_new(cores, json_string(threads[cpu]->str));
        g_string_free(threads[cpu], TRUE);
    }
    return cores;
}

bool address_is_loopback(const char *address)
{
    return g_hostname_is_ip_address(address) ? g_str_has_prefix(address, "127.") || !strcmp(address, "::1")
                                             : !g_ascii_strcasecmp(address, "localhost");
}

static char *in_brackets_if_ipv6(const char *address)
{
    return g_strdup_printf(strchr(address, ':') ? "[%s]" : "%s", address);
}

static bool can_bind(const union address *address)
{
    const int descriptor = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return false;
    const bool bound = !bind(descriptor, &address->any, address_size(address));
    close(descriptor);
    return bound;
}

/* Where others are most likely to reach a daemon that listens on every address. */
static char *outward_address(int family)
{
    char text[INET6_ADDRSTRLEN];
    g_strlcpy(text, family == AF_INET6 ? "::1" : "127.0.0.1", sizeof text);
    uv_interface_address_t *interfaces = NULL;
    int count = 0;
    uv_interface_addresses(&interfaces, &count);
    for (int i = count; i-- > 0;) {
        const struct sockaddr_in6 *address = &interfaces[i].address.address6;
        if (!interfaces[i].is_internal && address->sin6_family == family &&
            (family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr)))
            uv_ip_name((const struct sockaddr *)address, text, sizeof text);
    }
    uv_free_interface_addresses(interfaces, count);
    return in_brackets_if_ipv6(text);
}

void machine_choose_address(const char *wanted, bool exact, char **listen, char **advertise)
{
    union address address = {.any.sa_family = AF_INET};
    struct error unresolved;
    const bool is_ours = address_resolve(wanted, &address, &unresolved) && can_bind(&address);
    const struct host_port numeric = address_parts(&address);
    /* Debian gives a machine's own name the address 127.0.1.1, which is not where the others find it. */
    if (is_ours && address_is_loopback(numeric.host) == address_is_loopback(wanted)) {
        *listen = in_brackets_if_ipv6(numeric.host);
        *advertise =
            address_is_wildcard(&address) ? outward_address(address.any.sa_family) : g_strdup(*listen);
        return;
    }
    /* The others' traffic arrives at an address that we cannot know. */
    const char *wildcard = address.any.sa_family == AF_INET6 ? "[::]" : "0.0.0.0";
    *advertise = in_brackets_if_ipv6(wanted);
    *listen = g_strdup(exact ? *advertise : wildcard);
}
