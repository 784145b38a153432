#include "bench/run/scoring/by_site.h"

#include <math.h>

#include "bench/support/output/folder.h"
#include "common/base/order.h"
#include "common/text/json.h"

/* A site that got no update at all is the slowest. */
static double delay_ms(const struct site_score *score)
{
    return score->updates ? score->delay_sum / (double)score->updates / 1e6 : INFINITY;
}

static int slowest_first(const void *first, const void *second)
{
    return ORDER(delay_ms(*(const struct site_score *const *)second),
                 delay_ms(*(const struct site_score *const *)first));
}

bool site_scores_write(const struct site_table *table, const struct site_score *scores, const char *folder,
                       struct error *error)
{
    g_autoptr(GPtrArray) observed = g_ptr_array_new();
    for (uint32_t site = 0; site < table->count; site++)
        if (scores[site].observers)
            g_ptr_array_add(observed, (void *)&scores[site]);
    g_ptr_array_sort(observed, slowest_first);
    json_t *sites = json_array();
    for (guint i = 0; i < observed->len; i++) {
        const struct site_score *score = observed->pdata[i];
        json_array_append_new(
            sites,
            json_pack("{so sI so so so}", "name", json_text(table->names[score - scores]), "observers",
                      (json_int_t)score->observers, "delay_ms", json_number_or_null(delay_ms(score)),
                      "position_error", json_number_or_null(score->error_sum / (double)score->known),
                      "known_share", json_number_or_null((double)score->known / (double)score->neighbours)));
    }
    json_auto_t *document = json_pack("{si so}", "format", 1, "sites", sites);
    return folder_write_json(folder, SITES_FILE, document, error);
}
