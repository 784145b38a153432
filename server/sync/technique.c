#include "server/sync/technique.h"

#include <assert.h>

#include "common/scenario/classes.h"
#include "common/scenario/network.h"

static_assert(DVE_SERVER_LIMIT == SERVER_LIMIT && DVE_NONE == NO_SLOT, "the public header has these too");

extern const struct dve_technique TECHNIQUE_T1, TECHNIQUE_T2, TECHNIQUE_INTEREST, TECHNIQUE_BOX;

static const void *const TECHNIQUES[] = {&TECHNIQUE_T1, &TECHNIQUE_T2, &TECHNIQUE_INTEREST, &TECHNIQUE_BOX,
                                         NULL};

static bool fits_in_record(struct dve_field field)
{
    static const size_t SIZES[] = {[DVE_FIELD_U32] = sizeof(uint32_t),
                                   [DVE_FIELD_U64] = sizeof(uint64_t),
                                   [DVE_FIELD_TIME] = sizeof(nanos),
                                   [DVE_FIELD_POINT] = sizeof(struct point)};
    return field.type < COUNT_OF(SIZES) && field.offset <= DVE_RECORD_SIZE - SIZES[field.type];
}

static bool check_hooks(const struct dve_technique *hooks, const char *name, struct error *error)
{
    if (!hooks->create || !hooks->route || (hooks->kind_count && (!hooks->kinds || !hooks->receive)))
        return error_input(error, "%s: a sync technique needs create and route, and receive if it has kinds",
                           name);
    if (hooks->kind_count > DVE_KIND_LIMIT)
        return error_input(error, "%s has more than %d kinds of record", name, DVE_KIND_LIMIT);
    for (size_t kind = 0; kind < hooks->kind_count; kind++)
        for (size_t i = 0; i < DVE_FIELD_LIMIT; i++)
            if (!fits_in_record(hooks->kinds[kind].fields[i]))
                return error_input(error, "%s: kind %zu has a member beyond a record's first %d bytes", name,
                                   kind, DVE_RECORD_SIZE);
    return true;
}

const struct dve_technique *technique_find(const char *name, struct error *error)
{
    const struct dve_technique *hooks = plugin_find(PLUGIN_SYNC, DVE_SYNC_VERSION, name, TECHNIQUES, error);
    return hooks && check_hooks(hooks, name, error) ? hooks : NULL;
}

bool technique_open(struct technique *technique, struct dve_sync_host *host, const struct scenario *scenario,
                    struct error *error)
{
    static const enum dve_pacing PACINGS[] = {[PACING_DEFAULT] = DVE_PACING_DEFAULT,
                                              [PACING_BURST] = DVE_PACING_BURST,
                                              [PACING_SPREAD] = DVE_PACING_SPREAD};
    *technique = (struct technique){technique_find(scenario->sync, error)};
    if (!technique->hooks)
        return false;
    plugin_init(&technique->plugin, PLUGIN_SYNC, technique->hooks, scenario->params, scenario->seed,
                scenario->aoi);
    host->setup = &technique->plugin.setup;
    host->warmup = scenario->warmup;
    host->server_delay = network_worst_case(scenario).server;
    /* A trace's speed may be a jump's. */
    host->longest_step = scenario->trace ? 0 : scenario_extremes(scenario).longest_step;
    host->sync_period = scenario->sync_period;
    host->tick = scenario->tick;
    host->maxtick = scenario->maxtick;
    host->pacing = PACINGS[scenario->pacing];
    technique->sync = technique->hooks->create(host);
    if (!technique->sync)
        plugin_fail(&technique->plugin, "create returned nothing");
    return plugin_start(&technique->plugin, error);
}

void technique_close(struct technique *technique)
{
    if (technique->sync && technique->hooks->destroy)
        technique->hooks->destroy(technique->sync);
    else
        free(technique->sync);
}

bool technique_check(const struct scenario *scenario, struct error *error)
{
    struct dve_sync_host host = {0};
    struct technique technique;
    const bool opened = technique_open(&technique, &host, scenario, error);
    technique_close(&technique);
    return opened;
}
