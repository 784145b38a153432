#include "bench/pages/web/monitor.h"

#include "bench/pages/report/arena.h"

struct monitor *monitor_new(const struct scenario *scenario, bool simulated)
{
    const struct scene_settings settings = run_scene_settings(scenario);
    struct monitor *monitor = g_new(struct monitor, 1);
    *monitor = (struct monitor){.scenario = scenario_copy(scenario),
                                .simulated = simulated,
                                .time = -1,
                                .scene = scene_new(&settings),
                                .pairs = g_array_new(FALSE, FALSE, sizeof(struct sample_pair)),
                                .stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch))};
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    scenario_free(monitor->scenario);
    scene_free(monitor->scene);
    g_array_unref(monitor->pairs);
    g_array_unref(monitor->stretches);
    g_free(monitor->answer);
    g_free(monitor);
}

double pair_rate(const struct sample_pair *pair, enum counter counter)
{
    const nanos span = pair->latest.time - pair->earlier.time;
    return span > 0
               ? (double)(pair->latest.total[counter] - pair->earlier.total[counter]) / nanos_to_seconds(span)
               : NAN;
}

struct stretch pair_stretch(const struct sample_pair *pair, bool simulated)
{
    static const enum counter COUNTERS_BY_MEASURE[ACTIVITY_MEASURES] = {
        [ACTIVITY_MOVES] = COUNT_MOVES_IN,
        [ACTIVITY_SHED] = COUNT_MOVES_SHED,
        [ACTIVITY_DELIVERIES] = COUNT_SERVER_DELIVERIES,
        [ACTIVITY_CROSS_DELIVERIES] = COUNT_CROSS_DELIVERIES,
        [ACTIVITY_SYNC_UPDATES] = COUNT_SYNC_UPDATES,
        [ACTIVITY_SYNC_REQUESTS] = COUNT_SYNC_REQUESTS,
        [ACTIVITY_RECORDS] = COUNT_MESH_RECORDS,
        [ACTIVITY_BYTES] = COUNT_MESH_BYTES,
        [ACTIVITY_ACK_BYTES] = COUNT_MESH_ACK_BYTES,
    };
    const struct sample *earlier = &pair->earlier, *latest = &pair->latest;
    struct stretch stretch = {(uint32_t)latest->id, nanos_to_seconds(earlier->time),
                              nanos_to_seconds(latest->time)};
    stretch.values[ACTIVITY_CPU] =
        simulated || latest->time <= earlier->time
            ? NAN
            : 100 * (double)(latest->usage.cpu - earlier->usage.cpu) / (double)(latest->time - earlier->time);
    stretch.values[ACTIVITY_BUSY] = latest->total[COUNT_BUSY_TIME] && latest->time > earlier->time
                                        ? 100 * fmin(sample_busy_share(earlier, latest), 1)
                                        : NAN;
    stretch.values[ACTIVITY_AVATARS] = (double)latest->gauges[GAUGE_AVATARS];
    for (size_t measure = ACTIVITY_FIRST_RATE; measure < ACTIVITY_MEASURES; measure++)
        stretch.values[measure] = pair_rate(pair, COUNTERS_BY_MEASURE[measure]);
    return stretch;
}

static struct sample_pair *pair_for(struct monitor *monitor, const char *name, const struct sample *sample)
{
    guint at = 0;
    for (; at < monitor->pairs->len; at++) {
        struct sample_pair *pair = &g_array_index(monitor->pairs, struct sample_pair, at);
        if (!strcmp(pair->name, name))
            return pair;
        if (pair->latest.role != sample->role ? pair->latest.role > sample->role
                                              : pair->latest.id > sample->id)
            break;
    }
    struct sample_pair first = {.latest = *sample};
    g_strlcpy(first.name, name, sizeof first.name);
    return &g_array_index(g_array_insert_val(monitor->pairs, at, first), struct sample_pair, at);
}

void monitor_sample(struct monitor *monitor, const char *name, const struct sample *sample)
{
    if (sample->role == ROLE_SERVER && sample->id >= SERVER_LIMIT)
        return;
    struct sample_pair *pair = pair_for(monitor, name, sample);
    pair->earlier = pair->latest;
    pair->latest = *sample;
    if (sample->role == ROLE_MAIN)
        scene_forget(monitor->scene, sample->time);
    if (sample->role != ROLE_SERVER)
        return;
    const struct stretch stretch = pair_stretch(pair, monitor->simulated);
    g_array_append_val(monitor->stretches, stretch);
    guint stale = 0;
    while (g_array_index(monitor->stretches, struct stretch, stale).to < stretch.to - HISTORY_SECONDS)
        stale++;
    g_array_remove_range(monitor->stretches, 0, stale);
}

void monitor_event(struct monitor *monitor, const struct event *event)
{
    scene_tell(monitor->scene, event, 0);
    if ((event->type == EVENT_SERVER_CREATE || event->type == EVENT_SERVER_DESTROY) &&
        event->server < SERVER_LIMIT)
        monitor->servers[event->server] = event->type == EVENT_SERVER_CREATE ? SERVER_UP : SERVER_GONE;
}

bool monitor_is_running(const struct monitor *monitor, const struct sample_pair *pair)
{
    return pair->latest.role != ROLE_SERVER || monitor->servers[pair->latest.id] != SERVER_GONE;
}

void monitor_acted(struct monitor *monitor, const struct timed_action *action)
{
    scenario_add_action(monitor->scenario, action);
    g_autofree char *text = timed_action_to_text(action);
    g_free(monitor->answer);
    monitor->answer = g_strconcat("Done, and saved as at = ", text, NULL);
}

void monitor_refused(struct monitor *monitor, const char *reason)
{
    g_free(monitor->answer);
    monitor->answer = g_strconcat("Refused: ", reason, NULL);
}
