/* What a sitting found, as JSON and as a table. docs/benchmark.md has the keys. */
#pragma once

#include <stdio.h>

#include "bench/speed/peers/sitting.h"

json_t *verdict_json(const struct sitting *sitting);
void verdict_print(const json_t *verdict, FILE *out);
