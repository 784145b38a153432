#include "bench/offline/eval/eval.h"

#include <glib.h>

#include "bench/offline/eval/replay.h"

enum {
    EVENTS_PER_REPORT = 4096,
};

struct eval_settings eval_settings_default(struct neighbourhood neighbourhood)
{
    return (struct eval_settings){
        .neighbourhood = neighbourhood, .from = INT64_MIN, .to = NEVER, .seed = 1, .sample_period = SECOND};
}

unsigned eval_needed_logfiles(const struct eval_settings *settings)
{
    return 1u << LOGFILE_STATE | (settings->servers ? 0 : 1u << LOGFILE_ARCHITECTURE) |
           (settings->strategy_count ? 0 : 1u << LOGFILE_ALLOCATION);
}

static struct watch watch_of(const struct eval_settings *settings)
{
    return (struct watch){settings->observer.progress, settings->observer.context};
}

static bool check_param(const struct replay *replay, const char *param, struct error *error)
{
    if (!strchr(param, '='))
        return error_input(error, "--param takes NAME=VALUE, not '%s'", param);
    g_autofree char *name = g_strndup(param, strcspn(param, "="));
    for (size_t i = 0; i < replay->settings->strategy_count; i++)
        if (allocator_takes_param(replay->contestants[i].allocator, name))
            return true;
    return error_input(error, "no strategy in use takes the parameter '%s'; `dve eval --help` lists them",
                       name);
}

static bool start_strategies(struct replay *replay, struct error *error)
{
    const struct eval_settings *settings = replay->settings;
    const double radius = settings->neighbourhood.radius;
    for (size_t i = 0; i < settings->strategy_count; i++) {
        const struct allocator_settings strategy = {.strategy = settings->strategies[i],
                                                    .params = settings->params,
                                                    .seed = settings->seed,
                                                    .radius = isinf(radius) ? 0 : radius,
                                                    .nearest = settings->neighbourhood.nearest,
                                                    .bounds = settings->bounds};
        replay->contestants[i].wakes = NEVER;
        replay->contestants[i].allocator = allocator_new(&strategy, error);
        if (!replay->contestants[i].allocator)
            return false;
    }
    for (char *const *param = settings->params; param && *param; param++)
        if (!check_param(replay, *param, error))
            return false;
    return true;
}

static void enqueue(struct replay *replay, const struct logged_event *logged)
{
    const enum logfile kind = event_logfile(&logged->event);
    const struct queued_event queued = {*logged, replay->queues[kind].count};
    ARRAY_PUSH(replay->queues[kind]) = queued;
}

static void enqueue_stand_in(struct replay *replay)
{
    struct event costs[COST_KINDS * COST_UNITS];
    const size_t count = costs_to_events(&DEFAULT_COSTS, replay->now, costs);
    for (size_t i = 0; i < count; i++)
        enqueue(replay, &(struct logged_event){.event = costs[i]});
    for (uint32_t server = 0; server < replay->settings->servers; server++)
        enqueue(replay, &(struct logged_event){.event = {.time = replay->now,
                                                         .type = EVENT_SERVER_CREATE,
                                                         .server = server,
                                                         .capacity = replay->settings->capacity}});
}

/* The source, with its next event. */
struct feed {
    struct event_source *source;
    struct logged_event head;
    enum read_status status;
    unsigned kinds;
    struct watch watch;
    uint64_t taken;
};

static bool feed_report(const struct feed *feed, struct error *error)
{
    return !feed->watch.progress || watch_report(feed->watch, feed->source->progress(feed->source), error);
}

static bool feed_advance(struct feed *feed, struct error *error)
{
    do
        feed->status = feed->source->next(feed->source, &feed->head, error);
    while (feed->status == READ_OK && !(feed->kinds & 1u << event_logfile(&feed->head.event)));
    return feed->status != READ_FAILED && (++feed->taken % EVENTS_PER_REPORT || feed_report(feed, error));
}

