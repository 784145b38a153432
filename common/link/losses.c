#include "common/link/losses.h"

#include "common/snapshot/format.h"

void losses_count_emulated(struct core *core, struct bytes packet, nanos now)
{
    struct counters *counters = &core->measures.counters;
    core_count(core, COUNT_EMULATED_DROPS, now, 1);
    struct cursor cursor = cursor_over(packet);
    struct link_head head;
    struct record record;
    link_head_read(&cursor, &head);
    while (record_next(&cursor, &record)) {
        struct move move;
        struct ack ack;
        if (record_is(record, RECORD_MOVE, MOVE_FIELDS)) {
            cursor_u32(&cursor);
            move_body_read(&cursor, &move);
            counters_add(counters, COUNT_EMULATED_MOVES, move.time, 1);
        } else if (record_is(record, RECORD_DELIVER, DELIVER_FIELDS)) {
            struct id_list recipients;
            cursor_u32(&cursor);
            move_body_read(&cursor, &move);
            id_list_read(&cursor, &recipients);
            counters_add(counters, COUNT_EMULATED_DELIVERIES, move.time, recipients.count);
        } else if (record_is(record, RECORD_ACK, ACK_FIELDS)) {
            ack_read(&cursor, &ack);
            losses_count_acks(core, COUNT_EMULATED_ACKS, now, ack.ackers.count);
        } else if (record_is(record, RECORD_SNAPSHOT, SNAPSHOT_FIELDS)) {
            cursor_u32(&cursor);
            cursor_bin(&cursor);
            core_count(core, COUNT_EMULATED_SNAPSHOTS, now, 1);
        } else if (record_is(record, RECORD_RECEIPT, RECEIPT_FIELDS)) {
            receipt_read(&cursor, &(struct receipt){0});
        } else {
            message_read(&cursor, record, &(struct message){0});
        }
    }
}
