#include "bench/sorter/sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/nanos.h"

/* A sorted stretch of the spill file, and the piece of it that is in memory. */
struct run {
    off_t next, end;
    char *piece;
    size_t at, filled;
};

struct sorter {
    size_t record_size, memory_bytes;
    char *folder;
    ARRAY(char) held;
    size_t handed_out; /* bytes of `held`, when nothing was spilled */
    bool reading;
    FILE *spill;
    int failure; /* an errno */
    ARRAY(struct run) runs;
    GSequence *by_head; /* the runs that have records left */
};

struct sorter *sorter_new(size_t record_size, size_t memory_bytes, const char *spill_folder)
{
    struct sorter *sorter = NEW(struct sorter);
    sorter->record_size = record_size;
    sorter->memory_bytes = MAX(memory_bytes, record_size);
    sorter->folder = g_strdup(spill_folder);
    sorter->by_head = g_sequence_new(NULL);
    return sorter;
}

static int compare_records(const void *a, const void *b, void *unused)
{
    (void)unused;
    const nanos first = *(const nanos *)a, second = *(const nanos *)b;
    return (first > second) - (first < second);
}

static void sort_held(struct sorter *sorter)
{
    /* Unlike qsort(), this is stable. */
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    g_qsort_with_data(sorter->held.items, (int)(sorter->held.count / sorter->record_size),
                      sorter->record_size, compare_records, NULL);
    G_GNUC_END_IGNORE_DEPRECATIONS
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
    const size_t size = sorter->held.count;
    sort_held(sorter);
    sorter->held.count = 0;
    if (!sorter->spill)
        sorter->spill = open_nameless_file(sorter->folder);
    if (!sorter->spill || fwrite(sorter->held.items, 1, size, sorter->spill) != size ||
        fflush(sorter->spill)) {
        sorter->failure = errno;
        return;
    }
    const off_t end = ftello(sorter->spill);
    ARRAY_PUSH(sorter->runs) = (struct run){.next = end - (off_t)size, .end = end};
}

void sorter_add(struct sorter *sorter, const void *record)
{
    if (sorter->held.count + sorter->record_size > sorter->memory_bytes)
        spill_held(sorter);
    if (sorter->failure)
        return;
    ARRAY_RESERVE(sorter->held, sorter->held.count + sorter->record_size);
    memcpy(sorter->held.items + sorter->held.count, record, sorter->record_size);
    sorter->held.count += sorter->record_size;
}

static size_t piece_size(const struct sorter *sorter)
{
    return MAX(1, sorter->memory_bytes / sorter->record_size / sorter->runs.count) * sorter->record_size;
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

static int compare_heads(const void *a, const void *b, void *unused)
{
    const struct run *first = a, *second = b;
    const int order = compare_records(first->piece + first->at, second->piece + second->at, unused);
    return order ? order : (first > second) - (first < second);
}

static void begin_merge(struct sorter *sorter)
{
    spill_held(sorter);
    free(sorter->held.items);
    memset(&sorter->held, 0, sizeof sorter->held);
    for (size_t i = 0; i < sorter->runs.count; i++) {
        struct run *run = &sorter->runs.items[i];
        run->piece = memory_new(piece_size(sorter), 1);
        if (refill(sorter, run))
            g_sequence_insert_sorted(sorter->by_head, run, compare_heads, NULL);
    }
}

static void drop_first_head(struct sorter *sorter)
{
    GSequenceIter *first = g_sequence_get_begin_iter(sorter->by_head);
    struct run *run = g_sequence_get(first);
    run->at += sorter->record_size;
    if (run->at < run->filled || refill(sorter, run))
        g_sequence_sort_changed(first, compare_heads, NULL);
    else
        g_sequence_remove(first);
}

static const void *next_merged(struct sorter *sorter, bool first_call)
{
    if (first_call)
        begin_merge(sorter);
    else if (!g_sequence_is_empty(sorter->by_head))
        drop_first_head(sorter);
    if (g_sequence_is_empty(sorter->by_head))
        return NULL;
    const struct run *run = g_sequence_get(g_sequence_get_begin_iter(sorter->by_head));
    return run->piece + run->at;
}

const void *sorter_next(struct sorter *sorter)
{
    const bool first_call = !sorter->reading;
    sorter->reading = true;
    if (sorter->failure)
        return NULL;
    if (sorter->spill)
        return next_merged(sorter, first_call);
    if (sorter->handed_out == sorter->held.count)
        return NULL;
    if (first_call)
        sort_held(sorter);
    sorter->handed_out += sorter->record_size;
    return sorter->held.items + sorter->handed_out - sorter->record_size;
}

bool sorter_close(struct sorter *sorter, struct error *error)
{
    const bool sound = !sorter->failure || error_failed(error, "cannot use a temporary file in %s: %s",
                                                        sorter->folder, g_strerror(sorter->failure));
    if (sorter->spill)
        fclose(sorter->spill);
    for (size_t i = 0; i < sorter->runs.count; i++)
        free(sorter->runs.items[i].piece);
    g_sequence_free(sorter->by_head);
    free(sorter->runs.items);
    free(sorter->held.items);
    g_free(sorter->folder);
    free(sorter);
    return sound;
}
