/* Sync records on the wire: [SYNC, kind, the kind's fields in the order of enum sync_field]. */
#pragma once

#include "server/sync/technique.h"

enum {
    SYNC_RECORD_LIMIT = 3 + 2 * U32_SIZE + 7 * U64_SIZE,
};

uint8_t *sync_record_put(uint8_t *at, const struct technique *technique, const struct sync_record *record);
/* Reads the record that record_next() opened. */
bool sync_record_read(struct cursor *cursor, struct record opened, const struct technique *technique,
                      struct sync_record *record);
