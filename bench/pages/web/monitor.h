/* What is known of a run so far, whether live or simulated, and its page and metrics. */
#pragma once

#include "bench/pages/replay/scene.h"
#include "bench/pages/report/page.h"
#include "bench/pages/report/timeline.h"
#include "common/base/limits.h"
#include "common/part/sample.h"

#define HISTORY_SECONDS 120.0

/* A daemon's last two samples, which are the same until it has sent two. */
struct sample_pair {
    char name[24];
    struct sample earlier, latest;
};

enum server_state {
    SERVER_UNKNOWN,
    SERVER_UP,
    SERVER_GONE,
};

struct monitor {
    struct scenario *scenario; /* with the actions taken so far */
    bool simulated;
    nanos time; /* negative until the start */
    struct scene *scene;
    GArray *pairs;     /* of struct sample_pair, by role and id */
    GArray *stretches; /* of struct stretch, as they came, back to HISTORY_SECONDS ago */
    enum server_state servers[SERVER_LIMIT];
    char *answer; /* to the latest action; NULL if there was none */
};

struct monitor *monitor_new(const struct scenario *scenario, bool simulated);
void monitor_free(struct monitor *monitor);

/* About once a second for each daemon. */
void monitor_sample(struct monitor *monitor, const char *name, const struct sample *sample);
void monitor_event(struct monitor *monitor, const struct event *event);
void monitor_acted(struct monitor *monitor, const struct timed_action *action);
void monitor_refused(struct monitor *monitor, const char *reason);

/* False for a server that has been killed or drained. */
bool monitor_is_running(const struct monitor *monitor, const struct sample_pair *pair);
/* Per second, between the two samples; NAN if there is only one. */
double pair_rate(const struct sample_pair *pair, enum counter counter);
struct stretch pair_stretch(const struct sample_pair *pair, bool simulated);

void monitor_page(struct monitor *monitor, struct page *page);
/* In the Prometheus text format. Release with g_free(). */
char *monitor_metrics(const struct monitor *monitor);
