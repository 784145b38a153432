#include "bench/pages/web/monitor.h"

#include "bench/pages/report/arena.h"
#include "bench/run/costs/machine_file.h"
#include "common/part/status.h"

#define SILENCE (5 * STATUS_INTERVAL / 2)

struct monitor *monitor_new(const struct scenario *scenario, bool simulated)
{
    const struct scene_settings settings = run_scene_settings(scenario);
    struct monitor *monitor = g_new(struct monitor, 1);
    *monitor = (struct monitor){.scenario = scenario_copy(scenario),
                                .simulated = simulated,
                                .time = -1,
                                .scene = scene_new(&settings),
                                .pairs = g_array_new(FALSE, FALSE, sizeof(struct sample_pair)),
                                .stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch)),
                                .so_far = so_far_new(),
                                .moments = g_array_new(FALSE, FALSE, sizeof(struct moment)),
                                .id = g_random_int()};
    current_trips_update(&monitor->trips, 0);
    /* The simulation itself refuses a bad file. */
    if (simulated && scenario->machine)
        monitor->machine = machine_file_read(scenario->machine, &(struct cpu_costs){0}, &(struct error){0});
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    scenario_free(monitor->scenario);
    json_decref(monitor->machine);
    scene_free(monitor->scene);
    g_array_unref(monitor->pairs);
    g_array_unref(monitor->stretches);
    so_far_free(monitor->so_far);
    json_decref(monitor->verdict);
    current_trips_clear(&monitor->trips);
    g_array_unref(monitor->moments);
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

static struct sample_pair *pair_for(struct monitor *monitor, const struct sample *sample)
{
    const struct daemon_name name = daemon_name((enum role)sample->role, sample->id);
    guint at = 0;
    for (; at < monitor->pairs->len; at++) {
        struct sample_pair *pair = &g_array_index(monitor->pairs, struct sample_pair, at);
        if (!strcmp(pair->name, name.text))
            return pair;
        if (pair->latest.role != sample->role ? pair->latest.role > sample->role
                                              : pair->latest.id > sample->id)
            break;
    }
    struct sample_pair first = {.latest = *sample};
    g_strlcpy(first.name, name.text, sizeof first.name);
    return &g_array_index(g_array_insert_val(monitor->pairs, at, first), struct sample_pair, at);
}

void monitor_status(struct monitor *monitor, json_t *status)
{
    struct saved_part *part = status_part(status);
    if (!part)
        return;
    const struct sample *sample = &part->final;
    struct sample_pair *pair = pair_for(monitor, sample);
    pair->earlier = pair->latest;
    pair->latest = *sample;
    pair->heard = monitor->time;
    if (sample->role == ROLE_MAIN)
        scene_forget(monitor->scene, sample->time);
    if (sample->role == ROLE_BOTS)
        current_trips_add(&monitor->trips, status);
    if (sample->role == ROLE_SERVER) {
        const struct stretch stretch = pair_stretch(pair, monitor->simulated);
        g_array_append_val(monitor->stretches, stretch);
    }
    const struct saved_part *earlier = so_far_part(monitor->so_far, (enum role)sample->role, sample->id);
    if (earlier && (sample->role == ROLE_BOTS ? so_far_is_late(earlier, part)
                                              : so_far_is_overloaded(&earlier->final, sample)))
        pair->behind_until = monitor->time + SILENCE;
    so_far_take(monitor->so_far, part);
    monitor->has_news = true;
}

/* With no server left, nobody would report that the load has fallen to nothing. */
static void add_idle_second(struct monitor *monitor, double second)
{
    for (uint32_t id = 0; id < SERVER_LIMIT; id++) {
        if (monitor->servers[id] != SERVER_GONE)
            continue;
        const struct stretch idle = {id, second - 1, second};
        g_array_append_val(monitor->stretches, idle);
    }
}

static void extend_history(struct monitor *monitor, double second)
{
    GArray *moments = monitor->moments, *stretches = monitor->stretches;
    if (moments->len && g_array_index(moments, struct moment, moments->len - 1).second >= second)
        g_array_set_size(moments, moments->len - 1);
    else if (monitor_is_deserted(monitor))
        add_idle_second(monitor, second);
    const struct moment moment = {second, monitor->trips.overall};
    g_array_append_val(moments, moment);
    while (g_array_index(moments, struct moment, 0).second < second - HISTORY_SECONDS)
        g_array_remove_index(moments, 0);
    guint stale = 0;
    while (stale < stretches->len &&
           g_array_index(stretches, struct stretch, stale).to < second - HISTORY_SECONDS)
        stale++;
    g_array_remove_range(stretches, 0, stale);
}

void monitor_review(struct monitor *monitor)
{
    if (!monitor->has_news && monitor->time < monitor->reviewed + SILENCE)
        return;
    monitor->has_news = false;
    monitor->reviewed = monitor->time;
    /* The monitor's own time runs a little ahead of the daemons', so it counts only if all are silent. */
    nanos heard = NEVER, now = nanos_max(monitor->time - SILENCE, 0);
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample_pair *pair = monitor_pair(monitor, i);
        now = nanos_max(now, pair->latest.time);
        if (monitor_is_running(monitor, pair))
            heard = nanos_min(heard, pair->latest.time);
    }
    json_decref(monitor->verdict);
    monitor->verdict = so_far_judge(monitor->so_far, monitor->scenario, heard);
    current_trips_update(&monitor->trips, now);
    extend_history(monitor, floor(nanos_to_seconds(now)));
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

bool monitor_is_current(const struct monitor *monitor, const struct sample_pair *pair)
{
    return monitor_is_running(monitor, pair) && monitor->time <= pair->heard + SILENCE;
}

unsigned monitor_servers_up(const struct monitor *monitor)
{
    unsigned count = 0;
    for (unsigned id = 0; id < SERVER_LIMIT; id++)
        count += monitor->servers[id] == SERVER_UP;
    return count;
}

bool monitor_is_deserted(const struct monitor *monitor)
{
    return monitor->servers[0] == SERVER_GONE && !monitor_servers_up(monitor);
}

const struct fault *monitor_fault(const struct monitor *monitor, uint64_t server)
{
    return collection_fault(&(struct collection){.main = so_far_part(monitor->so_far, ROLE_MAIN, 0)}, server);
}

const char *monitor_strategy(const struct monitor *monitor)
{
    const struct scenario *scenario = monitor->scenario;
    const char *strategy = scenario->partition ? "" : scenario->alloc;
    for (size_t i = 0; i < scenario->action_count; i++)
        if (scenario->actions[i].action == ACTION_ALLOC && scenario->actions[i].time <= monitor->time)
            strategy = scenario->actions[i].strategy;
    return strategy;
}

static void answer(struct monitor *monitor, bool is_refusal, const char *opening, const char *text)
{
    g_free(monitor->answer);
    monitor->answer = g_strconcat(opening, text, NULL);
    monitor->was_refused = is_refusal;
    monitor->answers++;
}

void monitor_acted(struct monitor *monitor, const struct timed_action *action)
{
    scenario_add_action(monitor->scenario, action);
    g_autofree char *text = timed_action_to_text(action);
    answer(monitor, false, "Done, and saved as at = ", text);
}

void monitor_refused(struct monitor *monitor, const char *reason)
{
    answer(monitor, true, "Refused: ", reason);
}
