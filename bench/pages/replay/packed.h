/* A frame's long lists: 16-bit little-endian numbers, as base64 in a JSON string. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#include "common/base/point.h"

#define UNIT_SQUARE ((struct bounds){{0, 0}, {1, 1}})

json_t *pack_numbers(const uint16_t *numbers, size_t count);
/* Each coordinate as 0 to 65535 across the box. */
json_t *pack_points(const struct point *points, size_t count, struct bounds box);
json_t *pack_box(struct bounds box);

/* Arrays of uint16_t and of struct point; empty if that is no string. */
GArray *unpack_numbers(const json_t *packed);
GArray *unpack_points(const json_t *packed, struct bounds box);
struct bounds unpack_box(const json_t *packed);
