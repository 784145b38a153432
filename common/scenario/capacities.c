#include "common/scenario/capacities.h"

#include <glib.h>

#include "common/text/units.h"

bool capacities_parse(const char *text, uint32_t min, struct capacities *capacities, struct error *error)
{
    if (g_regex_match_simple("^\\d\\d?(,\\d{3})+$|,0\\d\\d", text, 0, 0))
        return error_input(error,
                           "'%.60s' could be one number or a list; write digits only, or put '/' between the "
                           "servers' capacities",
                           text);
    g_auto(GStrv) items = g_strsplit_set(text, ",/", -1);
    const guint count = g_strv_length(items);
    if (!count || count > SERVER_LIMIT)
        return error_input(error, "give from 1 to %d capacities", SERVER_LIMIT);
    capacities->last = 0;
    for (guint i = 0; i < count; i++) {
        uint64_t capacity;
        if (!units_parse_count(g_strstrip(items[i]), min, UINT32_MAX, &capacity, error))
            return false;
        capacities->items[i] = (uint32_t)capacity;
        if (i && capacity != capacities->items[i - 1])
            capacities->last = i;
    }
    return true;
}

char *capacities_text(const struct capacities *capacities)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i <= capacities->last; i++)
        g_string_append_printf(text, "%s%u", i ? "/" : "", capacities->items[i]);
    return g_string_free(text, FALSE);
}
