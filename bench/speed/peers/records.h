/* What the peers carry. Both ends are one program on one machine, so records are plain structs. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "bench/speed/peers/workload.h"

enum {
    MOVE_SIZE = 57,   /* about that of a move of dve's */
    OPEN_ROUNDS = 32, /* an avatar's moves that can await their ACKs at once */
};

/* Starts a move, which is padded to MOVE_SIZE. */
struct move_id {
    uint32_t mover, round;
};

/* Followed by `count` ids of the avatars that acknowledge the move. */
struct ack_set {
    struct move_id move;
    uint32_t count;
};

typedef ARRAY(uint8_t) byte_buffer;

static inline void buffer_put(byte_buffer *buffer, const void *bytes, size_t size)
{
    ARRAY_RESERVE(*buffer, buffer->count + size);
    memcpy(buffer->items + buffer->count, bytes, size); // NOLINT(clang-analyzer-core.NonNull*): size is not 0
    buffer->count += size;
}

/* Drops the first `size` bytes. */
static inline void buffer_consume(byte_buffer *buffer, size_t size)
{
    buffer->count -= size;
    if (buffer->count)
        memmove(buffer->items, buffer->items + size, buffer->count);
}

static inline struct move_id move_id_at(const uint8_t *bytes)
{
    struct move_id move;
    memcpy(&move, bytes, sizeof move);
    return move;
}

static inline void buffer_put_acks(byte_buffer *buffer, struct move_id move, struct avatar_list ackers)
{
    buffer_put(buffer, &(struct ack_set){move, ackers.count}, sizeof(struct ack_set));
    buffer_put(buffer, ackers.avatars, ackers.count * sizeof *ackers.avatars);
}

/* A place for each move that may be open. Moves that follow each other in time lie side by side. */
static inline size_t move_slot(const struct workload *workload, struct move_id move)
{
    return (size_t)(move.round % OPEN_ROUNDS) * workload->avatars + move.mover;
}
