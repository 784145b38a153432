#include "server/sync/codec.h"

#include <assert.h>

/* The kind, and one value for each number. */
static unsigned value_count(const struct dve_field *fields)
{
    unsigned count = 1;
    for (size_t i = 0; i < DVE_FIELD_LIMIT && fields[i].type; i++)
        count += fields[i].type == DVE_FIELD_POINT ? 2 : 1;
    return count;
}

uint8_t *sync_record_put(uint8_t *at, const struct dve_technique *technique, uint32_t kind,
                         const void *record)
{
    assert(kind < technique->kind_count);
    const struct dve_field *fields = technique->kinds[kind].fields;
    at = put_record(at, RECORD_SYNC, value_count(fields));
    *at++ = (uint8_t)kind;
    for (size_t i = 0; i < DVE_FIELD_LIMIT && fields[i].type; i++) {
        const void *member = (const char *)record + fields[i].offset;
        const struct point *point = member;
        if (fields[i].type == DVE_FIELD_U32)
            at = put_u32(at, *(const uint32_t *)member);
        else if (fields[i].type == DVE_FIELD_U64)
            at = put_u64(at, *(const uint64_t *)member);
        else if (fields[i].type == DVE_FIELD_TIME)
            at = put_u64(at, (uint64_t)nanos_max(*(const nanos *)member, 0));
        else
            at = put_f64(put_f64(at, point->x), point->y);
    }
    return at;
}

/* A technique may well send an empty box as infinities, which cursor_real() would refuse. */
static double read_coordinate(struct cursor *cursor)
{
    if (cursor_left(cursor) < U64_SIZE || *cursor->at != TAG_FLOAT64)
        return cursor_fail(cursor);
    cursor->at += U64_SIZE;
    return load_f64(cursor->at - sizeof(double));
}

bool sync_record_read(struct cursor *cursor, struct record opened, const struct dve_technique *technique,
                      struct sync_record *record)
{
    if (!technique->kind_count)
        return cursor_fail(cursor);
    *record = (struct sync_record){.kind = (uint32_t)cursor_uint(cursor, technique->kind_count - 1)};
    const struct dve_field *fields = technique->kinds[record->kind].fields;
    if (opened.fields != value_count(fields))
        return cursor_fail(cursor);
    for (size_t i = 0; i < DVE_FIELD_LIMIT && fields[i].type; i++) {
        void *member = record->members + fields[i].offset;
        if (fields[i].type == DVE_FIELD_U32) {
            memcpy(member, &(uint32_t){cursor_u32(cursor)}, sizeof(uint32_t));
        } else if (fields[i].type == DVE_FIELD_POINT) {
            const double x = read_coordinate(cursor), y = read_coordinate(cursor);
            memcpy(member, &(struct point){x, y}, sizeof(struct point));
        } else {
            const uint64_t most = fields[i].type == DVE_FIELD_TIME ? DVE_NEVER : UINT64_MAX;
            memcpy(member, &(uint64_t){cursor_uint(cursor, most)}, sizeof(uint64_t));
        }
    }
    return !cursor->failed;
}
