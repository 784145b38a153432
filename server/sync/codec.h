/* Sync records on the wire: [SYNC, kind, the kind's fields], where a point is two numbers. */
#pragma once

#include "common/wire/records.h"
#include "server/sync/technique.h"

enum {
    SYNC_RECORD_LIMIT = 3 + DVE_FIELD_LIMIT * 2 * U64_SIZE,
};

/* A record as it was read. */
struct sync_record {
    uint32_t kind;
    _Alignas(max_align_t) char members[DVE_RECORD_SIZE]; /* laid out as the technique's own struct */
};

uint8_t *sync_record_put(uint8_t *at, const struct dve_technique *technique, uint32_t kind,
                         const void *record);
/* Reads the record that record_next() opened. */
bool sync_record_read(struct cursor *cursor, struct record opened, const struct dve_technique *technique,
                      struct sync_record *record);
