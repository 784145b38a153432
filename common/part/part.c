#include "common/part/part.h"

#include <glib.h>
#include <pthread.h>
#include <signal.h>

#include "common/part/backlog.h"
#include "common/part/files.h"
#include "common/part/thinning.h"
#include "common/text/save.h"

/* Holds a creation and an assignment for each of the most avatars, all at one instant. */
#define BACKLOG_BYTES ((size_t)256 << 20)

/* The writer rests between blocks while less than this waits, which it clears in about a second. */
#define PACED_BYTES ((size_t)24 << 20)
#define REST (3 * MILLISECOND)

struct part {
    struct journal journal;
    enum part_mode mode;
    struct files files; /* in a live part, the writer thread's */
    struct backlog events, deliveries, sightings, samples;
    struct thinning thinning;
    pthread_t writer;
    GMutex lock; /* over all below */
    GCond wake;
    atomic_bool closing, failed;
    struct error failure;
};

static void fail(struct part *part, const struct error *error)
{
    g_mutex_lock(&part->lock);
    if (!part->failed)
        part->failure = *error;
    part->failed = true;
    g_mutex_unlock(&part->lock);
}

static void lose_record(struct part *part)
{
    if (part->failed)
        return;
    struct error error;
    error_set(&error, STATUS_FAILED, "records were lost: writing to %s fell %zu MiB behind",
              part->files.folder, BACKLOG_BYTES >> 20);
    fail(part, &error);
}

static void queue_event(struct journal *journal, const struct event *event)
{
    struct part *part = CONTAINER_OF(journal, struct part, journal);
    if (!backlog_push(&part->events, event, sizeof *event))
        lose_record(part);
}

static void queue_delivery(struct journal *journal, struct delivery delivery)
{
    struct part *part = CONTAINER_OF(journal, struct part, journal);
    if (!backlog_push(&part->deliveries, &delivery, sizeof delivery))
        lose_record(part);
}

static void queue_sighting(struct journal *journal, const struct sighting *sighting)
{
    struct part *part = CONTAINER_OF(journal, struct part, journal);
    if (!backlog_push(&part->sightings, sighting, sizeof *sighting))
        lose_record(part);
}

static void write_event(struct journal *journal, const struct event *event)
{
    files_put_event(&CONTAINER_OF(journal, struct part, journal)->files, event);
}

static void write_delivery(struct journal *journal, struct delivery delivery)
{
    files_put_delivery(&CONTAINER_OF(journal, struct part, journal)->files, delivery);
}

static void write_sighting(struct journal *journal, const struct sighting *sighting)
{
    files_put_sighting(&CONTAINER_OF(journal, struct part, journal)->files, sighting);
}

void part_flush(struct part *part)
{
    struct error error;
    if (!files_flush(&part->files, &error))
        fail(part, &error);
}

/* A block of each kind in turn, so that a flood of one delays no other. */
static void write_backlogs(struct part *part)
{
    for (bool more = true; more;) {
        const void *records = NULL;
        const size_t events = backlog_take(&part->events, &records) / sizeof(struct event);
        for (size_t i = 0; i < events; i++)
            files_put_event(&part->files, (const struct event *)records + i);
        const size_t deliveries = backlog_take(&part->deliveries, &records) / sizeof(struct delivery);
        for (size_t i = 0; i < deliveries; i++)
            files_put_delivery(&part->files, ((const struct delivery *)records)[i]);
        const size_t sightings = backlog_take(&part->sightings, &records) / sizeof(struct sighting);
        for (size_t i = 0; i < sightings; i++)
            files_put_sighting(&part->files, (const struct sighting *)records + i);
        const size_t samples = backlog_take(&part->samples, &records) / sizeof(struct sample);
        for (size_t i = 0; i < samples; i++)
            files_put_sample(&part->files, (const struct sample *)records + i);
        /* Chasing the newest block would spend a write on every few records. */
        const size_t waiting = backlog_bytes(&part->events) + backlog_bytes(&part->deliveries) +
                               backlog_bytes(&part->sightings) + backlog_bytes(&part->samples);
        more = waiting > 0;
        part_flush(part);
        /* A large world logs all its avatars at once. Written at full speed, they would take half of a core
         * that the event loop may need. */
        if (more && !part->closing && waiting < PACED_BYTES)
            g_usleep(REST / MICROSECOND);
    }
}

