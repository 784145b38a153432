#include "bench/papers/pool.h"

#include <glib.h>

#include "bench/support/interrupts/interrupts.h"
#include "common/alloc/graph/partition.h"

#define SIGNAL_CHECK_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)

struct shift {
    const struct pool *pool;
    GMutex lock; /* over the rest */
    GCond left;
    size_t next, working;
    bool failed;
    struct error *failure;
};

static void *work(void *context)
{
    struct shift *shift = context;
    const struct pool *pool = shift->pool;
    g_mutex_lock(&shift->lock);
    while (!shift->failed && !interrupts_count() && shift->next < pool->tasks) {
        const size_t task = shift->next++;
        struct error error;
        g_mutex_unlock(&shift->lock);
        const bool done = pool->run(pool->context, task, &error);
        g_mutex_lock(&shift->lock);
        if (done)
            pool->finished(pool->context, task);
        else if (!shift->failed)
            *shift->failure = error;
        shift->failed |= !done;
    }
    shift->working--;
    g_cond_signal(&shift->left);
    g_mutex_unlock(&shift->lock);
    return NULL;
}

static void fail_to_start(struct shift *shift, const GError *cause)
{
    g_mutex_lock(&shift->lock);
    if (!shift->failed)
        error_set(shift->failure, STATUS_FAILED, "%s; try fewer --jobs", cause->message);
    shift->failed = true;
    shift->working--;
    g_mutex_unlock(&shift->lock);
}

/* Any task may be in METIS, so the workers block SIGTERM and this thread takes it for them. */
static void await_workers(struct shift *shift)
{
    for (bool working = true; working;) {
        partition_admit_termination();
        g_mutex_lock(&shift->lock);
        if (shift->working)
            g_cond_wait_until(&shift->left, &shift->lock, g_get_monotonic_time() + SIGNAL_CHECK_INTERVAL);
        working = shift->working;
        g_mutex_unlock(&shift->lock);
    }
}

bool pool_run(const struct pool *pool, struct error *error)
{
    const size_t workers = MIN(pool->threads, pool->tasks);
    struct shift shift = {.pool = pool, .working = workers, .failure = error};
    g_mutex_init(&shift.lock);
    g_cond_init(&shift.left);
    const sigset_t mask = partition_block_termination();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (size_t i = 0; i < workers; i++) {
        g_autoptr(GError) failure = NULL;
        GThread *thread = g_thread_try_new("experiment", work, &shift, &failure);
        if (thread)
            g_ptr_array_add(threads, thread);
        else
            fail_to_start(&shift, failure);
    }
    await_workers(&shift);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    g_cond_clear(&shift.left);
    g_mutex_clear(&shift.lock);
    return !shift.failed;
}