/* Strategies that plan on a timer get their turns on the way, unless there is nobody to place. */
static bool wait_until(struct replay *replay, const struct feed *feed, nanos time, struct error *error)
{
    for (;;) {
        nanos wake = time;
        for (size_t i = 0; slots_count(&replay->arena.client_slots) && i < replay->settings->strategy_count;
             i++)
            wake = nanos_min(wake, replay->contestants[i].wakes);
        accounts_pass_time(replay, wake);
        if (wake == time)
            return true;
        if (!instant_wake(replay, error) || !feed_report(feed, error))
            return false;
    }
}

static bool play(struct replay *replay, struct event_source *source, struct error *error)
{
    const struct eval_settings *settings = replay->settings;
    struct feed feed = {
        .source = source, .kinds = eval_needed_logfiles(settings), .watch = watch_of(settings)};
    if (!feed_advance(&feed, error))
        return false;
    replay->now = feed.head.event.time;
    if (settings->servers)
        enqueue_stand_in(replay);
    while (replay->now != INT64_MIN && replay->now < settings->to) {
        while (feed.status == READ_OK && feed.head.event.time == replay->now) {
            enqueue(replay, &feed.head);
            if (!feed_advance(&feed, error))
                return false;
        }
        const nanos next = nanos_min(feed.head.event.time, settings->to);
        if (!instant_apply(replay, next, error))
            return false;
        if (next == replay->now)
            break;
        if (!wait_until(replay, &feed, next, error))
            return false;
    }
    return true;
}

static bool play_estimated(struct replay *replay, struct event_source *source, struct error *error)
{
    const struct eval_settings *settings = replay->settings;
    if (!settings->estimator)
        return play(replay, source, error);
    struct event_source *estimated = source_estimated(source, settings->estimator, watch_of(settings), error);
    const bool played = estimated && play(replay, estimated, error);
    source_close(estimated);
    return played;
}

static void report_regions(struct replay *replay)
{
    const struct eval_observer *observer = &replay->settings->observer;
    for (size_t i = 0; observer->regions && i < replay->settings->strategy_count; i++) {
        g_autofree char *text = allocator_regions(replay->contestants[i].allocator);
        if (text)
            observer->regions(observer->context, i, text);
    }
}

static void replay_clear(struct replay *replay)
{
    for (size_t i = 0; i < replay->contestant_count; i++)
        if (replay->contestants[i].allocator)
            allocator_free(replay->contestants[i].allocator);
    free(replay->contestants);
    arena_clear(&replay->arena);
    idmap_clear(&replay->seen_clients);
    idmap_clear(&replay->seen_servers);
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
        free(replay->queues[kind].items);
    free(replay->server_marks.items);
    free(replay->turns.items);
    free(replay->movers.items);
    free(replay->leavers.items);
}

bool eval_source(const struct eval_settings *settings, struct event_source *source,
                 struct eval_result *results, struct error *error)
{
    const size_t count = MAX(settings->strategy_count, 1);
    struct replay replay = {.settings = settings,
                            .contestants = memory_new(count, sizeof *replay.contestants),
                            .contestant_count = count,
                            .next_sample = NEVER,
                            .last_sample = NEVER};
    arena_init(&replay.arena, &settings->neighbourhood, count);
    const bool played = start_strategies(&replay, error) && play_estimated(&replay, source, error);
    if (played) {
        accounts_close(&replay, results);
        report_regions(&replay);
    }
    replay_clear(&replay);
    return played;
}

static bool eval_and_close(const struct eval_settings *settings, struct event_source *source,
                           struct eval_result *results, struct error *error)
{
    const bool played = source && eval_source(settings, source, results, error);
    source_close(source);
    return played;
}

bool eval_events(const struct eval_settings *settings, const struct event *events, size_t count,
                 struct eval_result *results, struct error *error)
{
    return eval_and_close(settings, source_from_memory(events, count), results, error);
}

bool eval_paths(const struct eval_settings *settings, const char *const *paths, size_t count,
                struct eval_result *results, struct error *error)
{
    struct event_source *source = source_from_paths(paths, count, eval_needed_logfiles(settings), error);
    return eval_and_close(settings, source, results, error);
}
