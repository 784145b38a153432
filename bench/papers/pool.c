#include "bench/papers/pool.h"

#include <glib.h>
#include <stdatomic.h>

#include "bench/support/interrupts/interrupts.h"
#include "common/alloc/graph/partition.h"

#define SIGNAL_CHECK_INTERVAL (5 * G_TIME_SPAN_MILLISECOND)

struct workers {
    const struct pool *pool;
    atomic_size_t working;
    GMutex lock; /* guards the fields below */
    size_t next;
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
    g_mutex_unlock(&workers->lock);
    return NULL;
}

bool pool_run(const struct pool *pool, struct error *error)
{
    struct workers workers = {.pool = pool, .failure = error};
    g_mutex_init(&workers.lock);
    /* Any task may be in METIS, so the workers block SIGTERM and this thread takes it for them. */
    const sigset_t mask = partition_block_termination();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_mutex_lock(&workers.lock);
    while (!workers.failed && threads->len < MIN(pool->threads, pool->tasks)) {
        g_autoptr(GError) failure = NULL;
        GThread *thread = g_thread_try_new("experiment", work, &workers, &failure);
        if (thread)
            g_ptr_array_add(threads, thread);
        else
            error_set(error, STATUS_FAILED, "%s; try fewer --jobs", failure->message);
        workers.failed = !thread;
    }
    workers.working = threads->len;
    g_mutex_unlock(&workers.lock);
    for (; workers.working; g_usleep(SIGNAL_CHECK_INTERVAL))
        partition_admit_termination();
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    g_mutex_clear(&workers.lock);
    return !workers.failed;
}
