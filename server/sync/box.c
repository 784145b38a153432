/* An example to copy: every `box-period`, each server tells the others the box around its avatars, and they
 * send it the moves within range of that box. An avatar that has left the box since then misses moves. */
#include "server/sync/technique.h"

enum {
    BOX,
    NO_BOX,
};

struct box {
    struct point min, max;
};

static const struct sync_kind KINDS[] = {
    [BOX] = {{SYNC_FIELD(struct box, min), SYNC_FIELD(struct box, max)}, SYNC_IS_UPDATE},
    [NO_BOX] = {.purpose = SYNC_IS_OTHER},
};

static const struct param PARAMS[] = {
    {"box-period", "1s", "how often a server publishes its box"},
    {0},
};

struct boxes {
    struct sync sync;
    nanos period, next;
    bool has_box[SERVER_LIMIT];
    struct box latest[SERVER_LIMIT];
};

static struct sync *create(struct sync_host *host, struct error *error)
{
    nanos period = 0;
    if (!param_period(host->scenario->params, &PARAMS[0], &period, error))
        return NULL;
    struct boxes *boxes = NEW(struct boxes);
    boxes->sync.host = host;
    boxes->period = period;
    return &boxes->sync;
}

static void destroy(struct sync *sync)
{
    free(sync);
}

static void publish_box(struct sync *sync)
{
    const struct sync_host *host = sync->host;
    struct bounds around = EMPTY_BOUNDS;
    for (size_t slot = 0; slot < host->avatars.count; slot++)
        if (host->avatars.items[slot].sees)
            bounds_include(&around, host->avatars.items[slot].position);
    sync_broadcast(sync, around.min.x <= around.max.x ? BOX : NO_BOX, &(struct box){around.min, around.max});
}

static nanos advance(struct sync *sync)
{
    struct boxes *boxes = (struct boxes *)sync;
    if (sync->host->now >= boxes->next) {
        publish_box(sync);
        boxes->next = (sync->host->now / boxes->period + 1) * boxes->period;
    }
    return boxes->next;
}

static void receive(struct sync *sync, uint32_t peer, uint32_t kind, const void *record)
{
    struct boxes *boxes = (struct boxes *)sync;
    boxes->has_box[peer] = kind == BOX;
    boxes->latest[peer] = *(const struct box *)record;
}

static void route(struct sync *sync, const struct move *move, struct route *route)
{
    const struct sync_host *host = sync->host;
    const struct boxes *boxes = (struct boxes *)sync;
    for (size_t i = 0; i < host->peers.count; i++) {
        const uint32_t peer = host->peers.items[i];
        const struct box *box = &boxes->latest[peer];
        const struct point nearest = {fmin(fmax(move->position.x, box->min.x), box->max.x),
                                      fmin(fmax(move->position.y, box->min.y), box->max.y)};
        if (boxes->has_box[peer] && point_within(nearest, move->position, host->scenario->aoi))
            route_add(route, peer);
    }
}

const struct technique TECHNIQUE_BOX = {
    .name = "box",
    .params = PARAMS,
    .kinds = KINDS,
    .kind_count = COUNT_OF(KINDS),
    .create = create,
    .destroy = destroy,
    .route = route,
    .receive = receive,
    .advance = advance,
};
