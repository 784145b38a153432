/* The paper's cases and published figures, and what the parts of the experiment share. */
#pragma once

#include "bench/papers/sync.h"
#include "bench/study/trials/estimate.h"

enum {
    SYNC_CASE_COUNT = 12,
    T1 = 0, /* among the techniques */
    T2 = 1,
};

struct sync_case {
    uint32_t avatars, servers;
    const char *distribution;
    double updates[2];                /* as published, for T1 and T2, like the next */
    double cpu_percent[2], asr_ms[2]; /* means over the servers */
    int table;                        /* the paper's table with its CPU and ASR; 0 if none */
};

extern const struct sync_case SYNC_CASES[SYNC_CASE_COUNT];

bool sync_case_is_wanted(const struct paper_sync_settings *settings, const struct sync_case *which);

/* t1, t2, interest unless `live`, and the contestants. */
GPtrArray *sync_techniques(const struct paper_sync_settings *settings, bool live);

/* The options of one case under one technique, with the params that the technique takes. */
scenario_draft *sync_case_draft(const struct paper_sync_settings *settings, const struct sync_case *which,
                                const char *sync, bool live, struct error *error);
/* The scenario that those options give. */
struct scenario *sync_case_scenario(const struct paper_sync_settings *settings, const struct sync_case *which,
                                    const char *sync, bool live, struct error *error);

/* A row of results begins with these keys: avatars, servers, distribution and sync. */
json_t *sync_case_json(const struct sync_case *which, const char *sync);
/* The mean, deviation and count of the values that are not NAN. */
json_t *scatter_json(const double *values, size_t count);

/* Adds a line to one of the summary's lists, such as "problems". */
void sync_remark(json_t *summary, const char *list, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Each adds its key to the summary: "table1", "live" and "findings". */
void sync_add_table1(const struct paper_sync_settings *settings, const char *folder, json_t *summary);
void sync_add_live(const struct paper_sync_settings *settings, const char *folder, json_t *summary);
void sync_add_findings(json_t *summary);
