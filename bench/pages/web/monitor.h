/* What is known of a run so far, whether live or simulated, and its page and metrics. */
#pragma once

#include "bench/pages/replay/scene.h"
#include "bench/pages/report/page.h"
#include "bench/pages/report/timeline.h"
#include "bench/pages/web/round_trips.h"
#include "bench/run/results/so_far.h"

#define HISTORY_SECONDS 120.0

/* A daemon's last two samples, which are the same until it has sent two. */
struct sample_pair {
    char name[24];
    struct sample earlier, latest;
    nanos heard;        /* when the latest came, by the monitor's time */
    nanos behind_until; /* a server sheds, and bots are late, in bursts, so the mark outlasts each */
};

struct moment {
    double second;
    struct round_trip round_trip;
};

enum server_state {
    SERVER_UNKNOWN,
    SERVER_UP,
    SERVER_GONE,
};

struct monitor {
    struct scenario *scenario; /* with the actions taken so far */
    bool simulated;
    json_t *machine; /* the file from which CPU is predicted; else NULL */
    nanos time;      /* negative until the start */
    struct scene *scene;
    GArray *pairs;     /* of struct sample_pair, by role and id */
    GArray *stretches; /* of struct stretch, as they came, back to HISTORY_SECONDS ago */
    enum server_state servers[SERVER_LIMIT];
    struct so_far *so_far;
    json_t *verdict; /* from so_far_judge(); NULL at first */
    struct current_trips trips;
    GArray *moments; /* of struct moment, one a second, as far back as the stretches */
    bool has_news;   /* since the verdict */
    nanos reviewed;  /* the time of the verdict */
    uint32_t id;     /* tells this run's page from that of the next on the same port */
    char *answer;    /* to the latest action; NULL if there was none */
    bool was_refused;
    unsigned answers; /* so far */
};

struct monitor *monitor_new(const struct scenario *scenario, bool simulated);
void monitor_free(struct monitor *monitor);

/* Once a second for each daemon, from status_take(). */
void monitor_status(struct monitor *monitor, json_t *status);
/* After setting `time`: brings the verdict and the round trips up to date. */
void monitor_review(struct monitor *monitor);
void monitor_event(struct monitor *monitor, const struct event *event);
void monitor_acted(struct monitor *monitor, const struct timed_action *action);
void monitor_refused(struct monitor *monitor, const char *reason);

static inline const struct sample_pair *monitor_pair(const struct monitor *monitor, guint index)
{
    return &g_array_index(monitor->pairs, struct sample_pair, index);
}

/* False for a server that has died or been drained. */
bool monitor_is_running(const struct monitor *monitor, const struct sample_pair *pair);
/* Whether it is running, and has been heard from lately. */
bool monitor_is_current(const struct monitor *monitor, const struct sample_pair *pair);
unsigned monitor_servers_up(const struct monitor *monitor);
/* Whether there have been servers, and none is left. */
bool monitor_is_deserted(const struct monitor *monitor);
/* The server's death as the main server saw it; NULL if it did not die. */
const struct fault *monitor_fault(const struct monitor *monitor, uint64_t server);
/* The one that now decides; "" while a partition file does. */
const char *monitor_strategy(const struct monitor *monitor);
/* Per second, between the two samples; NAN if there is only one. */
double pair_rate(const struct sample_pair *pair, enum counter counter);
struct stretch pair_stretch(const struct sample_pair *pair, bool simulated);

void monitor_page(struct monitor *monitor, struct page *page);
/* In the Prometheus text format. Release with g_free(). */
char *monitor_metrics(const struct monitor *monitor);
