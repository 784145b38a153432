#include "common/scenario/sites.h"

#include "common/scenario/classes.h"
#include "common/text/rows.h"

/* Sites that are dealt in turn. */
typedef ARRAY(uint32_t) site_list;

struct site_plan {
    struct site_table *table;
    site_list servers;
    site_list classes[CLASS_LIMIT + 1];
};

/* A name that has a comma is quoted, as in CSV. */
static struct row split_names(const char *text)
{
    struct row names = {0};
    row_split(&names, text, ',');
    return names;
}

/* Without `text`, every site of the table. */
static bool read_list(const struct site_table *table, const char *text, site_list *list, struct error *error)
{
    uint32_t site = 0;
    if (!text) {
        for (; site < table->count; site++)
            ARRAY_PUSH(*list) = site;
        return true;
    }
    /* A class takes the quotes off a value, and so off a lone name that has a comma. */
    if (site_table_find(table, text, &site, error)) {
        ARRAY_PUSH(*list) = site;
        return true;
    }
    struct row names = split_names(text);
    bool sound = row_width(&names) || error_input(error, "no site is named");
    for (size_t i = 0; sound && i < row_width(&names); i++) {
        sound = site_table_find(table, row_cell(&names, i), &site, error);
        ARRAY_PUSH(*list) = site;
    }
    row_free(&names);
    return sound;
}

/* Results name the servers' sites as the table spells them, and may be made where the table is not. */
static void spell_server_sites(struct scenario *scenario)
{
    const struct site_plan *plan = scenario->site_plan;
    const size_t count =
        scenario->server_sites ? plan->servers.count : MIN(plan->servers.count, SERVER_LIMIT);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count && (scenario->server_sites || i < scenario_servers_ever(scenario)); i++) {
        g_autoptr(GString) name = g_string_new(plan->table->names[plan->servers.items[i]]);
        const char *quote = strpbrk(name->str, ",\"") ? "\"" : "";
        g_string_replace(name, "\"", "\"\"", 0);
        g_string_append_printf(text, "%s%s%s%s", i ? "," : "", quote, name->str, quote);
    }
    g_free(scenario->server_sites);
    scenario->server_sites = g_string_free(text, FALSE);
}

enum {
    HAS_SERVER = 1,
    HAS_AVATARS = 2,
};

/* By site. A class without a share has no avatars, but outside clients may join the default one. */
static uint8_t *find_uses(const struct scenario *scenario)
{
    const struct site_plan *plan = scenario->site_plan;
    uint8_t *uses = g_new0(uint8_t, plan->table->count);
    for (uint32_t server = 0; server < scenario_servers_ever(scenario); server++)
        uses[server_site(scenario, server)] |= HAS_SERVER;
    for (uint32_t index = 0; index <= scenario->class_count; index++)
        for (size_t i = 0; class_share(scenario, index) > 0 && i < plan->classes[index].count; i++)
            uses[plan->classes[index].items[i]] |= HAS_AVATARS;
    return uses;
}

bool sites_visit_pairs(const struct scenario *scenario, site_pair_visitor *visit, void *context)
{
    const uint32_t count = scenario->site_plan->table->count;
    g_autofree uint8_t *uses = find_uses(scenario);
    for (uint32_t from = 0; from < count; from++)
        for (uint32_t to = 0; uses[from] && to < count; to++)
            if (uses[to] && (uses[from] | uses[to]) & HAS_SERVER && !visit(context, from, to))
                return false;
    return true;
}

struct survey {
    struct scenario *scenario;
    const uint8_t *uses;
    struct error *error;
};

static bool survey_pair(void *context, uint32_t from, uint32_t to)
{
    const struct survey *survey = context;
    const struct site_table *table = survey->scenario->site_plan->table;
    struct site_reach *reach = &survey->scenario->site_reach;
    const nanos time = site_table_one_way(table, from, to);
    if (time == NOT_MEASURED)
        return error_input(survey->error,
                           "%s has no round trip from %s to %s, which this run needs; fill it in, or choose "
                           "other sites with --server-sites and --site",
                           survey->scenario->sites, table->names[from], table->names[to]);
    if ((survey->uses[from] | survey->uses[to]) & HAS_AVATARS)
        reach->clients = nanos_max(reach->clients, time);
    if (survey->uses[from] & survey->uses[to] & HAS_SERVER)
        reach->servers = nanos_max(reach->servers, time);
    return true;
}

bool sites_load(struct scenario *scenario, struct error *error)
{
    scenario->site_reach = (struct site_reach){0};
    if (!scenario->sites)
        return true;
    struct site_plan *plan = scenario->site_plan = g_rc_box_new0(struct site_plan);
    if (!(plan->table = site_table_read(scenario->sites, error)))
        return false;
    if (!read_list(plan->table, scenario->server_sites, &plan->servers, error))
        return error_context(error, "server-sites");
    for (uint32_t i = scenario->class_count + 1; i--;)
        if (!read_list(plan->table, class_traits(scenario, i).site, &plan->classes[i], error))
            return i == scenario->class_count ? error_context(error, "site")
                                              : error_context(error, "class %s", class_name(scenario, i));
    spell_server_sites(scenario);
    g_autofree uint8_t *uses = find_uses(scenario);
    return sites_visit_pairs(scenario, survey_pair, &(struct survey){scenario, uses, error});
}

struct site_plan *site_plan_share(struct site_plan *plan)
{
    return plan ? g_rc_box_acquire(plan) : NULL;
}

static void clear_plan(void *box)
{
    struct site_plan *plan = box;
    site_table_free(plan->table);
    free(plan->servers.items);
    for (size_t i = 0; i < COUNT_OF(plan->classes); i++)
        free(plan->classes[i].items);
}

void site_plan_release(struct site_plan *plan)
{
    if (plan)
        g_rc_box_release_full(plan, clear_plan);
}

const struct site_table *scenario_site_table(const struct scenario *scenario)
{
    return scenario->site_plan ? scenario->site_plan->table : NULL;
}

uint32_t server_site(const struct scenario *scenario, uint32_t server)
{
    const site_list *list = &scenario->site_plan->servers;
    return list->items[server % list->count];
}

uint32_t avatar_site(const struct scenario *scenario, uint32_t avatar)
{
    const struct seat seat = avatar_seat(scenario, avatar);
    /* No path was checked for a default class that has no share, so outside clients then join s0's site. */
    if (class_share(scenario, seat.class_index) <= 0)
        return server_site(scenario, 0);
    const site_list *list = &scenario->site_plan->classes[seat.class_index];
    return list->items[seat.rank % list->count];
}

char *server_site_name(const struct scenario *scenario, uint32_t server)
{
    if (!scenario->server_sites)
        return NULL;
    struct row names = split_names(scenario->server_sites);
    char *name = row_width(&names) ? g_strdup(row_cell(&names, server % row_width(&names))) : NULL;
    row_free(&names);
    return name;
}
