#include "common/log/merge.h"

#include <sys/stat.h>

#include "common/base/memory.h"

struct input {
    struct log_reader *reader;
    struct event head; /* its time is NEVER once the file has ended */
    double size;
};

struct log_merge {
    struct input *inputs;
    size_t count;
    struct input *taken; /* whose head was handed out last */
};

static bool advance(struct input *input, struct error *error)
{
    const enum read_status status = log_reader_next(input->reader, &input->head, error);
    if (status != READ_OK)
        input->head.time = NEVER;
    return status != READ_FAILED;
}

struct log_merge *log_merge_open(const char *const *paths, size_t count, enum log_mode mode,
                                 struct error *error)
{
    struct log_merge *merge = NEW(struct log_merge);
    *merge = (struct log_merge){.inputs = memory_new(count, sizeof *merge->inputs), .count = count};
    for (size_t i = 0; i < count; i++) {
        struct input *input = &merge->inputs[i];
        input->reader = log_reader_open(paths[i], mode, error);
        if (!input->reader || !advance(input, error)) {
            log_merge_close(merge);
            return NULL;
        }
        struct stat status;
        input->size = stat(paths[i], &status) ? 0 : (double)status.st_size;
    }
    return merge;
}

void log_merge_close(struct log_merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->count; i++)
        log_reader_close(merge->inputs[i].reader);
    free(merge->inputs);
    free(merge);
}

enum read_status log_merge_next(struct log_merge *merge, struct event *event, struct origin *origin,
                                struct error *error)
{
    if (merge->taken && !advance(merge->taken, error))
        return READ_FAILED;
    merge->taken = NULL;
    nanos earliest = NEVER;
    for (struct input *input = merge->inputs; input < merge->inputs + merge->count; input++)
        if (input->head.time < earliest) {
            earliest = input->head.time;
            merge->taken = input;
        }
    if (!merge->taken)
        return READ_END;
    *event = merge->taken->head;
    if (origin)
        *origin = log_reader_origin(merge->taken->reader);
    return READ_OK;
}

const struct log_survey *log_merge_survey(const struct log_merge *merge, size_t file)
{
    return log_reader_survey(merge->inputs[file].reader);
}

double log_merge_progress(const struct log_merge *merge)
{
    double read = 0, size = 0;
    for (size_t i = 0; i < merge->count; i++) {
        read += merge->inputs[i].size * log_reader_progress(merge->inputs[i].reader);
        size += merge->inputs[i].size;
    }
    return size > 0 ? read / size : 0;
}
