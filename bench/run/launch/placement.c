#include "bench/run/launch/placement.h"

#include <math.h>

#include "bench/run/check/check.h"
#include "common/io/buffers.h"
#include "common/scenario/network.h"

enum {
    AVATARS_WORTH_A_PROCESS = 250,
    OTHER_DESCRIPTORS =
        24, /* that any process needs for its loop, its files and a moment's look at one more */
    PIPES_TO_A_DAEMON = 3,
};

static struct host *host_at(const struct placement *placement, unsigned index)
{
    return placement->hosts->pdata[index];
}

static bool takes_servers(const struct host *host)
{
    return host->servers || host->fixed_servers;
}

static uint32_t divide_up(uint64_t total, uint64_t parts)
{
    return (uint32_t)((total + parts - 1) / parts);
}

/* Hosts without a role take the one that nobody has, or else half of them each. */
static void give_roles(GPtrArray *hosts, uint32_t servers)
{
    g_autoptr(GPtrArray) idle = g_ptr_array_new();
    bool any_bots = false, any_servers = false;
    uint32_t fixed = 0;
    for (guint i = 0; i < hosts->len; i++) {
        struct host *host = hosts->pdata[i];
        any_bots |= host->bots;
        any_servers |= host->servers;
        fixed += host->fixed_servers;
        if (!host->main && !host->bots && !takes_servers(host))
            g_ptr_array_add(idle, host);
    }
    any_servers |= fixed >= servers;
    guint for_servers = MIN(divide_up(idle->len, 2), servers - MIN(fixed, servers));
    if (any_servers != any_bots)
        for_servers = any_bots ? idle->len : 0;
    for (guint i = 0; i < idle->len; i++) {
        struct host *host = idle->pdata[i];
        host->servers = i < for_servers;
        host->bots = i >= for_servers || (idle->len == 1 && !any_bots);
    }
}

/* The emptiest host among those with fixed room left, else those without a limit, else any with servers. */
static unsigned next_server_host(const struct placement *placement, bool *has_room)
{
    unsigned best = 0;
    int best_rank = 0;
    for (unsigned i = 0; i < placement->hosts->len; i++) {
        const struct host *host = host_at(placement, i);
        const uint32_t held = placement->shares[i].serving;
        const int rank = held < host->fixed_servers ? 3 : host->servers ? 2 : takes_servers(host);
        if (rank > best_rank || (rank == best_rank && held < placement->shares[best].serving)) {
            best = i;
            best_rank = rank;
        }
    }
    *has_room = best_rank > 1;
    return best;
}

static bool seat_server(struct placement *placement)
{
    bool has_room;
    const struct server_seat seat = {.host = next_server_host(placement, &has_room)};
    struct share *share = &placement->shares[seat.host];
    share->serving++;
    share->servers = MAX(share->servers, share->serving);
    g_array_append_val(placement->servers, seat);
    return has_room;
}

void placement_add_server(struct placement *placement)
{
    seat_server(placement);
}

void placement_reuse_seat(struct placement *placement, uint32_t server, unsigned taken)
{
    for (unsigned i = 0; i < taken; i++) {
        const struct server_seat seat = g_array_index(placement->servers, struct server_seat, i);
        if (seat.server == server)
            g_array_insert_val(placement->servers, taken, seat);
    }
}

/* A server may be drained and then killed. */
static void vacate_seat(struct placement *placement, uint32_t server)
{
    struct server_seat *seat = &g_array_index(placement->servers, struct server_seat, server);
    placement->shares[seat->host].serving -= !seat->vacated;
    seat->vacated = true;
}

static void follow_actions(struct placement *placement, const struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->action_count; i++) {
        const struct timed_action *action = &scenario->actions[i];
        if (action->time > scenario_window(scenario).end)
            return;
        if (action->action == ACTION_ADD_SERVER)
            seat_server(placement);
        else if (!scenario->pin && (action->action == ACTION_KILL || action->action == ACTION_DRAIN))
            vacate_seat(placement, action->server);
    }
}

