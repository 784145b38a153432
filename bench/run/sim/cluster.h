/* A whole world on the simulated network: the same cores that the daemons run. */
#pragma once

#include "bench/run/costs/costs.h"
#include "bench/run/sim/network.h"
#include "common/log/journal.h"
#include "common/scenario/scenario.h"

/* One simulated daemon. */
struct process {
    char name[24]; /* "main", "s0", "bots0" */
    struct node *node;
    struct core *core; /* NULL once it has ended */
    void *data;        /* for the hooks to use */
};

struct cluster_hooks {
    struct journal *(*begin)(struct cluster_hooks *hooks, struct process *process);
    /* After each of its turns; may be NULL. */
    void (*turn)(struct cluster_hooks *hooks, struct process *process);
    /* Just before its core is destroyed; that has finished, unless its state is CORE_KILLED. */
    void (*end)(struct cluster_hooks *hooks, struct process *process);
};

struct cluster_settings {
    const struct scenario *scenario; /* must outlive the cluster */
    struct cluster_hooks *hooks;
    uint32_t bots_processes;
    nanos stream_lag;              /* as network_new() takes it */
    const struct cpu_costs *costs; /* NULL if computing takes no time; must outlive the cluster */
};

struct cluster {
    struct cluster_settings settings;
    struct network *network;
    ARRAY(struct process *) processes; /* the main server first */
    struct process planner;
    size_t running;
    nanos zero; /* run time 0 on the network's clock, or NEVER */
};

struct cluster *cluster_new(const struct cluster_settings *settings);
/* Ends whatever still runs. */
void cluster_free(struct cluster *cluster);

/* One step of the network. False once every daemon has ended. */
bool cluster_step(struct cluster *cluster);
/* Negative before the start. */
nanos cluster_run_time(const struct cluster *cluster);

/* NULL unless a daemon of that name is running. */
struct process *cluster_find(const struct cluster *cluster, const char *name);
/* As `kill -9` would. */
void cluster_kill(struct cluster *cluster, struct process *process);

/* As main_server_stop() and main_server_act(). */
void cluster_stop(struct cluster *cluster);
bool cluster_act(struct cluster *cluster, struct timed_action *action, struct error *error);
