#include "common/alloc/graph/partition.h"

#include <fcntl.h>
#include <glib.h>
#include <metis.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    HEAVIEST_LINK = 16,
};

/* With less freedom METIS cuts more links than the repair of a few overfull clients does. */
#define LEAST_IMBALANCE 1.04

typedef __typeof__(METIS_PartGraphKway) metis_method;

/* It seeds and draws from rand(), so two threads in it would make each other's results vary. */
static GMutex in_metis;

/* A vertex for each group. */
struct matrix {
    idx_t vertices, *starts, *sizes, *targets, *weights;
};

static double weight_of(const struct graph *graph, uint32_t group, const struct link *link)
{
    return link->group == group
               ? 0
               : (double)link->weight * ((double)graph_size(graph, group) * graph_size(graph, link->group));
}

static struct matrix matrix_of(const struct graph *graph)
{
    const uint32_t groups = graph->group_count, count = graph->starts[groups];
    const struct matrix matrix = {(idx_t)groups, memory_new(groups + 1, sizeof(idx_t)),
                                  memory_new(groups, sizeof(idx_t)), memory_new(count, sizeof(idx_t)),
                                  memory_new(count, sizeof(idx_t))};
    double heaviest = 0;
    for (uint32_t group = 0; group < groups; group++)
        for (const struct link *link = graph_begin(graph, group); link < graph_end(graph, group); link++)
            heaviest = fmax(heaviest, weight_of(graph, group, link));
    idx_t edges = 0;
    for (uint32_t group = 0; group < groups; group++) {
        for (const struct link *link = graph_begin(graph, group); link < graph_end(graph, group); link++)
            if (link->group != group) {
                matrix.targets[edges] = (idx_t)link->group;
                matrix.weights[edges++] =
                    (idx_t)ceil(weight_of(graph, group, link) / heaviest * HEAVIEST_LINK);
            }
        matrix.sizes[group] = (idx_t)graph_size(graph, group);
        matrix.starts[group + 1] = edges;
    }
    return matrix;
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

/* METIS reports its own errors by raising these. While it runs it catches them, so that a user's SIGTERM
 * would only fail the call; and it puts the old handlers back without their flags. */
static const int TRAPPED_SIGNALS[] = {SIGTERM, SIGABRT};

struct held_signals {
    struct sigaction actions[COUNT_OF(TRAPPED_SIGNALS)];
    sigset_t mask;
};

static sigset_t mask_termination(int how)
{
    sigset_t termination, before;
    sigemptyset(&termination);
    sigaddset(&termination, SIGTERM);
    pthread_sigmask(how, &termination, &before);
    return before;
}

sigset_t partition_block_termination(void)
{
    return mask_termination(SIG_BLOCK);
}

void partition_admit_termination(void)
{
    sigset_t pending;
    if (sigpending(&pending) || !sigismember(&pending, SIGTERM))
        return;
    g_mutex_lock(&in_metis);
    mask_termination(SIG_UNBLOCK);
    mask_termination(SIG_BLOCK);
    g_mutex_unlock(&in_metis);
}

static struct held_signals hold_signals(void)
{
    struct held_signals held = {.mask = partition_block_termination()};
    for (size_t i = 0; i < COUNT_OF(TRAPPED_SIGNALS); i++)
        sigaction(TRAPPED_SIGNALS[i], NULL, &held.actions[i]);
    return held;
}

static void release_signals(const struct held_signals *held)
{
    for (size_t i = 0; i < COUNT_OF(TRAPPED_SIGNALS); i++)
        sigaction(TRAPPED_SIGNALS[i], &held->actions[i], NULL);
    pthread_sigmask(SIG_SETMASK, &held->mask, NULL);
}

static bool run_metis(struct matrix *matrix, const struct partition_settings *settings, uint32_t clients,
                      metis_method *method, idx_t *group_parts)
{
    double total = 0;
    for (uint32_t part = 0; part < settings->parts; part++)
        total += settings->limits[part];
    g_autofree real_t *shares = memory_new(settings->parts, sizeof *shares);
    for (uint32_t part = 0; part < settings->parts; part++)
        shares[part] = (real_t)(settings->limits[part] / total);
    /* Recursive bisection allows this at every level, so it compounds. A smaller one for it cost more. */
    real_t imbalance = (real_t)fmax(LEAST_IMBALANCE, total / clients);
    idx_t options[METIS_NOPTIONS], constraints = 1, parts = (idx_t)settings->parts, cut;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = (idx_t)(settings->seed & INT32_MAX);
    /* On the allocation paper's graphs, further k-way tries only repeated the first. */
    options[METIS_OPTION_NCUTS] = method == METIS_PartGraphKway ? 1 : (idx_t)settings->tries;

    g_mutex_lock(&in_metis);
    const struct held_signals held = hold_signals();
    const int saved = silence_output();
    const int status = method(&matrix->vertices, &constraints, matrix->starts, matrix->targets, matrix->sizes,
                              NULL, matrix->weights, &parts, shares, &imbalance, options, &cut, group_parts);
    restore_output(saved);
    release_signals(&held);
    g_mutex_unlock(&in_metis);
    return status == METIS_OK;
}

/* The weight of the links inside parts, less what a part above its limit stands to lose. */
static double kept_weight(const struct matrix *matrix, const struct partition_settings *settings,
                          const idx_t *group_parts)
{
    g_autofree double *inside = memory_new(settings->parts, sizeof *inside);
    g_autofree double *loads = memory_new(settings->parts, sizeof *loads);
    for (idx_t group = 0; group < matrix->vertices; group++) {
        loads[group_parts[group]] += matrix->sizes[group];
        for (idx_t edge = matrix->starts[group]; edge < matrix->starts[group + 1]; edge++)
            if (group_parts[matrix->targets[edge]] == group_parts[group])
                inside[group_parts[group]] += matrix->weights[edge];
    }
    double kept = 0;
    for (uint32_t part = 0; part < settings->parts; part++)
        kept += inside[part] * pow(settings->limits[part] / fmax(settings->limits[part], loads[part]), 2);
    return kept;
}

bool partition_graph(const struct graph *graph, const struct partition_settings *settings, uint32_t *part_of)
{
    static metis_method *const METHODS[] = {METIS_PartGraphKway, METIS_PartGraphRecursive};
    memset(part_of, 0, graph->client_count * sizeof *part_of);
    if (settings->parts == 1)
        return true;
    struct matrix matrix = matrix_of(graph);
    g_autofree idx_t *group_parts = memory_new(graph->group_count, sizeof *group_parts);
    double most_kept = -1;
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (!run_metis(&matrix, settings, graph->client_count, METHODS[i], group_parts))
            continue;
        const double kept = kept_weight(&matrix, settings, group_parts);
        for (uint32_t client = 0; client < graph->client_count && kept > most_kept; client++)
            part_of[client] = (uint32_t)group_parts[graph->group_of[client]];
        most_kept = fmax(most_kept, kept);
    }
    free(matrix.starts);
    free(matrix.sizes);
    free(matrix.targets);
    free(matrix.weights);
    return most_kept >= 0;
}
