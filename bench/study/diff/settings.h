/* What a result was made with, and how two results differ in that. */
#pragma once

#include <jansson.h>

/* Texts by name, from a run's or an evaluation's folder and summary. */
json_t *settings_of_result(const char *folder, const json_t *summary);

/* Adds {name, old, new} to the list for each setting that differs, unless the list has just that already. */
void settings_add_differences(json_t *list, json_t *old, json_t *new);