static void *run_writer(void *argument)
{
    struct part *part = argument;
    for (bool closing = false; !closing;) {
        g_mutex_lock(&part->lock);
        if (!part->closing)
            g_cond_wait_until(&part->wake, &part->lock,
                              g_get_monotonic_time() + SAMPLE_INTERVAL / MICROSECOND);
        closing = part->closing;
        g_mutex_unlock(&part->lock);
        write_backlogs(part);
    }
    return NULL;
}

static bool start_writer(struct part *part, struct error *error)
{
    backlog_init(&part->events, BACKLOG_BYTES);
    backlog_init(&part->deliveries, BACKLOG_BYTES);
    backlog_init(&part->sightings, BACKLOG_BYTES);
    backlog_init(&part->samples, BACKLOG_BYTES);
    part->journal = (struct journal){queue_event, queue_delivery, queue_sighting};
    /* Signals belong to the event loop's thread. Blocked, SIGXFSZ also leaves a write to fail in order. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&part->writer, NULL, run_writer, part);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure || error_failed(error, "cannot start the log writer: %s", g_strerror(failure));
}

static void stop_writer(struct part *part)
{
    g_mutex_lock(&part->lock);
    part->closing = true;
    g_cond_signal(&part->wake);
    g_mutex_unlock(&part->lock);
    pthread_join(part->writer, NULL);
}

static void part_free(struct part *part)
{
    backlog_clear(&part->events);
    backlog_clear(&part->deliveries);
    backlog_clear(&part->sightings);
    backlog_clear(&part->samples);
    g_cond_clear(&part->wake);
    g_mutex_clear(&part->lock);
    g_free(part->files.folder);
    free(part);
}

static void keep_sample(struct thinning *thinning, const struct sample *sample)
{
    struct part *part = CONTAINER_OF(thinning, struct part, thinning);
    if (part->mode == PART_SIMULATED)
        files_put_sample(&part->files, sample);
    else if (!backlog_push(&part->samples, sample, sizeof *sample))
        lose_record(part);
}

struct part *part_open(const char *folder, enum part_mode mode, struct error *error)
{
    struct part *part = NEW(struct part);
    part->journal = (struct journal){write_event, write_delivery, write_sighting};
    part->mode = mode;
    /* A live daemon may be killed at any moment, and its last sample then says how long it served. */
    part->thinning = (struct thinning){mode == PART_LIVE ? 5 * SECOND : 60 * SECOND, keep_sample};
    g_mutex_init(&part->lock);
    g_cond_init(&part->wake);
    if (files_open(&part->files, folder, mode == PART_SIMULATED, error) &&
        (mode == PART_SIMULATED || start_writer(part, error)))
        return part;
    struct error later;
    files_close(&part->files, &later);
    part_free(part);
    return NULL;
}

struct journal *part_journal(struct part *part)
{
    return &part->journal;
}

void part_save_scenario(struct part *part, const char *text)
{
    struct error error;
    if (!text_save(part->files.folder, PART_SCENARIO, text, &error))
        fail(part, &error);
}

static struct usage usage_of(const struct part *part)
{
    return part->mode == PART_LIVE ? usage_now() : (struct usage){0};
}

void part_sample(struct part *part, const struct measures *measures, nanos run_time)
{
    const struct sample sample = sample_of(measures, run_time, usage_of(part));
    thinning_add(&part->thinning, &sample);
}

bool part_is_sound(struct part *part, struct error *error)
{
    if (part->mode == PART_SIMULATED && part->files.failed)
        fail(part, &part->files.failure);
    if (!part->failed)
        return true;
    *error = part->failure;
    return false;
}

bool part_close(struct part *part, const struct measures *measures, struct error *error)
{
    thinning_flush(&part->thinning);
    if (part->mode == PART_LIVE)
        stop_writer(part);
    if (!files_close(&part->files, error))
        fail(part, error);
    const char *failure = part->failed ? part->failure.message : NULL;
    if (measures && !files_save_report(&part->files, measures, usage_of(part), failure, error))
        fail(part, error);
    const bool sound = part_is_sound(part, error);
    part_free(part);
    return sound;
}
