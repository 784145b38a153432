#include "common/log/merge.h"

#include <sys/stat.h>

#include "common/base/memory.h"

struct input {
    struct log_reader *reader;
    struct event head; /* its time is NEVER once the file has ended */
    double size;
};

struct log_merge {
    ARRAY(struct input) inputs;
    struct input *taken; /* whose head was handed out last */
};

static bool advance(struct input *input, struct error *error)
{
    const enum read_status status = log_reader_next(input->reader, &input->head, error);
    if (status != READ_OK)
        input->head.time = NEVER;
    return status != READ_FAILED;
}

struct log_merge *log_merge_new(void)
{
    return NEW(struct log_merge);
}

bool log_merge_add(struct log_merge *merge, const char *path, struct error *error)
{
    struct log_reader *reader = log_reader_open(path, LOG_WHOLE, error);
    if (!reader)
        return false;
    struct stat status;
    struct input *input = &ARRAY_PUSH(merge->inputs);
    *input = (struct input){.reader = reader, .size = stat(path, &status) ? 0 : (double)status.st_size};
    return advance(input, error);
}

void log_merge_close(struct log_merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->inputs.count; i++)
        log_reader_close(merge->inputs.items[i].reader);
    free(merge->inputs.items);
    free(merge);
}

enum read_status log_merge_next(struct log_merge *merge, struct event *event, struct origin *origin,
                                struct error *error)
{
    if (merge->taken && !advance(merge->taken, error))
        return READ_FAILED;
    merge->taken = NULL;
    nanos earliest = NEVER;
    for (size_t i = 0; i < merge->inputs.count; i++)
        if (merge->inputs.items[i].head.time < earliest) {
            merge->taken = &merge->inputs.items[i];
            earliest = merge->taken->head.time;
        }
    if (!merge->taken)
        return READ_END;
    *event = merge->taken->head;
    if (origin)
        *origin = log_reader_origin(merge->taken->reader);
    return READ_OK;
}

const struct log_reader *log_merge_reader(const struct log_merge *merge, size_t file)
{
    return file < merge->inputs.count ? merge->inputs.items[file].reader : NULL;
}

double log_merge_progress(const struct log_merge *merge)
{
    double read = 0, size = 0;
    for (size_t i = 0; i < merge->inputs.count; i++) {
        read += merge->inputs.items[i].size * log_reader_progress(merge->inputs.items[i].reader);
        size += merge->inputs.items[i].size;
    }
    return size > 0 ? read / size : 0;
}
