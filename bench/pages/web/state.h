/* What the watcher shares with its two observers. */
#pragma once

#include <uv.h>

#include "bench/pages/web/follower.h"
#include "bench/pages/web/http.h"
#include "bench/pages/web/monitor.h"
#include "bench/pages/web/watcher.h"
#include "common/stats/recent.h"

struct watcher {
    struct http_site site;
    struct http *http;
    struct monitor *monitor;
    struct bounds world;
    /* Passes on a checked action; NULL unless the world is up. The answer goes to the monitor. */
    void (*act)(struct watcher *watcher, struct timed_action *action);

    struct page page; /* the latest, which any number of requests share */
    nanos page_expiry;
    nanos last_asked; /* the run time when a browser last did */

    struct {
        struct launch_observer observer;
        struct launch *launch;
        struct follower *follower;
        uv_poll_t poll;
        uv_timer_t timer;
    } live;
    struct {
        struct sim_observer observer;
        struct cluster *cluster;
        double speed; /* run time over real time */
        nanos due, next_status;
        struct recent recent; /* of the one bots process */
    } simulated;
};

static inline nanos watcher_now(void)
{
    return (nanos)uv_hrtime();
}

/* Prints the page's address. */
void watcher_announce(const struct watcher *watcher);