bool placement_deal(struct placement *placement, GPtrArray *hosts, const struct scenario *scenario,
                    struct error *error)
{
    *placement = (struct placement){
        .hosts = hosts,
        .shares = g_new0(struct share, hosts->len),
        .servers = g_array_new(FALSE, FALSE, sizeof(struct server_seat)),
    };
    const uint32_t most = scenario->autoscale.most;
    give_roles(hosts, scenario_servers_planned(scenario));
    bool any_bots = false;
    for (unsigned i = 0; i < hosts->len; i++) {
        any_bots |= host_at(placement, i)->bots;
        if (host_at(placement, i)->main)
            placement->main_host = i;
    }
    if (!any_bots)
        return error_input(error, "no host takes the bots; add `bots` to a line");
    const uint32_t seats = MAX(scenario->servers, most);
    for (uint32_t i = 0; i < seats; i++)
        if (!seat_server(placement))
            return error_input(error, "the hosts take %u of the %u servers; add `servers` to a line", i,
                               seats);
    if (!most)
        follow_actions(placement, scenario);
    return true;
}

static uint32_t avatar_sockets(const struct scenario *scenario)
{
    const uint32_t in_use = divide_up(scenario->avatars, scenario->bots_per_socket);
    if (!scenario->lifetime || scenario->bots_per_socket > 1)
        return in_use;
    /* An avatar's own socket stays open for a while after it has left, for its last ACKs. */
    const nanos lingering = nanos_min(scenario_patience(scenario), scenario_window(scenario).end);
    return (uint32_t)fmin(ceil(in_use * (1 + (double)lingering / (double)scenario->lifetime)), UINT32_MAX);
}

/* A quarter is kept back: shares are not exactly even, and a handoff takes a second socket. */
static uint64_t sockets_that_fit(const struct host *host)
{
    return (MAX(host->descriptor_limit, OTHER_DESCRIPTORS + 2) - OTHER_DESCRIPTORS) * 3 / 4;
}

/* `needed` is beside those that any process needs. */
static bool check_descriptors(const struct host *host, const char *who, uint64_t needed, const char *way_out,
                              struct error *error)
{
    return needed + OTHER_DESCRIPTORS <= host->descriptor_limit ||
           error_input(error,
                       "%s would need about %" G_GUINT64_FORMAT
                       " open files, over the limit of %" G_GUINT64_FORMAT
                       " open files on %s; raise the hard limit (ulimit -Hn), or use %s",
                       who, needed + OTHER_DESCRIPTORS, host->descriptor_limit, host->name, way_out);
}

static bool check_server_descriptors(const struct placement *placement, const struct scenario *scenario,
                                     struct error *error)
{
    const bool is_tcp = scenario->transport == TRANSPORT_TCP;
    const uint64_t sockets = PORT_SOCKET_LIMIT + scenario->servers +
                             (is_tcp ? divide_up(avatar_sockets(scenario), scenario->servers) : 0);
    const char *way_out = is_tcp ? "more servers, --bots-per-socket or --transport udp" : "fewer servers";
    for (unsigned i = 0; i < placement->hosts->len; i++)
        if (placement->shares[i].servers &&
            !check_descriptors(host_at(placement, i), "each server", sockets, way_out, error))
            return false;
    return true;
}

/* A low limit asks for many bots processes, and those who look after them are under the same limit. */
static bool check_supervisor_descriptors(const struct placement *placement, const struct scenario *scenario,
                                         struct error *error)
{
    const char *way_out = placement->bots > scenario->servers
                              ? "--bots-per-socket, so that fewer bots processes will do"
                              : "fewer servers, or more hosts";
    for (unsigned i = 0; i < placement->hosts->len; i++) {
        const uint64_t daemons =
            placement->shares[i].servers + placement->shares[i].bots + (i == placement->main_host);
        g_autofree char *who = g_strdup_printf("starting %" G_GUINT64_FORMAT " processes", daemons);
        if (!check_descriptors(host_at(placement, i), who, daemons * PIPES_TO_A_DAEMON, way_out, error))
            return false;
    }
    return check_descriptors(host_at(placement, placement->main_host), "the main server",
                             scenario->servers + placement->bots, way_out, error);
}

static uint32_t spare_cores(const struct placement *placement, unsigned index)
{
    const uint32_t cores = host_at(placement, index)->usable_cores,
                   servers = placement->shares[index].servers;
    return cores > servers ? cores - servers : 1;
}

