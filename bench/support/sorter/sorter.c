#include "bench/support/sorter/sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/agenda.h"
#include "common/base/order.h"

/* Records in memory that came one after another with one time. They are sorted as one. */
struct batch {
    nanos time;
    uint32_t start, end; /* bytes */
};

/* A sorted stretch of the spill file, and the piece of it that is in memory. */
struct run {
    off_t next, end;
    char *piece;
    size_t at, filled;
};

struct sorter {
    size_t record_size, memory_bytes;
    char *folder;
    char *held;
    size_t held_bytes;
    ARRAY(struct batch) batches;
    size_t next_batch; /* to hand out, when nothing was spilled */
    bool reading;
    FILE *spill;
    int failure; /* an errno */
    ARRAY(struct run) runs;
    struct run *current;   /* whose head was handed out last */
    struct agenda by_head; /* the other runs that have records left */
};

struct sorter *sorter_new(size_t record_size, size_t memory_bytes, const char *spill_folder)
{
    struct sorter *sorter = NEW(struct sorter);
    sorter->record_size = record_size;
    sorter->memory_bytes = CLAMP(memory_bytes, record_size, UINT32_MAX);
    sorter->held = memory_new(sorter->memory_bytes, 1);
    sorter->folder = g_strdup(spill_folder);
    return sorter;
}

static int compare_batches(const void *a, const void *b)
{
    const struct batch *first = a, *second = b;
    return ORDER(first->time, second->time) ?: ORDER(first->start, second->start);
}

static void sort_batches(struct sorter *sorter)
{
    if (sorter->batches.count)
        qsort(sorter->batches.items, sorter->batches.count, sizeof(struct batch), compare_batches);
}

static FILE *open_nameless_file(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, ".sort-XXXXXX", NULL);
    const int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    return fdopen(descriptor, "w");
}

static void spill_held(struct sorter *sorter)
{
    if (!sorter->spill)
        sorter->spill = open_nameless_file(sorter->folder);
    sort_batches(sorter);
    for (size_t i = 0; sorter->spill && i < sorter->batches.count; i++) {
        const struct batch *batch = &sorter->batches.items[i];
        fwrite_unlocked(sorter->held + batch->start, 1, batch->end - batch->start, sorter->spill);
    }
    if (!sorter->spill || fflush(sorter->spill) || ferror(sorter->spill)) {
        sorter->failure = errno ? errno : EIO;
    } else {
        const off_t end = ftello(sorter->spill);
        ARRAY_PUSH(sorter->runs) = (struct run){.next = end - (off_t)sorter->held_bytes, .end = end};
    }
    sorter->held_bytes = sorter->batches.count = 0;
}

static nanos time_of(const void *record)
{
    return *(const nanos *)record;
}

void sorter_add(struct sorter *sorter, const void *record)
{
    if (sorter->held_bytes + sorter->record_size > sorter->memory_bytes)
        spill_held(sorter);
    if (sorter->failure)
        return;
    if (!sorter->batches.count || sorter->batches.items[sorter->batches.count - 1].time != time_of(record))
        ARRAY_PUSH(sorter->batches) =
            (struct batch){.time = time_of(record), .start = (uint32_t)sorter->held_bytes};
    memcpy(sorter->held + sorter->held_bytes, record, sorter->record_size);
    sorter->held_bytes += sorter->record_size;
    sorter->batches.items[sorter->batches.count - 1].end = (uint32_t)sorter->held_bytes;
}

static size_t piece_size(const struct sorter *sorter)
{
    return MAX(1, sorter->memory_bytes / sorter->record_size / MAX(1, sorter->runs.count)) *
           sorter->record_size;
}

static bool refill(struct sorter *sorter, struct run *run)
{
    run->at = 0;
    run->filled = MIN(piece_size(sorter), (size_t)(run->end - run->next));
    const ssize_t got = pread(fileno(sorter->spill), run->piece, run->filled, run->next);
    if (got != (ssize_t)run->filled)
        sorter->failure = got < 0 ? errno : EIO;
    run->next += (off_t)run->filled;
    return run->filled && !sorter->failure;
}

static void queue_run(struct sorter *sorter, struct run *run)
{
    agenda_add_ordered(&sorter->by_head, time_of(run->piece + run->at), (uint64_t)(run - sorter->runs.items),
                       run);
}

static void begin_merge(struct sorter *sorter)
{
    spill_held(sorter);
    g_clear_pointer(&sorter->held, free);
    for (size_t i = 0; i < sorter->runs.count; i++) {
        struct run *run = &sorter->runs.items[i];
        run->piece = memory_new(piece_size(sorter), 1);
        if (refill(sorter, run))
            queue_run(sorter, run);
    }
}

static const void *next_merged(struct sorter *sorter)
{
    struct run *run = sorter->current;
    if (run) {
        const nanos time = time_of(run->piece + run->at);
        run->at += sorter->record_size;
        const bool has_more = run->at < run->filled || refill(sorter, run);
        if (has_more && time_of(run->piece + run->at) == time)
            return run->piece + run->at;
        if (has_more)
            queue_run(sorter, run);
    }
    run = sorter->current = sorter->by_head.heap.count ? agenda_take(&sorter->by_head) : NULL;
    return run ? run->piece + run->at : NULL;
}

static const void *next_held(struct sorter *sorter)
{
    if (sorter->next_batch == sorter->batches.count)
        return NULL;
    struct batch *batch = &sorter->batches.items[sorter->next_batch];
    const void *record = sorter->held + batch->start;
    batch->start += (uint32_t)sorter->record_size;
    sorter->next_batch += batch->start == batch->end;
    return record;
}

const void *sorter_next(struct sorter *sorter)
{
    if (!sorter->reading)
        (sorter->spill ? begin_merge : sort_batches)(sorter);
    sorter->reading = true;
    if (sorter->failure)
        return NULL;
    return sorter->spill ? next_merged(sorter) : next_held(sorter);
}

bool sorter_close(struct sorter *sorter, struct error *error)
{
    const bool sound = !sorter->failure || error_failed(error, "cannot use a temporary file in %s: %s",
                                                        sorter->folder, g_strerror(sorter->failure));
    if (sorter->spill)
        fclose(sorter->spill);
    for (size_t i = 0; i < sorter->runs.count; i++)
        free(sorter->runs.items[i].piece);
    agenda_clear(&sorter->by_head);
    free(sorter->runs.items);
    free(sorter->held);
    free(sorter->batches.items);
    g_free(sorter->folder);
    free(sorter);
    return sound;
}
