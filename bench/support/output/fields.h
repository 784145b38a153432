/* Values in a JSON document, by dotted paths such as "asr_ms.mean". Each takes a NULL document. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* NULL if the path leads nowhere. */
json_t *field_at(const json_t *document, const char *path);
/* NAN unless it is a number. */
double field_number(const json_t *document, const char *path);
/* `otherwise` unless it is a string. */
const char *field_string(const json_t *document, const char *path, const char *otherwise);
/* Whether it is that string. */
bool field_is(const json_t *document, const char *path, const char *text);
/* 0 unless it is an integer. */
json_int_t field_integer(const json_t *document, const char *path);

bool field_is_true(const json_t *document, const char *path);
/* Whether any item of the array has a number at that path. */
bool field_in_any(const json_t *array, const char *path);

/* Loops over an array, which may be NULL. Unlike json_array_foreach(), they declare their own variables. */
#define for_each_numbered(index, item, array) \
    for (size_t index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t * item; (item = json_array_get(array, index)); index++)
#define for_each_item(item, array) for_each_numbered (item##_index, item, array)