/* Every bots host gets a process before any gets a second; after that they go by spare cores. */
static unsigned next_bots_host(const struct placement *placement)
{
    unsigned best = 0;
    double lightest = G_MAXDOUBLE;
    for (unsigned i = 0; i < placement->hosts->len; i++) {
        const uint32_t held = placement->shares[i].bots;
        const double load = held ? (held + 1.0) / spare_cores(placement, i) : 0;
        if (host_at(placement, i)->bots && load < lightest) {
            best = i;
            lightest = load;
        }
    }
    return best;
}

static bool place_bots(struct placement *placement, const struct scenario *scenario, uint32_t wanted,
                       struct error *error)
{
    uint32_t bots_hosts = 0, cores = 0;
    const struct host *tightest = host_at(placement, next_bots_host(placement));
    for (unsigned i = 0; i < placement->hosts->len; i++) {
        const struct host *host = host_at(placement, i);
        if (!host->bots)
            continue;
        bots_hosts++;
        cores += spare_cores(placement, i);
        tightest = host->descriptor_limit < tightest->descriptor_limit ? host : tightest;
    }
    const uint32_t sockets = avatar_sockets(scenario);
    const uint32_t useful = MAX(bots_hosts, MIN(cores, scenario->avatars / AVATARS_WORTH_A_PROCESS));
    const uint32_t chosen = MAX(MIN(useful, sockets), divide_up(sockets, sockets_that_fit(tightest)));
    placement->bots = CLAMP(wanted ? wanted : chosen, 1, BOTS_PROCESS_LIMIT);
    if (!check_descriptors(tightest, "each bots process", divide_up(sockets, placement->bots),
                           wanted ? "more --bots-processes or --bots-per-socket" : "--bots-per-socket",
                           error))
        return false;
    for (uint32_t i = 0; i < placement->bots; i++)
        placement->shares[next_bots_host(placement)].bots++;
    return true;
}

/* Whole cores where there are enough, else single hardware threads. */
static GStrv pinnable_cores(const struct host *host, uint32_t needed)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < host->cores->len; i++) {
        g_auto(GStrv) parts = g_strsplit(host->cores->pdata[i], ",", host->cores->len < needed ? -1 : 1);
        g_strv_builder_addv(builder, (const char **)parts);
    }
    return g_strv_builder_end(builder);
}

static bool pin_host(struct placement *placement, unsigned index, struct error *error)
{
    struct share *share = &placement->shares[index];
    const uint32_t needed = share->servers + (share->bots > 0);
    g_auto(GStrv) cores = pinnable_cores(host_at(placement, index), needed);
    const uint32_t usable = host_at(placement, index)->usable_cores;
    if (usable < needed)
        return error_input(error, "pin needs %u cores on %s (one for each of %u servers%s), but may use %u",
                           needed, host_at(placement, index)->name, share->servers,
                           share->bots ? ", and one for the bots" : "", usable);
    share->own_cores = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < placement->servers->len; i++) {
        struct server_seat *seat = &g_array_index(placement->servers, struct server_seat, i);
        if (seat->host != index)
            continue;
        char *own = g_strdup(cores[share->own_cores->len]);
        g_ptr_array_add(share->own_cores, own);
        seat->cores = own;
    }
    share->other_cores = cores[share->servers] ? g_strjoinv(",", cores + share->servers) : NULL;
    return true;
}

bool placement_fit(struct placement *placement, const struct scenario *scenario, uint32_t wanted,
                   struct error *error)
{
    if (!check_server_descriptors(placement, scenario, error) ||
        !place_bots(placement, scenario, wanted, error) ||
        !check_supervisor_descriptors(placement, scenario, error))
        return false;
    for (unsigned i = 0; scenario->pin && i < placement->hosts->len; i++)
        if (!pin_host(placement, i, error))
            return false;
    return true;
}

void placement_clear(struct placement *placement)
{
    if (!placement->hosts)
        return;
    for (unsigned i = 0; i < placement->hosts->len; i++) {
        g_clear_pointer(&placement->shares[i].own_cores, g_ptr_array_unref);
        g_free(placement->shares[i].other_cores);
    }
    g_free(placement->shares);
    g_array_unref(placement->servers);
}
