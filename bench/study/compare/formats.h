/* A comparison's summary for people and for spreadsheets. Release each text with g_free(). */
#pragma once

#include <jansson.h>

char *compare_table(const json_t *summary);
char *compare_markdown(const json_t *summary);
/* A row for each variant and metric. */
char *compare_csv(const json_t *summary);
/* A row for each run. */
char *compare_runs_csv(const json_t *summary);
