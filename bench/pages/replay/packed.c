#include "bench/pages/replay/packed.h"

json_t *pack_numbers(const uint16_t *numbers, size_t count)
{
    g_autofree uint16_t *little = g_new(uint16_t, count);
    for (size_t i = 0; i < count; i++)
        little[i] = GUINT16_TO_LE(numbers[i]);
    g_autofree char *text = g_base64_encode((const guchar *)little, count * sizeof *little);
    return json_string_nocheck(text);
}

static uint16_t across(double offset, double size)
{
    return (uint16_t)lround(size > 0 ? offset / size * UINT16_MAX : 0);
}

json_t *pack_points(const struct point *points, size_t count, struct bounds box)
{
    const struct point size = bounds_size(box);
    g_autofree uint16_t *numbers = g_new0(uint16_t, 2 * count);
    for (size_t i = 0; i < count; i++) {
        numbers[2 * i] = across(points[i].x - box.min.x, size.x);
        numbers[2 * i + 1] = across(points[i].y - box.min.y, size.y);
    }
    return pack_numbers(numbers, 2 * count);
}

json_t *pack_box(struct bounds box)
{
    if (box.min.x > box.max.x)
        box = UNIT_SQUARE;
    return json_pack("[ffff]", box.min.x, box.min.y, box.max.x, box.max.y);
}

GArray *unpack_numbers(const json_t *packed)
{
    gsize size = 0;
    g_autofree guchar *bytes =
        g_base64_decode(json_is_string(packed) ? json_string_value(packed) : "", &size);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint16_t));
    for (gsize at = 0; at + 1 < size; at += 2) {
        const uint16_t number = (uint16_t)(bytes[at] | bytes[at + 1] << 8);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

GArray *unpack_points(const json_t *packed, struct bounds box)
{
    const struct point size = bounds_size(box);
    g_autoptr(GArray) numbers = unpack_numbers(packed);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct point));
    for (guint i = 0; i + 1 < numbers->len; i += 2) {
        const struct point point = {box.min.x + size.x * g_array_index(numbers, uint16_t, i) / UINT16_MAX,
                                    box.min.y +
                                        size.y * g_array_index(numbers, uint16_t, i + 1) / UINT16_MAX};
        g_array_append_val(points, point);
    }
    return points;
}

struct bounds unpack_box(const json_t *packed)
{
    double edges[4];
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
        edges[i] = json_number_value(json_array_get(packed, i));
    return (struct bounds){{edges[0], edges[1]}, {edges[2], edges[3]}};
}
