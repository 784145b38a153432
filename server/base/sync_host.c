/* The server's side of dve/sync.h, apart from sending, which is the mesh's. */
#include "server/base/sync_host.h"

#include "common/scenario/classes.h"

static struct server_base *base_of(const struct dve_sync_host *sync_host)
{
    return CONTAINER_OF(sync_host, struct server_base, host.sync_host);
}

static void send_record(struct dve_sync_host *sync_host, uint32_t peer, uint32_t kind, const void *record,
                        nanos planned)
{
    mesh_send_sync(&base_of(sync_host)->mesh, peer, kind, record, planned);
}

static uint32_t find(const struct dve_sync_host *sync_host, uint32_t avatar)
{
    return stays_find(&base_of(sync_host)->stays, avatar);
}

static nanos move_period(const struct dve_sync_host *sync_host, uint32_t avatar)
{
    return avatar_traits(base_of(sync_host)->host.scenario, avatar).move_period;
}

static void report_replicas(struct dve_sync_host *sync_host, size_t count)
{
    base_of(sync_host)->host.core.measures.gauges[GAUGE_REPLICAS] = (int64_t)count;
}

static void report_age(struct dve_sync_host *sync_host, nanos age)
{
    struct measures *measures = &base_of(sync_host)->host.core.measures;
    if (window_holds(measures->counters.window, sync_host->now))
        histogram_add(&measures->timings[TIMING_REPLICA_AGE], age);
}

bool sync_host_open(struct server_base *base, uint32_t id, struct error *error)
{
    struct host *host = &base->host;
    host->sync_host.is_added = id >= host->scenario->servers;
    host->sync_host.send = send_record;
    host->sync_host.find = find;
    host->sync_host.move_period = move_period;
    host->sync_host.report_replicas = report_replicas;
    host->sync_host.report_age = report_age;
    return technique_open(&host->technique, &host->sync_host, host->scenario, error);
}

nanos sync_host_advance(struct host *host)
{
    const struct measures *measures = &host->core.measures;
    if (!host->technique.hooks->advance || !measures->started || !host_holds_lease(host, host->now))
        return NEVER;
    if (host->run_time < 0)
        return measures->zero;
    /* Whatever was planned before the end is done, however late, and nothing after. */
    host->sync_host.now = nanos_min(host->run_time, nanos_max(host->uplink.run_end - 1, 0));
    const nanos next = host->technique.hooks->advance(host->technique.sync);
    if (next <= host->sync_host.now)
        plugin_fail(&host->technique.plugin, "advance must return a time after host->now, or DVE_NEVER");
    host->sync_host.now = host->run_time;
    return next < host->uplink.run_end ? measures->zero + next : NEVER;
}
