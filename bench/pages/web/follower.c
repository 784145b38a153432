#include "bench/pages/web/follower.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "common/log/syntax.h"
#include "common/part/layout.h"

enum {
    READ_LIMIT = 8 << 20, /* bytes of one file in one call; one may hold the moves of all the bots */
};

struct follower {
    char *parts;
    GHashTable *offsets; /* by path, of the first line not yet told */
    char buffer[READ_LIMIT];
};

struct follower *follower_new(const char *run_folder)
{
    struct follower *follower = g_new(struct follower, 1);
    follower->parts = g_build_filename(run_folder, RUN_PARTS, NULL);
    follower->offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return follower;
}

void follower_free(struct follower *follower)
{
    g_hash_table_unref(follower->offsets);
    g_free(follower->parts);
    g_free(follower);
}

/* Files are opened afresh each time, since a thousand servers would otherwise hold thousands of descriptors.
 */
static void read_file(struct follower *follower, const char *path,
                      void (*tell)(void *context, const struct event *event), void *context)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    const size_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(follower->offsets, path));
    const ssize_t size = pread(file, follower->buffer, READ_LIMIT, (off_t)offset);
    close(file);
    if (size <= 0)
        return;
    char *line = follower->buffer;
    for (char *end; (end = memchr(line, '\n', (size_t)(follower->buffer + size - line))); line = end + 1) {
        struct statement statement;
        struct error left_to_collecting;
        *end = '\0';
        if (statement_parse(line, &statement, &left_to_collecting) && statement.type == STATEMENT_EVENT)
            tell(context, &statement.event);
    }
    g_hash_table_insert(follower->offsets, g_strdup(path),
                        GSIZE_TO_POINTER(offset + (size_t)(line - follower->buffer)));
}

void follower_read(struct follower *follower, void (*tell)(void *context, const struct event *event),
                   void *context)
{
    g_autoptr(GDir) parts = g_dir_open(follower->parts, 0, NULL);
    for (const char *name; parts && (name = g_dir_read_name(parts));) {
        g_autofree char *part = g_build_filename(follower->parts, name, NULL);
        for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++) {
            g_autofree char *path = logfile_path(part, kind);
            read_file(follower, path, tell, context);
        }
    }
}
