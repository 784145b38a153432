/* A sync technique: every `box-period`, each server tells the others the box around its avatars, and they
 * send it the moves within range of that box. An avatar that has left the box since then misses moves. */
#include <dve/sync.h>
#include <math.h>
#include <stdlib.h>

struct boxes {
    struct dve_sync sync;
    int64_t period, next;
    bool has_box[DVE_SERVER_LIMIT];
    struct box {
        dve_point min, max;
    } latest[DVE_SERVER_LIMIT];
};
static struct dve_sync *create(struct dve_sync_host *host)
{
    struct boxes *boxes = calloc(1, sizeof *boxes);
    *boxes = (struct boxes){{host}, host->setup->period(host->setup, "box-period")};
    return &boxes->sync;
}
static int64_t advance(struct dve_sync *sync)
{
    struct boxes *boxes = (struct boxes *)sync;
    if (sync->host->now < boxes->next)
        return boxes->next;
    struct box box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t slot = 0; slot < sync->host->avatars.count; slot++) {
        const dve_point at = sync->host->avatars.items[slot].position;
        if (sync->host->avatars.items[slot].sees)
            box = (struct box){{fmin(box.min.x, at.x), fmin(box.min.y, at.y)},
                               {fmax(box.max.x, at.x), fmax(box.max.y, at.y)}};
    }
    dve_broadcast(sync, box.min.x <= box.max.x ? 0 : 1, &box); /* kind 1 says that it has no avatars */
    return boxes->next = (sync->host->now / boxes->period + 1) * boxes->period;
}
static void receive(struct dve_sync *sync, uint32_t peer, uint32_t kind, const void *record)
{
    ((struct boxes *)sync)->has_box[peer] = kind == 0;
    ((struct boxes *)sync)->latest[peer] = *(const struct box *)record;
}
static void route(struct dve_sync *sync, const struct dve_update *move, struct dve_route *wanted)
{
    for (size_t i = 0; i < sync->host->peers.count; i++) {
        const uint32_t peer = sync->host->peers.items[i];
        const struct box box = ((struct boxes *)sync)->latest[peer];
        const double x = fmin(fmax(move->position.x, box.min.x), box.max.x) - move->position.x;
        const double y = fmin(fmax(move->position.y, box.min.y), box.max.y) - move->position.y;
        if (((struct boxes *)sync)->has_box[peer] && x * x + y * y <= pow(sync->host->setup->radius, 2))
            dve_route_add(wanted, peer);
    }
}
static const struct dve_param PARAMS[] = {{"box-period", "1s", "how often a server publishes its box"}, {0}};
static const struct dve_record_kind KINDS[2] = {
    {{DVE_FIELD(struct box, min), DVE_FIELD(struct box, max)}, DVE_IS_UPDATE}};
const struct dve_technique dve_sync_plugin = {
    DVE_SYNC_VERSION, "box",          .params = PARAMS,   .kinds = KINDS,    .kind_count = 2,
    .create = create, .route = route, .receive = receive, .advance = advance};
