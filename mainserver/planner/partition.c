#include "mainserver/planner/partition.h"

#include "common/base/idmap.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/log/reader.h"

struct partition {
    struct log_reader *reader;
    struct event next; /* its time is NEVER after the last */
    struct idmap server_of;
    ARRAY(struct assignment) due;
};

static bool read_next(struct partition *partition, struct error *error)
{
    enum read_status status;
    struct event *next = &partition->next;
    while ((status = log_reader_next(partition->reader, next, error)) == READ_OK)
        if (next->type == EVENT_ASSIGN && next->client < AVATAR_ID_LIMIT && next->server < SERVER_LIMIT)
            return true;
    next->time = NEVER;
    return status == READ_END;
}

struct partition *partition_open(const char *path, struct error *error)
{
    struct partition *partition = NEW(struct partition);
    partition->reader = log_reader_open(path, LOG_WHOLE, error);
    if (partition->reader && read_next(partition, error))
        return partition;
    partition_close(partition);
    return NULL;
}

void partition_close(struct partition *partition)
{
    if (!partition)
        return;
    log_reader_close(partition->reader);
    idmap_clear(&partition->server_of);
    free(partition->due.items);
    free(partition);
}

bool partition_decide(struct partition *partition, const struct event *events, size_t count, nanos time,
                      struct decision *decision, struct error *error)
{
    partition->due.count = 0;
    while (partition->next.time <= time) {
        idmap_put(&partition->server_of, partition->next.client, (uint32_t)partition->next.server);
        ARRAY_PUSH(partition->due) = (struct assignment){partition->next.client, partition->next.server};
        if (!read_next(partition, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t server = idmap_get(&partition->server_of, events[i].client);
        if (events[i].type == EVENT_CLIENT_CREATE && server != NO_SLOT)
            ARRAY_PUSH(partition->due) = (struct assignment){events[i].client, server};
    }
    *decision = (struct decision){partition->due.items, partition->due.count, partition->next.time};
    return true;
}
