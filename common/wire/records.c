#include "common/wire/records.h"

bool link_head_read(struct cursor *cursor, struct link_head *head)
{
    struct record record;
    if (!record_next(cursor, &record) || record.type != RECORD_LINK || record.fields != LINK_FIELDS)
        return false;
    const uint8_t *at = cursor->at;
    struct bytes key = {at + 3, sizeof head->key};
    if (cursor_left(cursor) >= 3 + key.size && at[0] == PROTOCOL_VERSION && at[1] == TAG_BIN8 &&
        at[2] == key.size)
        cursor->at += 3 + key.size;
    else if (cursor_u32(cursor) == PROTOCOL_VERSION)
        key = cursor_bin(cursor);
    else
        return false;
    head->number = cursor_u32(cursor);
    if (cursor->failed || key.size != sizeof head->key)
        return false;
    memcpy(&head->key, key.data, sizeof head->key);
    return true;
}

void move_body_read_any(struct cursor *cursor, struct move *move)
{
    move->avatar = cursor_u32(cursor);
    move->sequence = cursor_u32(cursor);
    move->time = (nanos)cursor_uint(cursor, TIME_LIMIT);
    move->position.x = cursor_real(cursor);
    move->position.y = cursor_real(cursor);
    move->velocity.x = cursor_real(cursor);
    move->velocity.y = cursor_real(cursor);
    move->payload = cursor_bin(cursor);
}
