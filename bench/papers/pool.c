#include "bench/papers/pool.h"

#include <glib.h>

#include "bench/support/interrupts/interrupts.h"
#include "common/alloc/graph/partition.h"

#define SIGNAL_CHECK_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)

struct workers {
    const struct pool *pool;
    GMutex lock; /* guards the fields below */
    GCond left;
    size_t next, working;
    bool failed;
    struct error *failure;
};

static void *work(void *context)
{
    struct workers *workers = context;
    const struct pool *pool = workers->pool;
    g_mutex_lock(&workers->lock);
    while (!workers->failed && !interrupts_count() && workers->next < pool->tasks) {
        const size_t task = workers->next++;
        struct error error;
        g_mutex_unlock(&workers->lock);
        const bool done = pool->run(pool->context, task, &error);
        g_mutex_lock(&workers->lock);
        if (done)
            pool->finished(pool->context, task);
        else if (!workers->failed)
            *workers->failure = error;
        workers->failed |= !done;
    }
    workers->working--;
    g_cond_signal(&workers->left);
    g_mutex_unlock(&workers->lock);
    return NULL;
}

static void fail_to_start(struct workers *workers, const GError *cause)
{
    g_mutex_lock(&workers->lock);
    if (!workers->failed)
        error_set(workers->failure, STATUS_FAILED, "%s; try fewer --jobs", cause->message);
    workers->failed = true;
    workers->working--;
    g_mutex_unlock(&workers->lock);
}

/* Any task may be in METIS, so the workers block SIGTERM and this thread takes it for them. */
static void await_workers(struct workers *workers)
{
    for (bool working = true; working;) {
        partition_admit_termination();
        g_mutex_lock(&workers->lock);
        if (workers->working)
            g_cond_wait_until(&workers->left, &workers->lock, g_get_monotonic_time() + SIGNAL_CHECK_INTERVAL);
        working = workers->working;
        g_mutex_unlock(&workers->lock);
    }
}

bool pool_run(const struct pool *pool, struct error *error)
{
    const size_t count = MIN(pool->threads, pool->tasks);
    struct workers workers = {.pool = pool, .working = count, .failure = error};
    g_mutex_init(&workers.lock);
    g_cond_init(&workers.left);
    const sigset_t mask = partition_block_termination();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) failure = NULL;
        GThread *thread = g_thread_try_new("experiment", work, &workers, &failure);
        if (thread)
            g_ptr_array_add(threads, thread);
        else
            fail_to_start(&workers, failure);
    }
    await_workers(&workers);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    g_cond_clear(&workers.left);
    g_mutex_clear(&workers.lock);
    return !workers.failed;
}
