/* Thins one client's updates to the log resolution. The next line written counts those left out as MISSING.
 */
#pragma once

#include <math.h>

#include "common/log/journal.h"
#include "common/scenario/scenario.h"

/* Under RESOLUTION_AUTO a client's next line is due after this time, or once it has covered this share of the
 * radius. Positions that are farther off make the evaluator count neighbours on the wrong servers. */
#define AUTO_LOG_TIME SECOND
#define AUTO_LOG_RADII 0.1

struct downsampler {
    nanos logged_time; /* of the client's last line */
    nanos time;        /* of the latest update, as is `position` */
    struct point position;
    uint32_t pending; /* updates since the last line */
    float radii;      /* covered since then */
};

/* `time` is that of the client's creation, or of its arrival by handoff. */
static inline struct downsampler downsample_start(nanos time)
{
    return (struct downsampler){.logged_time = time, .position = {NAN, NAN}};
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
    *sampler = (struct downsampler){.logged_time = sampler->time, .position = sampler->position};
}

static inline void downsample_update(struct downsampler *sampler, struct journal *journal,
                                     const struct scenario *scenario, uint64_t client, nanos time,
                                     struct point position)
{
    /* An update that was overtaken on its way is counted, but never replaces a later one. */
    if (!sampler->pending++ || time >= sampler->time) {
        const double step = sqrt(point_distance_squared(sampler->position, position));
        sampler->radii += isnan(step) ? 0 : (float)(step / scenario->aoi);
        sampler->time = time;
        sampler->position = position;
    }
    const nanos resolution = scenario->log_resolution, waited = time - sampler->logged_time;
    if (resolution == RESOLUTION_AUTO ? waited >= AUTO_LOG_TIME || sampler->radii >= AUTO_LOG_RADII
                                      : !resolution || waited >= resolution)
        downsample_flush(sampler, journal, client);
}
