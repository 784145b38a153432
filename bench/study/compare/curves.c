#include "bench/study/compare/curves.h"

#include <math.h>

#include "bench/support/output/fields.h"
#include "common/base/order.h"
#include "common/text/json.h"

/* By x, and then the words as they were given. */
static int along_the_axis(const void *one, const void *other)
{
    const struct variant *a = *(const struct variant *const *)one, *b = *(const struct variant *const *)other;
    return ORDER(fmin(a->place.x, INFINITY), fmin(b->place.x, INFINITY)) ?: ORDER(a->place.point, b->place.point) ?: ORDER(a, b);
}

json_t *curves_json(const variants *all)
{
    const struct place *first = &all->items[0].place;
    if (!first->axis)
        return json_null();
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < all->count; i++)
        g_ptr_array_add(sorted, &all->items[i]);
    g_ptr_array_sort(sorted, along_the_axis);
    json_t *series = json_array(), *points = json_array(), *members = NULL;
    const struct place *previous = NULL;
    for (guint i = 0; i < sorted->len; i++) {
        const struct variant *variant = sorted->pdata[i];
        if (!previous || previous->point != variant->place.point) {
            members = json_array();
            json_array_append_new(points, json_pack("{ss so sn so}", "value", variant->place.value, "x",
                                                    json_number_or_null(variant->place.x), "winner",
                                                    "variants", members));
        }
        previous = &variant->place;
        json_array_append_new(members, json_integer(variant - all->items));
        if (json_array_size(points) == 1)
            json_array_append_new(series, json_string(variant->place.series));
    }
    return json_pack("{ss ss sn so so}", "key", first->axis, "unit", first->unit, "winner", "series", series,
                     "points", points);
}
