#include "bench/offline/eval/eval.h"

#include <glib.h>

#include "bench/offline/eval/evaluation.h"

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

static bool check_param(const struct evaluation *eval, const char *param, struct error *error)
{
    if (!strchr(param, '='))
        return error_input(error, "--param takes NAME=VALUE, not '%s'", param);
    g_autofree char *name = g_strndup(param, strcspn(param, "="));
    for (size_t i = 0; i < eval->settings->strategy_count; i++)
        if (allocator_takes_param(eval->allocations[i].allocator, name))
            return true;
    return error_input(error, "no strategy in use takes the parameter '%s'; `dve eval --help` lists them",
                       name);
}

static bool start_strategies(struct evaluation *eval, struct error *error)
{
    const struct eval_settings *settings = eval->settings;
    const double radius = settings->neighbourhood.radius;
    for (size_t i = 0; i < settings->strategy_count; i++) {
        const struct allocator_settings strategy = {.strategy = settings->strategies[i],
                                                    .params = settings->params,
                                                    .seed = settings->seed,
                                                    .radius = isinf(radius) ? 0 : radius,
                                                    .nearest = settings->neighbourhood.nearest,
                                                    .bounds = settings->bounds,
                                                    .sites = paths_site_source(&eval->network)};
        eval->allocations[i].wakes = NEVER;
        eval->allocations[i].allocator = allocator_new(&strategy, error);
        if (!eval->allocations[i].allocator)
            return false;
        eval->measures_work |= allocator_reads_work(eval->allocations[i].allocator);
    }
    for (char *const *param = settings->params; param && *param; param++)
        if (!check_param(eval, *param, error))
            return false;
    return true;
}

static void enqueue(struct evaluation *eval, const struct logged_event *logged)
{
    const enum logfile kind = event_logfile(&logged->event);
    const struct queued_event queued = {*logged, eval->queues[kind].count};
    ARRAY_PUSH(eval->queues[kind]) = queued;
}

static void enqueue_stand_in(struct evaluation *eval)
{
    struct event costs[COST_KINDS * COST_UNITS];
    const size_t count = costs_to_events(&DEFAULT_COSTS, eval->now, costs);
    for (size_t i = 0; i < count; i++)
        enqueue(eval, &(struct logged_event){.event = costs[i]});
    for (uint32_t server = 0; server < eval->settings->servers; server++)
        enqueue(eval, &(struct logged_event){
                          .event = {.time = eval->now,
                                    .type = EVENT_SERVER_CREATE,
                                    .server = server,
                                    .capacity = capacity_of(&eval->settings->capacity, server)}});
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
static bool wait_until(struct evaluation *eval, const struct feed *feed, nanos time, struct error *error)
{
    for (;;) {
        nanos wake = time;
        for (size_t i = 0; slots_count(&eval->arena.client_slots) && i < eval->settings->strategy_count; i++)
            wake = nanos_min(wake, eval->allocations[i].wakes);
        accounts_pass_time(eval, wake);
        if (wake == time)
            return true;
        if (!instant_wake(eval, error) || !feed_report(feed, error))
            return false;
    }
}

static bool play(struct evaluation *eval, struct event_source *source, struct error *error)
{
    const struct eval_settings *settings = eval->settings;
    struct feed feed = {
        .source = source, .kinds = eval_needed_logfiles(settings), .watch = watch_of(settings)};
    if (!feed_advance(&feed, error))
        return false;
    eval->now = feed.head.event.time;
    if (settings->servers)
        enqueue_stand_in(eval);
    while (eval->now != INT64_MIN && eval->now < settings->to) {
        while (feed.status == READ_OK && feed.head.event.time == eval->now) {
            enqueue(eval, &feed.head);
            if (!feed_advance(&feed, error))
                return false;
        }
        const nanos next = nanos_min(feed.head.event.time, settings->to);
        if (!instant_apply(eval, next, error))
            return false;
        if (next == eval->now)
            break;
        if (!wait_until(eval, &feed, next, error))
            return false;
    }
    return true;
}

static bool play_estimated(struct evaluation *eval, struct event_source *source, struct error *error)
{
    const struct eval_settings *settings = eval->settings;
    if (!settings->estimator)
        return play(eval, source, error);
    struct event_source *estimated = source_estimated(source, settings->estimator, watch_of(settings), error);
    const bool played = estimated && play(eval, estimated, error);
    source_close(estimated);
    return played;
}

static void report_regions(struct evaluation *eval)
{
    const struct eval_observer *observer = &eval->settings->observer;
    for (size_t i = 0; observer->regions && i < eval->settings->strategy_count; i++) {
        g_autofree char *text = allocator_regions(eval->allocations[i].allocator);
        if (text)
            observer->regions(observer->context, i, text);
    }
}

static void evaluation_clear(struct evaluation *eval)
{
    for (size_t i = 0; i < eval->allocation_count; i++) {
        allocator_free(eval->allocations[i].allocator);
        free(eval->allocations[i].paths.times);
        free(eval->allocations[i].deliveries.items);
    }
    free(eval->allocations);
    arena_clear(&eval->arena);
    paths_clear(&eval->network);
    idmap_clear(&eval->seen_clients);
    idmap_clear(&eval->seen_servers);
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
        free(eval->queues[kind].items);
    free(eval->server_marks.items);
    free(eval->turns.items);
    free(eval->meters.items);
    free(eval->movers.items);
    free(eval->leavers.items);
}

bool eval_source(const struct eval_settings *settings, struct event_source *source,
                 struct eval_result *results, struct error *error)
{
    const size_t count = MAX(settings->strategy_count, 1);
    struct evaluation eval = {.settings = settings,
                              .allocations = memory_new(count, sizeof *eval.allocations),
                              .allocation_count = count,
                              .next_sample = NEVER,
                              .last_sample = NEVER};
    arena_init(&eval.arena, &settings->neighbourhood, count);
    const bool played = start_strategies(&eval, error) && play_estimated(&eval, source, error);
    if (played) {
        accounts_close(&eval, results);
        report_regions(&eval);
    }
    evaluation_clear(&eval);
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
