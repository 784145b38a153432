/* One avatar's end of a stream of snapshots: which records have come, and what they do to its picture. It
 * follows one server at a time, and the picture outlasts the change to another. All zero has had none. */
#pragma once

#include "client/core/picture.h"
#include "common/snapshot/format.h"

struct decoder;

struct snapshot_stream {
    uint32_t epoch;    /* of the stay whose server it follows; 0 for none */
    uint32_t baseline; /* these three are numbers of records, in rising order */
    uint32_t reported; /* in the last receipt */
    uint32_t newest;
    uint32_t newest_at_receipt;
    uint64_t seen[SNAPSHOT_WINDOW / 64]; /* of the records after the baseline */
    bool inherits;
    struct decoder *decoder; /* NULL unless the avatar keeps a picture */
};

/* Neither call may change the picture. A move's payload is game state, if that came with it. */
struct picture_listener {
    void (*saw)(struct picture_listener *listener, const struct move *move, bool entered);
    void (*lost)(struct picture_listener *listener, uint32_t neighbour);
};

void snapshot_stream_clear(struct snapshot_stream *stream);
/* Turns to the server of a later stay. `picture` is NULL for an avatar that keeps none, here and below. */
void snapshot_stream_follow(struct snapshot_stream *stream, uint32_t epoch, struct picture *picture);
/* Takes a record of the stay that it follows, with the head that snapshot_read() gave. False if it is
 * malformed. */
bool snapshot_stream_take(struct snapshot_stream *stream, const struct snapshot_head *head, struct bytes bin,
                          const struct pose_units *units, struct picture *picture,
                          struct picture_listener *listener);
/* Writes a RECEIPT record, of at most RECEIPT_SIZE_LIMIT bytes. */
uint8_t *snapshot_stream_put_receipt(struct snapshot_stream *stream, uint32_t avatar, uint8_t *at);
