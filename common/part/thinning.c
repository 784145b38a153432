#include "common/part/thinning.h"

/* Up to this run time every sample is kept. */
#define FULL_DETAIL (60 * SECOND)

/* Heartbeats and CPU time go on in an idle daemon, so only these tell that something happened. */
static bool is_quiet(const struct sample *before, const struct sample *after)
{
    static const enum counter WORK[] = {
        COUNT_MOVES_PLANNED,     COUNT_DELIVERIES,   COUNT_ACKS,           COUNT_MOVES_IN, COUNT_MOVES_SHED,
        COUNT_SERVER_DELIVERIES, COUNT_MESH_RECORDS, COUNT_MESH_ACK_BYTES, COUNT_JOINS,    COUNT_LEAVES,
        COUNT_MIGRATIONS,        COUNT_KERNEL_DROPS,
    };
    static const enum gauge STATE[] = {GAUGE_AVATARS, GAUGE_REPLICAS, GAUGE_HOLD};
    for (size_t i = 0; i < G_N_ELEMENTS(WORK); i++)
        if (before->total[WORK[i]] != after->total[WORK[i]])
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(STATE); i++)
        if (before->gauges[STATE[i]] != after->gauges[STATE[i]])
            return false;
    return true;
}

void thinning_flush(struct thinning *thinning)
{
    if (!thinning->latest_is_held)
        return;
    thinning->keep(thinning, &thinning->latest);
    thinning->kept_time = thinning->latest.time;
    thinning->latest_is_held = false;
}

void thinning_add(struct thinning *thinning, const struct sample *sample)
{
    const bool is_first = !thinning->kept_time;
    const bool has_news = is_first || sample->time <= FULL_DETAIL || !is_quiet(&thinning->latest, sample);
    if (has_news)
        thinning_flush(thinning);
    thinning->latest = *sample;
    thinning->latest_is_held = true;
    if (has_news || sample->time - thinning->kept_time >= thinning->longest_gap)
        thinning_flush(thinning);
}
