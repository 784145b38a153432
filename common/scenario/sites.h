/* Where a scenario's avatars and servers are. Only a scenario from scenario_resolve() has read its table: the
 * main server tells the other daemons what they need of it. */
#pragma once

#include "common/scenario/scenario.h"
#include "common/scenario/site_table.h"

/* Reads the table, if the scenario names one, and refuses an unknown site or a gap on a path that the run
 * may need. */
bool sites_load(struct scenario *scenario, struct error *error);

/* Copies of a scenario share what was loaded. Both take NULL. */
struct site_plan *site_plan_share(struct site_plan *plan);
void site_plan_release(struct site_plan *plan);

/* NULL if the scenario has none. The next two need one. */
const struct site_table *scenario_site_table(const struct scenario *scenario);
uint32_t server_site(const struct scenario *scenario, uint32_t server);
uint32_t avatar_site(const struct scenario *scenario, uint32_t avatar);

/* Visits each pair of sites, once for each direction, that the run may send between. */
typedef bool site_pair_visitor(void *context, uint32_t from, uint32_t to);
bool sites_visit_pairs(const struct scenario *scenario, site_pair_visitor *visit, void *context);

/* It needs no table. NULL if the scenario has no sites; release with g_free(). */
char *server_site_name(const struct scenario *scenario, uint32_t server);
