#include "bench/run/results/machine.h"

#include "bench/run/costs/machine_file.h"

bool machine_add(json_t *summary, const struct collection *collection, struct error *error)
{
    const struct scenario *scenario = collection->scenario;
    if (!collection->simulated || !scenario->machine)
        return true;
    json_auto_t *file = machine_file_read(scenario->machine, &(struct cpu_costs){0}, error);
    if (!file)
        return false;
    struct extent extent = {0};
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct sample *final = &collection->parts.items[i]->final;
        if (final->role == ROLE_SERVER)
            extent_add_server(&extent, scenario, final->measured, final->gauges);
    }
    json_object_set_new(summary, "machine", machine_mark(file, scenario, &extent));
    return true;
}
