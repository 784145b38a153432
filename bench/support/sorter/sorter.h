/* Puts any number of fixed records in order of time, in bounded memory. Equal times keep their order. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

#define SORTER_USUAL_MEMORY ((size_t)32 << 20)

struct sorter;

/* Each record begins with its time, as `nanos`. Records beyond `memory_bytes` wait in a nameless file in
 * `spill_folder`; sorting takes up to 32 bytes more for each record in memory. */
struct sorter *sorter_new(size_t record_size, size_t memory_bytes, const char *spill_folder);

/* Only before the first sorter_next(). */
void sorter_add(struct sorter *sorter, const void *record);

/* Valid until the next call; NULL at the end. */
const void *sorter_next(struct sorter *sorter);

/* Frees. False if the file failed, in which case records were lost. */
bool sorter_close(struct sorter *sorter, struct error *error);
