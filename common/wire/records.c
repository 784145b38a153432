#include "common/wire/records.h"

#define ID_TAG 0xff, 0, 0, 0, 0
#define FOUR_ID_TAGS ID_TAG, ID_TAG, ID_TAG, ID_TAG
_Static_assert(SHORT_LIST == 12, "the mask has a tag for each");
const uint8_t ID_TAG_MASK[] = {FOUR_ID_TAGS, FOUR_ID_TAGS, FOUR_ID_TAGS};

bool record_next_any(struct cursor *cursor, struct record *record)
{
    /* Padding mostly runs to the packet's end. */
    const size_t left = cursor_left(cursor);
    if (*cursor->at == TAG_NIL && !memcmp(cursor->at, cursor->at + 1, left - 1))
        cursor->at = cursor->end;
    while (cursor_nil(cursor)) {
    }
    if (!cursor_left(cursor))
        return false;
    const uint8_t *start = cursor->at;
    const uint32_t count = cursor_any_array(cursor);
    *record = (struct record){start, (uint32_t)cursor_uint(cursor, RECORD_TYPES), count - 1};
    return count && !cursor->failed ? true : cursor_fail(cursor);
}

bool link_head_read_any(struct cursor *cursor, struct link_head *head)
{
    struct record record;
    if (!record_next(cursor, &record) || !record_is(record, RECORD_LINK, LINK_FIELDS))
        return false;
    if (cursor_u32(cursor) != PROTOCOL_VERSION)
        return false;
    const struct bytes key = cursor_bin(cursor);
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
    move->time = (nanos)cursor_uint(cursor, WIRE_TIME_LIMIT);
    move->position.x = cursor_real(cursor);
    move->position.y = cursor_real(cursor);
    move->velocity.x = cursor_real(cursor);
    move->velocity.y = cursor_real(cursor);
    move->payload = cursor_bin(cursor);
}
