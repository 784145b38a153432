#include "common/alloc/partition.h"

#include <fcntl.h>
#include <glib.h>
#include <metis.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    HEAVIEST_LINK = 16,
};

/* A vertex for each group. */
struct graph {
    idx_t vertices, *starts, *sizes, *targets, *weights;
};

static idx_t size_of(const struct links *links, uint32_t group)
{
    return (idx_t)(links->member_starts[group + 1] - links->member_starts[group]);
}

static double weight_of(const struct links *links, uint32_t group, const struct link *link)
{
    return link->group == group
               ? 0
               : (double)link->weight * ((double)size_of(links, group) * size_of(links, link->group));
}

static struct graph graph_of(const struct links *links)
{
    const uint32_t groups = links->group_count, count = links->starts[groups];
    const struct graph graph = {(idx_t)groups, memory_new(groups + 1, sizeof(idx_t)),
                                memory_new(groups, sizeof(idx_t)), memory_new(count, sizeof(idx_t)),
                                memory_new(count, sizeof(idx_t))};
    double heaviest = 0;
    for (uint32_t group = 0; group < groups; group++)
        for (const struct link *link = links_begin(links, group); link < links_end(links, group); link++)
            heaviest = fmax(heaviest, weight_of(links, group, link));
    idx_t edges = 0;
    for (uint32_t group = 0; group < groups; group++) {
        for (const struct link *link = links_begin(links, group); link < links_end(links, group); link++)
            if (link->group != group) {
                graph.targets[edges] = (idx_t)link->group;
                graph.weights[edges++] =
                    (idx_t)ceil(weight_of(links, group, link) / heaviest * HEAVIEST_LINK);
            }
        graph.sizes[group] = size_of(links, group);
        graph.starts[group + 1] = edges;
    }
    return graph;
}

/* METIS prints to standard output when a part comes out empty. Returns what restore_output() needs. */
static int silence_output(void)
{
    fflush(stdout);
    const int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int sink = saved < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (sink >= 0) {
        dup2(sink, STDOUT_FILENO);
        close(sink);
    }
    return saved;
}

static void restore_output(int saved)
{
    fflush(stdout);
    if (saved >= 0) {
        dup2(saved, STDOUT_FILENO);
        close(saved);
    }
}

static bool run_metis(struct graph *graph, const struct partition_settings *settings, uint32_t clients,
                      idx_t *part_of)
{
    double total = 0;
    for (uint32_t part = 0; part < settings->parts; part++)
        total += settings->limits[part];
    g_autofree real_t *shares = memory_new(settings->parts, sizeof *shares);
    for (uint32_t part = 0; part < settings->parts; part++)
        shares[part] = (real_t)(settings->limits[part] / total);
    real_t imbalance = (real_t)fmax(1.001, total / clients);
    idx_t options[METIS_NOPTIONS], constraints = 1, parts = (idx_t)settings->parts, cut;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = (idx_t)(settings->seed & INT32_MAX);
    options[METIS_OPTION_NCUTS] = (idx_t)settings->tries;

    /* It seeds and draws from rand(), so two threads in it would make each other's results vary. */
    static GMutex alone;
    g_mutex_lock(&alone);
    const int saved = silence_output();
    const int status = (settings->recursive ? METIS_PartGraphRecursive : METIS_PartGraphKway)(
        &graph->vertices, &constraints, graph->starts, graph->targets, graph->sizes, NULL, graph->weights,
        &parts, shares, &imbalance, options, &cut, part_of);
    restore_output(saved);
    g_mutex_unlock(&alone);
    return status == METIS_OK;
}

bool partition_links(const struct links *links, const struct partition_settings *settings, uint32_t *part_of)
{
    struct graph graph = graph_of(links);
    g_autofree idx_t *group_parts = memory_new(links->group_count, sizeof *group_parts);
    const bool done = settings->parts == 1 || run_metis(&graph, settings, links->client_count, group_parts);
    for (uint32_t client = 0; client < links->client_count; client++)
        part_of[client] = (uint32_t)group_parts[links->group_of[client]];
    free(graph.starts);
    free(graph.sizes);
    free(graph.targets);
    free(graph.weights);
    return done;
}
