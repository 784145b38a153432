#include "client/bots/stalls.h"

/* Above a busy pass of the loop, and the millisecond for which the bots may let input gather. */
#define SHORTEST_STALL (2 * MILLISECOND)

void stalls_note(struct stalls *stalls, nanos now)
{
    if (stalls->due >= now - SHORTEST_STALL)
        return;
    /* The moves that were held up leave in one burst, and those that follow queue behind it. */
    const nanos end = now + (now - stalls->due) / 4;
    struct window *last = &stalls->latest[(stalls->count - 1) % STALLS_KEPT];
    if (stalls->count && stalls->due <= last->end)
        last->end = nanos_max(last->end, end);
    else
        stalls->latest[stalls->count++ % STALLS_KEPT] = (struct window){stalls->due, end};
}

nanos stalls_within(const struct stalls *stalls, struct window round_trip)
{
    nanos stalled = 0;
    for (uint64_t back = 1; back <= stalls->count && back <= STALLS_KEPT; back++) {
        const struct window stall = stalls->latest[(stalls->count - back) % STALLS_KEPT];
        if (stall.end <= round_trip.start)
            break;
        stalled +=
            nanos_max(0, nanos_min(stall.end, round_trip.end) - nanos_max(stall.start, round_trip.start));
    }
    return stalled;
}

bool stalls_shaped(struct stalls *stalls, struct window round_trip)
{
    const nanos length = round_trip.end - round_trip.start, stalled = stalls_within(stalls, round_trip);
    const nanos usual = stalls->kept ? (nanos)(stalls->kept_time / (double)stalls->kept) : 0;
    if (4 * stalled > length && length - stalled <= 2 * usual + SHORTEST_STALL)
        return true;
    stalls->kept++;
    stalls->kept_time += (double)length;
    return false;
}
