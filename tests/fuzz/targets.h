/* Each target takes any bytes, and fails a cmocka assertion or trips a sanitizer if they do harm. libfuzzer.c
 * searches for such bytes; mutation_test.c tries a fixed sample. */
#pragma once

#include "common/base/error.h"
#include "common/wire/cursor.h"
#include "tests/support/testing.h"

struct fuzz_target {
    const char *name;
    /* False if the input was refused or had no effect. */
    bool (*run)(struct bytes input);
    unsigned quick_rounds;
    const char *seeds[5]; /* valid inputs; none if random bytes are as good */
};

/* Ends with a NULL name. */
extern const struct fuzz_target FUZZ_TARGETS[];

/* Takes up to `size` bytes off the front. */
static inline struct bytes input_take(struct bytes *input, size_t size)
{
    const struct bytes taken = {input->data, MIN(size, input->size)};
    *input = (struct bytes){input->data + taken.size, input->size - taken.size};
    return taken;
}

/* 0 at the end. */
static inline uint8_t input_byte(struct bytes *input)
{
    return input->size ? *input_take(input, 1).data : 0;
}

void write_input(const char *path, struct bytes contents);
/* The path is the same each time. */
const char *file_of(struct bytes contents);
/* Passes `accepted` on. A refusal must blame the input, with a message. */
bool judged(bool accepted, const struct error *error);

/* tampering.c */
bool fuzz_server(struct bytes input);
bool fuzz_main_server(struct bytes input);
bool fuzz_client(struct bytes input);
bool fuzz_snapshot_server(struct bytes input);
bool fuzz_snapshot_client(struct bytes input);

/* snapshots.c */
bool fuzz_snapshots(struct bytes input);

/* outsiders.c */
bool fuzz_stranger(struct bytes input);
bool fuzz_dis(struct bytes input);

/* extensions.c */
bool fuzz_driver(struct bytes input);
bool fuzz_sync_records(struct bytes input);

/* documents.c */
bool fuzz_documents(struct bytes input);

/* gzip.c */
bool fuzz_gzip(struct bytes input);

/* texts.c */
bool fuzz_texts(struct bytes input);

/* files.c */
bool fuzz_logfile(struct bytes input);
bool fuzz_table(struct bytes input);
bool fuzz_wide(struct bytes input);
bool fuzz_gpx(struct bytes input);
bool fuzz_fcd(struct bytes input);
bool fuzz_ns2(struct bytes input);
bool fuzz_bonnmotion(struct bytes input);
bool fuzz_one(struct bytes input);
bool fuzz_stations(struct bytes input);
bool fuzz_scenario(struct bytes input);
bool fuzz_regions(struct bytes input);
bool fuzz_hosts(struct bytes input);
bool fuzz_sites(struct bytes input);
