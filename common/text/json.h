/* JSON values for what JSON cannot hold as it is. */
#pragma once

#include <jansson.h>

/* Users' text, such as a path, need not be UTF-8. Any byte that is not becomes U+FFFD. */
json_t *json_text(const char *text);
/* Null for NAN and infinity. */
json_t *json_number_or_null(double value);
