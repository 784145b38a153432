#include "bench/run/results/provenance.h"

#include <math.h>
#include <sched.h>

#include "bench/offline/eval/eval.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "common/part/report.h"
#include "common/scenario/inputs.h"

static json_t *find_host(json_t *hosts, const json_t *origin)
{
    json_t *name = json_object_get(origin, "host");
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (json_equal(json_object_get(json_array_get(hosts, i), "name"), name))
            return json_array_get(hosts, i);
    json_t *host =
        json_pack("{sO sO? sO? sO s[]}", "name", name, "cpu", json_object_get(origin, "cpu"), "cores",
                  json_object_get(origin, "cores"), "version", json_object_get(origin, "version"), "daemons");
    json_array_append_new(hosts, host);
    return host;
}

/* With `pin` each daemon has only some of the host's threads, so count those of all together. */
static void count_cores(json_t *host, const struct collection *collection)
{
    cpu_set_t threads;
    CPU_ZERO(&threads);
    double quota = INFINITY;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const json_t *origin = collection->parts.items[i]->origin, *own = field_at(origin, "threads");
        if (!json_equal(field_at(origin, "host"), field_at(host, "name")))
            continue;
        quota = fmin(quota, field_number(origin, "cpu_quota"));
        for (size_t k = 0; k < json_array_size(own); k++)
            CPU_SET((size_t)json_integer_value(json_array_get(own, k)), &threads);
    }
    /* The parts of 0.2.0 list no threads. */
    if (CPU_COUNT(&threads))
        json_object_set_new(host, "cores", json_cores(fmin(CPU_COUNT(&threads), quota)));
}

static json_t *hosts_json(const struct collection *collection)
{
    json_t *hosts = json_array();
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        json_array_append_new(json_object_get(find_host(hosts, part->origin), "daemons"),
                              json_string(part_name(part).text));
    }
    for (size_t i = 0; i < json_array_size(hosts); i++)
        count_cores(json_array_get(hosts, i), collection);
    return hosts;
}

static json_t *input_json(const char *role, const char *shown_path, const char *path)
{
    g_autofree char *hash = file_sha256(path);
    return json_pack("{ss so ss?}", "role", role, "path", json_text(shown_path), "sha256", hash);
}

static json_t *inputs_json(const struct collection *collection)
{
    g_autofree char *saved = g_build_filename(collection->request->out, "scenario.ini", NULL);
    json_t *list = json_pack("[o]", input_json("scenario", "scenario.ini", saved));
    g_autoptr(GArray) inputs = scenario_inputs(collection->scenario);
    for (unsigned i = 0; i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        json_array_append_new(list, input_json(input->role, input->path, input->path));
    }
    return list;
}

void provenance_add(json_t *summary, const struct collection *collection)
{
    const struct scenario *scenario = collection->scenario;
    json_object_set_new(summary, "scenario",
                        json_pack("{si si so so so ss si}", "servers", (int)scenario->servers, "avatars",
                                  (int)scenario->avatars, "capacity", capacities_json(&scenario->capacity),
                                  "sync", json_text(scenario->sync), "alloc",
                                  json_text(scenario->partition ? "partition" : scenario->alloc), "transport",
                                  scenario->transport == TRANSPORT_TCP ? "tcp" : "udp", "bots_per_socket",
                                  (int)scenario->bots_per_socket));
    if (scenario->autoscale.most)
        json_object_set_new(json_object_get(summary, "scenario"), "autoscale", json_true());
    json_object_set_new(summary, "hosts", hosts_json(collection));
    if (collection->request->out)
        json_object_set_new(summary, "inputs", inputs_json(collection));
}
