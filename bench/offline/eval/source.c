#include "bench/offline/eval/source.h"

#include "common/base/memory.h"

struct memory_source {
    struct event_source source;
    const struct event *events;
    size_t count, taken;
};

static enum read_status memory_next(struct event_source *source, struct logged_event *next,
                                    struct error *error)
{
    struct memory_source *memory = CONTAINER_OF(source, struct memory_source, source);
    const nanos last = memory->taken ? memory->events[memory->taken - 1].time : INT64_MIN;
    if (memory->taken == memory->count) {
        next->event.time = last;
        return READ_END;
    }
    *next = (struct logged_event){.event = memory->events[memory->taken++]};
    if (next->event.time >= last)
        return READ_OK;
    error_set(error, STATUS_BAD_INPUT, "event %zu is earlier than the one before it", memory->taken);
    return READ_FAILED;
}

static double memory_progress(const struct event_source *source)
{
    const struct memory_source *memory = CONTAINER_OF(source, struct memory_source, source);
    return memory->count ? (double)memory->taken / (double)memory->count : 1;
}

static void memory_close(struct event_source *source)
{
    free(CONTAINER_OF(source, struct memory_source, source));
}

struct event_source *source_from_memory(const struct event *events, size_t count)
{
    struct memory_source *memory = NEW(struct memory_source);
    *memory = (struct memory_source){{memory_next, memory_progress, memory_close}, events, count, 0};
    return &memory->source;
}

void source_close(struct event_source *source)
{
    if (source)
        source->close(source);
}

bool watch_report(struct watch watch, double done, struct error *error)
{
    if (!watch.progress || watch.progress(watch.context, done))
        return true;
    error_set(error, STATUS_INTERRUPTED, "interrupted");
    return false;
}
