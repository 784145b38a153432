/* Thins one client's updates to the log resolution. The next line written counts those left out as MISSING.
 */
#pragma once

#include "common/log/journal.h"

struct downsampler {
    nanos logged_time; /* of the client's last line */
    nanos time;        /* of the latest update, as is `position` */
    struct point position;
    uint32_t pending; /* updates since the last line */
};

/* `time` is that of the client's creation, or of its arrival by handoff. */
static inline struct downsampler downsample_start(nanos time)
{
    return (struct downsampler){.logged_time = time};
}

/* Writes the pending update, if any, with its own time. Call before a leave, a handoff or the end. */
static inline void downsample_flush(struct downsampler *sampler, struct journal *journal, uint64_t client)
{
    if (!sampler->pending)
        return;
    const struct event event = {.time = sampler->time,
                                .type = EVENT_CLIENT_UPDATE,
                                .client = client,
                                .position = sampler->position,
                                .missing = sampler->pending - 1};
    journal->event(journal, &event);
    *sampler = downsample_start(sampler->time);
}

/* A resolution of 0 logs every update. */
static inline void downsample_update(struct downsampler *sampler, struct journal *journal, nanos resolution,
                                     uint64_t client, nanos time, struct point position)
{
    /* An update that was overtaken on its way is counted, but never replaces a later one. */
    if (!sampler->pending++ || time >= sampler->time) {
        sampler->time = time;
        sampler->position = position;
    }
    if (!resolution || time - sampler->logged_time >= resolution)
        downsample_flush(sampler, journal, client);
}
