/* Writes the files of a part. One thread at a time; the first failure is kept for files_flush(). */
#pragma once

#include "common/log/journal.h"
#include "common/log/writer.h"
#include "common/part/layout.h"
#include "common/part/sample.h"

struct files {
    char *folder;
    struct log_writer *logs[LOGFILE_KINDS];
    FILE *streams[RECORD_KINDS]; /* for the kinds that are not logfiles */
    struct sample previous;
    uint64_t records[RECORD_KINDS];
    bool failed;
    struct error failure;
};

/* A simulation has many parts in one process, so there each file is opened at its first record. A daemon may
 * use up its descriptors, so it opens all now. Close `files` even if this fails. */
bool files_open(struct files *files, const char *folder, bool simulated, struct error *error);

void files_put_event(struct files *files, const struct event *event);
void files_put_delivery(struct files *files, struct delivery delivery);
void files_put_sighting(struct files *files, const struct sighting *sighting);
void files_put_sample(struct files *files, const struct sample *sample);

/* Hands all to the kernel. False if any write so far failed. */
bool files_flush(struct files *files, struct error *error);
/* Leaves `folder` for the caller to release with g_free(). */
bool files_close(struct files *files, struct error *error);

/* After files_close(). `failure` says why records are missing, or is NULL. */
bool files_save_report(const struct files *files, const struct measures *measures, struct usage usage,
                       const char *failure, struct error *error);
