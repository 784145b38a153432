/* Watches a simulation, and serves the page in the time that pacing it leaves over. */
#include "bench/pages/web/state.h"
#include "bench/support/interrupts/interrupts.h"
#include "client/bots/bots.h"
#include "common/base/memory.h"
#include "common/part/status.h"

/* Waits are in whole milliseconds, which at a high speed is many ticks. */
#define LAG_TO_MAKE_UP (10 * MILLISECOND)

enum {
    LEAST_PASSES = 4, /* in a tick: enough to accept, read and answer a request */
};

static struct watcher *watcher_of(struct sim_observer *observer)
{
    return CONTAINER_OF(observer, struct watcher, simulated.observer);
}

static void act(struct watcher *watcher, struct timed_action *action)
{
    struct error error;
    if (cluster_act(watcher->simulated.cluster, action, &error))
        monitor_acted(watcher->monitor, action);
    else
        monitor_refused(watcher->monitor, error.message);
}

static void begin(struct sim_observer *observer, struct cluster *cluster, const char *folder)
{
    (void)folder;
    struct watcher *watcher = watcher_of(observer);
    watcher->act = act;
    watcher->simulated.cluster = cluster;
    watcher_announce(watcher);
}

static void take_statuses(struct watcher *watcher, nanos run_time)
{
    const struct cluster *cluster = watcher->simulated.cluster;
    for (size_t i = 0; i < cluster->processes.count; i++) {
        struct core *core = cluster->processes.items[i]->core;
        if (!core || !core->measures.started)
            continue;
        struct recent *recent = &(struct recent){0};
        if (core->measures.role == ROLE_BOTS) {
            recent = &watcher->simulated.recent;
            bots_watch(core, recent);
        }
        json_auto_t *status = status_take(&core->measures, recent, run_time, (struct usage){0});
        monitor_status(watcher->monitor, status);
    }
    monitor_review(watcher->monitor);
    watcher->simulated.next_status = (run_time / STATUS_INTERVAL + 1) * STATUS_INTERVAL;
}

static void tick(struct sim_observer *observer, nanos run_time)
{
    struct watcher *watcher = watcher_of(observer);
    const nanos step = (nanos)((double)(run_time - watcher->monitor->time) / watcher->simulated.speed);
    /* A simulation that has fallen further behind does not race to catch up. */
    const nanos due = watcher->simulated.due =
        nanos_max(watcher->simulated.due + step, watcher_now() - LAG_TO_MAKE_UP);
    watcher->monitor->time = run_time;
    if (run_time >= watcher->simulated.next_status)
        take_statuses(watcher, run_time);
    for (int pass = 0; pass < LEAST_PASSES || (watcher_now() < due && !interrupts_count()); pass++)
        http_serve(watcher->http, interrupts_count() ? 0 : due - watcher_now());
}

static void on_logged(struct sim_observer *observer, const struct event *event)
{
    monitor_event(watcher_of(observer)->monitor, event);
}

static void end(struct sim_observer *observer)
{
    watcher_of(observer)->act = NULL;
    recent_clear(&watcher_of(observer)->simulated.recent);
}

struct sim_observer *watcher_of_sim(struct watcher *watcher)
{
    if (!watcher)
        return NULL;
    watcher->simulated.observer =
        (struct sim_observer){.begin = begin, .tick = tick, .logged = on_logged, .end = end};
    return &watcher->simulated.observer;
}
