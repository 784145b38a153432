#include "bench/run/sim/watchdog.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/error.h"

/* Time is counted in looks, so that a suspended process is not taken for a stuck one. */
enum {
    LOOKS = 30,
};

struct watchdog {
    char *plugin;
    nanos limit;
    atomic_uint toggles; /* odd during a step */
    GAsyncQueue *stop;
    GThread *thread;
};

static void *watch(void *context)
{
    struct watchdog *watchdog = context;
    unsigned last = 0, unchanged = 0;
    while (!g_async_queue_timeout_pop(watchdog->stop, (guint64)(watchdog->limit / LOOKS / MICROSECOND))) {
        const unsigned toggles = watchdog->toggles;
        unchanged = toggles == last && toggles % 2 ? unchanged + 1 : 0;
        last = toggles;
        if (unchanged < LOOKS)
            continue;
        dprintf(STDERR_FILENO,
                "\ndve: the simulation is invalid: the plug-in %s had not returned after %.0f s; it is "
                "in a loop, or too slow for this world\n",
                watchdog->plugin, nanos_to_seconds(watchdog->limit));
        _exit(STATUS_FAILED);
    }
    return NULL;
}

struct watchdog *watchdog_start(const char *plugin, nanos limit)
{
    struct watchdog *watchdog = g_new(struct watchdog, 1);
    *watchdog = (struct watchdog){g_strdup(plugin), limit, .stop = g_async_queue_new()};
    /* The thread inherits this mask. It must take no signal: METIS sets a handler that only its caller can
     * run. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    watchdog->thread = g_thread_new("watchdog", watch, watchdog);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return watchdog;
}

void watchdog_toggle(struct watchdog *watchdog)
{
    if (watchdog)
        watchdog->toggles++;
}

void watchdog_stop(struct watchdog *watchdog)
{
    if (!watchdog)
        return;
    g_async_queue_push(watchdog->stop, watchdog);
    g_thread_join(watchdog->thread);
    g_async_queue_unref(watchdog->stop);
    g_free(watchdog->plugin);
    g_free(watchdog);
}
