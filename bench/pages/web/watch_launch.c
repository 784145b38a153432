/* Watches a live run from its launcher's event loop. */
#include "bench/pages/web/state.h"
#include "common/base/memory.h"

static struct watcher *watcher_of(struct launch_observer *observer)
{
    return CONTAINER_OF(observer, struct watcher, live.observer);
}

static void on_due(uv_timer_t *timer);

static void serve(struct watcher *watcher)
{
    http_serve(watcher->http, 0);
    const nanos delay = http_delay(watcher->http);
    /* A timer of 0 ms would starve the loop's other work. */
    if (delay != NEVER)
        uv_timer_start(&watcher->live.timer, on_due, (uint64_t)MAX(delay / MILLISECOND, 1), 0);
}

static void on_due(uv_timer_t *timer)
{
    serve(CONTAINER_OF(timer, struct watcher, live.timer));
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    serve(CONTAINER_OF(poll, struct watcher, live.poll));
}

static void act(struct watcher *watcher, struct timed_action *action)
{
    g_autofree char *text = timed_action_to_text(action);
    if (!launch_act(watcher->live.launch, strchr(text, ':') + 1))
        monitor_refused(watcher->monitor, "the world is not running");
}

static void begin(struct launch_observer *observer, struct launch *launch, uv_loop_t *loop,
                  const char *folder)
{
    struct watcher *watcher = watcher_of(observer);
    watcher->act = act;
    watcher->live.launch = launch;
    watcher->live.follower = follower_new(folder);
    uv_timer_init(loop, &watcher->live.timer);
    uv_poll_init(loop, &watcher->live.poll, http_descriptor(watcher->http));
    uv_poll_start(&watcher->live.poll, UV_READABLE, on_readable);
    watcher_announce(watcher);
}

static void on_event(struct launch_observer *observer, const char *daemon, const json_t *event)
{
    (void)daemon;
    struct monitor *monitor = watcher_of(observer)->monitor;
    const char *kind = field_string(event, "event", "");
    struct timed_action action;
    struct error unknown;
    if (!strcmp(kind, "status"))
        monitor_status(monitor, (json_t *)event);
    else if (!strcmp(kind, "refused"))
        monitor_refused(monitor, field_string(event, "message", ""));
    else if (!strcmp(kind, "action") && timed_action_parse(field_string(event, "at", ""), &action, &unknown))
        monitor_acted(monitor, &action);
}

static void on_logged(void *monitor, const struct event *event)
{
    monitor_event(monitor, event);
}

static void tick(struct launch_observer *observer, nanos run_time)
{
    struct watcher *watcher = watcher_of(observer);
    if (watcher->monitor->time >= 0 && run_time < watcher->monitor->time + 100 * MILLISECOND)
        return;
    watcher->monitor->time = run_time;
    follower_read(watcher->live.follower, on_logged, watcher->monitor);
    monitor_review(watcher->monitor);
}

static void end(struct launch_observer *observer)
{
    struct watcher *watcher = watcher_of(observer);
    watcher->act = NULL;
    g_clear_pointer(&watcher->live.follower, follower_free);
    uv_close((uv_handle_t *)&watcher->live.poll, NULL);
    uv_close((uv_handle_t *)&watcher->live.timer, NULL);
}

struct launch_observer *watcher_of_launch(struct watcher *watcher)
{
    if (!watcher)
        return NULL;
    watcher->live.observer =
        (struct launch_observer){.begin = begin, .event = on_event, .tick = tick, .end = end};
    return &watcher->live.observer;
}
