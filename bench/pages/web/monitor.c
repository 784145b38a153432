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
                                .readings = g_array_new(FALSE, FALSE, sizeof(struct reading)),
                                .stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch))};
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    scenario_free(monitor->scenario);
    scene_free(monitor->scene);
    g_array_unref(monitor->readings);
    g_array_unref(monitor->stretches);
    g_free(monitor->answer);
    g_free(monitor);
}

double reading_rate(const struct reading *reading, enum counter counter)
{
    const nanos span = reading->latest.time - reading->earlier.time;
    return span > 0 ? (double)(reading->latest.total[counter] - reading->earlier.total[counter]) /
                          nanos_to_seconds(span)
                    : NAN;
}

struct stretch reading_stretch(const struct reading *reading, bool simulated)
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
    const struct sample *earlier = &reading->earlier, *latest = &reading->latest;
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
        stretch.values[measure] = reading_rate(reading, COUNTERS_BY_MEASURE[measure]);
    return stretch;
}

static struct reading *reading_for(struct monitor *monitor, const char *name, const struct sample *sample)
{
    guint at = 0;
    for (; at < monitor->readings->len; at++) {
        struct reading *reading = &g_array_index(monitor->readings, struct reading, at);
        if (!strcmp(reading->name, name))
            return reading;
        if (reading->latest.role != sample->role ? reading->latest.role > sample->role
                                                 : reading->latest.id > sample->id)
            break;
    }
    struct reading first = {.latest = *sample};
    g_strlcpy(first.name, name, sizeof first.name);
    return &g_array_index(g_array_insert_val(monitor->readings, at, first), struct reading, at);
}

void monitor_sample(struct monitor *monitor, const char *name, const struct sample *sample)
{
    if (sample->role == ROLE_SERVER && sample->id >= SERVER_LIMIT)
        return;
    struct reading *reading = reading_for(monitor, name, sample);
    reading->earlier = reading->latest;
    reading->latest = *sample;
    if (sample->role == ROLE_MAIN)
        scene_forget(monitor->scene, sample->time);
    if (sample->role != ROLE_SERVER)
        return;
    const struct stretch stretch = reading_stretch(reading, monitor->simulated);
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

bool monitor_is_running(const struct monitor *monitor, const struct reading *reading)
{
    return reading->latest.role != ROLE_SERVER || monitor->servers[reading->latest.id] != SERVER_GONE;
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
