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
