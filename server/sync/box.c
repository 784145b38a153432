/* An example to copy: every `box-period`, each server tells the others the box around its avatars, and they
 * send it the moves within range of that box. An avatar that has left the box since then misses moves. */
#include "server/sync/technique.h"

enum {
    BOX,
    NO_BOX,
};

static const struct sync_kind KINDS[] = {
    [BOX] = {SYNC_POSITION | SYNC_CORNER, SYNC_IS_UPDATE},
    [NO_BOX] = {0},
};

static const struct param PARAMS[] = {
    {"box-period", "1s", "how often a server publishes its box"},
    {0},
};

struct boxes {
    struct sync sync;
    nanos period, next;
    struct sync_record latest[SERVER_LIMIT];
};

static struct sync *create(struct sync_host *host, struct error *error)
{
    nanos period = 0;
    if (!param_period(host->scenario->params, &PARAMS[0], &period, error))
        return NULL;
    struct boxes *boxes = NEW(struct boxes);
    boxes->sync.host = host;
    boxes->period = period;
    for (size_t peer = 0; peer < SERVER_LIMIT; peer++)
        boxes->latest[peer].kind = NO_BOX;
    return &boxes->sync;
}

static void destroy(struct sync *sync)
{
    free(sync);
}

static struct sync_record own_box(const struct sync_host *host)
{
    struct sync_record box = {NO_BOX, .position = {INFINITY, INFINITY}, .corner = {-INFINITY, -INFINITY}};
    for (size_t slot = 0; slot < host->residents.count; slot++) {
        const struct point at = host->residents.items[slot].position;
        if (!host->residents.items[slot].present)
            continue;
        box.kind = BOX;
        box.position = (struct point){fmin(box.position.x, at.x), fmin(box.position.y, at.y)};
        box.corner = (struct point){fmax(box.corner.x, at.x), fmax(box.corner.y, at.y)};
    }
    return box;
}

static nanos advance(struct sync *sync)
{
    struct boxes *boxes = (struct boxes *)sync;
    if (sync->host->now >= boxes->next) {
        const struct sync_record box = own_box(sync->host);
        sync_broadcast(sync, &box);
        boxes->next = (sync->host->now / boxes->period + 1) * boxes->period;
    }
    return boxes->next;
}

static void receive(struct sync *sync, uint32_t peer, const struct sync_record *record)
{
    ((struct boxes *)sync)->latest[peer] = *record;
}

static void route(struct sync *sync, const struct move *move, struct route *route)
{
    const struct sync_host *host = sync->host;
    for (size_t i = 0; i < host->peers.count; i++) {
        const struct sync_record *box = &((struct boxes *)sync)->latest[host->peers.items[i]];
        const struct point nearest = {fmin(fmax(move->position.x, box->position.x), box->corner.x),
                                      fmin(fmax(move->position.y, box->position.y), box->corner.y)};
        if (box->kind == BOX && point_within(nearest, move->position, host->scenario->aoi))
            route_add(route, host->peers.items[i]);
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
