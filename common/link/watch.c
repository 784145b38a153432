#include "common/link/watch.h"

enum {
    /* Three answers make a cut. A saturated server takes a second or two to shed its way to a probe, so its
     * answers weigh less. */
    ANSWER_WEIGHT = 7,
    LAGGING_ANSWER_WEIGHT = 1,
    EVIDENCE_OF_A_CUT = 3 * ANSWER_WEIGHT,
    /* Idle links are probed less often in a large world, so that each process's cost stays the same. */
    PROBES_PER_INTERVAL = 16,
};

enum watch_step watch_next_step(struct watch *watch, size_t watched, nanos now)
{
    const nanos quiet = (nanos)(1 + watched / PROBES_PER_INTERVAL) * WATCH_INTERVAL;
    const nanos silence = now - watch->heard;
    if (silence < quiet || watch->is_asking)
        return WATCH_WAIT;
    if (silence < quiet + WATCH_INTERVAL + 2 * watch->delay)
        return WATCH_PROBE;
    watch->is_asking = true;
    watch->asked = now;
    return WATCH_PROBE_AND_INQUIRE;
}

bool watch_take_answer(struct watch *watch, uint32_t drops, bool may_lag, nanos now)
{
    watch->is_asking = false;
    if (watch->heard >= watch->asked)
        return false;
    if (watch->first_answer <= watch->heard || drops != watch->drops) {
        watch->first_answer = now;
        watch->drops = drops;
        watch->evidence = 0;
    } else if (watch->asked >= watch->first_answer + watch->delay) {
        watch->evidence += may_lag ? LAGGING_ANSWER_WEIGHT : ANSWER_WEIGHT;
    }
    return watch->evidence >= EVIDENCE_OF_A_CUT;
}

bool probe_is(struct bytes packet, enum record_type type, uint64_t run)
{
    struct cursor cursor = cursor_over(packet);
    struct message message;
    return message_next(&cursor, &message) && message.type == type && message.run == run &&
           !cursor_left(&cursor);
}

void probe_send(struct driver *driver, channel_id channel, const struct endpoint *to, enum record_type type,
                uint64_t run)
{
    uint8_t packet[2 + U64_SIZE];
    const uint8_t *end = message_put(packet, &(struct message){type, .run = (uint32_t)run});
    driver->send(driver, channel, to, (struct bytes){packet, (size_t)(end - packet)});
}
