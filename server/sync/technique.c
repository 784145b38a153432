#include "server/sync/technique.h"

#include "common/text/suggest.h"

extern const struct technique TECHNIQUE_T1, TECHNIQUE_T2, TECHNIQUE_INTEREST, TECHNIQUE_BOX;

static const struct technique *const TECHNIQUES[] = {
    &TECHNIQUE_T1,
    &TECHNIQUE_T2,
    &TECHNIQUE_INTEREST,
    &TECHNIQUE_BOX,
};

const struct technique *technique_find(const char *name, struct error *error)
{
    struct {
        const char *name;
        const struct technique *technique;
    } rows[COUNT_OF(TECHNIQUES)];
    for (size_t i = 0; i < COUNT_OF(TECHNIQUES); i++) {
        rows[i].name = TECHNIQUES[i]->name;
        rows[i].technique = TECHNIQUES[i];
    }
    const __typeof__(rows[0]) *row = FIND_ROW(rows, "sync technique", name, error);
    return row ? row->technique : NULL;
}

bool technique_check(const struct scenario *scenario, struct error *error)
{
    const struct technique *technique = technique_find(scenario->sync, error);
    struct sync_host host = {.scenario = scenario};
    struct sync *sync = technique ? technique->create(&host, error) : NULL;
    if (sync)
        technique->destroy(sync);
    return sync;
}

bool technique_takes_param(const struct technique *technique, const char *setting)
{
    const size_t length = strcspn(setting, "=");
    for (const struct param *param = technique->params; param && param->name; param++)
        if (strlen(param->name) == length && !strncmp(param->name, setting, length))
            return true;
    return false;
}

void sync_broadcast(struct sync *sync, uint32_t kind, const void *record)
{
    struct sync_host *host = sync->host;
    for (size_t i = 0; i < host->peers.count; i++)
        host->send(host, host->peers.items[i], kind, record, host->now);
}
