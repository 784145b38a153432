#include "bench/support/output/fields.h"

#include <math.h>
#include <string.h>

json_t *field_at(const json_t *document, const char *path)
{
    for (const char *dot = NULL; (dot = strchr(path, '.')); path = dot + 1)
        document = json_object_getn(document, path, (size_t)(dot - path));
    return json_object_get(document, path);
}

double field_number(const json_t *document, const char *path)
{
    const json_t *value = field_at(document, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *field_string(const json_t *document, const char *path, const char *otherwise)
{
    const char *value = json_string_value(field_at(document, path));
    return value ? value : otherwise;
}

json_int_t field_integer(const json_t *document, const char *path)
{
    return json_integer_value(field_at(document, path));
}

bool field_is(const json_t *document, const char *path, const char *text)
{
    const char *value = field_string(document, path, NULL);
    return value && !strcmp(value, text);
}

bool field_is_true(const json_t *document, const char *path)
{
    return json_is_true(field_at(document, path));
}

bool field_in_any(const json_t *array, const char *path)
{
    for_each_item (item, array)
        if (json_is_number(field_at(item, path)))
            return true;
    return false;
}
