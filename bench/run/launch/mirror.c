#include "bench/run/launch/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 48 * 1024,
    BACKLOG_BYTES = 256 * 1024,
};

struct source {
    char *path, *name;
    int descriptor; /* kept open, so that a replacement cannot get the same inode; -1 at first */
    ino_t inode;
    off_t sent;
    bool announced;
};

struct mirror {
    GPtrArray *sources;
    GHashTable *names;
};

static void free_source(void *item)
{
    struct source *source = item;
    if (source->descriptor >= 0)
        close(source->descriptor);
    g_free(source->path);
    g_free(source->name);
    g_free(source);
}

struct mirror *mirror_new(void)
{
    struct mirror *mirror = g_new(struct mirror, 1);
    mirror->sources = g_ptr_array_new_with_free_func(free_source);
    mirror->names = g_hash_table_new(g_str_hash, g_str_equal);
    return mirror;
}

void mirror_free(struct mirror *mirror)
{
    g_hash_table_unref(mirror->names);
    g_ptr_array_unref(mirror->sources);
    g_free(mirror);
}

void mirror_add(struct mirror *mirror, const char *path, const char *name)
{
    if (g_hash_table_contains(mirror->names, name))
        return;
    struct source *source = g_new(struct source, 1);
    *source = (struct source){.path = g_strdup(path), .name = g_strdup(name), .descriptor = -1};
    g_ptr_array_add(mirror->sources, source);
    g_hash_table_add(mirror->names, source->name);
}

void mirror_scan(struct mirror *mirror, const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            mirror_scan(mirror, path);
        else
            mirror_add(mirror, path, path);
    }
}

static void send_chunk(struct writer *writer, const char *name, off_t offset, const void *bytes, size_t size)
{
    g_autofree char *data = g_base64_encode(bytes, size);
    g_autofree char *position = g_strdup_printf("%jd", (intmax_t)offset);
    g_autofree char *piece = g_strconcat(MIRROR_MARK, position, " ", name, " ", data, NULL);
    writer_line(writer, piece);
}

static bool reopen(struct source *source, ino_t inode)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC);
    source->inode = inode;
    source->sent = 0;
    source->announced = false;
    return source->descriptor >= 0;
}

/* A file that has gone was a temporary one, since renamed. */
static bool send_source(struct source *source, struct writer *writer, char *buffer)
{
    struct stat status;
    if (stat(source->path, &status))
        return errno == ENOENT;
    if ((source->descriptor < 0 || status.st_ino != source->inode) && !reopen(source, status.st_ino))
        return errno == ENOENT;
    while (writer_backlog(writer) < BACKLOG_BYTES) {
        const ssize_t count = pread(source->descriptor, buffer, CHUNK_BYTES, source->sent);
        if (count < 0)
            return false;
        if (!count && source->announced)
            break;
        send_chunk(writer, source->name, source->sent, buffer, (size_t)count);
        source->sent += count;
        source->announced = true;
    }
    return true;
}

bool mirror_send(struct mirror *mirror, struct writer *writer, bool *caught_up, struct error *error)
{
    g_autofree char *buffer = g_malloc(CHUNK_BYTES);
    for (guint i = 0; i < mirror->sources->len && writer_backlog(writer) < BACKLOG_BYTES; i++) {
        struct source *source = mirror->sources->pdata[i];
        if (!send_source(source, writer, buffer))
            return error_failed(error, "cannot read %s: %s", source->path, g_strerror(errno));
    }
    *caught_up = writer_backlog(writer) < BACKLOG_BYTES;
    return true;
}

void mirror_send_text(struct writer *writer, const char *name, const char *text)
{
    const size_t size = strlen(text);
    for (size_t sent = 0; sent < size; sent += CHUNK_BYTES)
        send_chunk(writer, name, (off_t)sent, text + sent, MIN(size - sent, CHUNK_BYTES));
}

static bool write_at(const char *path, off_t offset, const void *bytes, size_t size)
{
    FILE *file = fopen(path, offset ? "r+e" : "we");
    if (!file)
        return false;
    const bool written = !fseeko(file, offset, SEEK_SET) && fwrite(bytes, 1, size, file) == size;
    return !fclose(file) && written;
}

bool mirror_receive(const char *folder, const char *within, const char *piece, struct error *error)
{
    g_auto(GStrv) words = g_strsplit(piece + strlen(MIRROR_MARK), " ", 3);
    gint64 offset;
    if (g_strv_length(words) != 3 || !g_ascii_string_to_signed(words[0], 10, 0, G_MAXINT64, &offset, NULL))
        return error_failed(error, "a piece of a file arrived damaged");
    const char *name = words[1];
    g_autofree char *allowed = g_canonicalize_filename(within, "/");
    g_autofree char *plain = g_canonicalize_filename(name, "/");
    if (!g_str_has_prefix(plain, allowed) || plain[strlen(allowed)] != '/')
        return error_failed(error, "the file %s does not belong in %s", name, within);
    g_autofree char *path = g_build_filename(folder, plain, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    size_t size = 0;
    g_autofree guchar *bytes = g_base64_decode(words[2], &size);
    if (g_mkdir_with_parents(parent, 0777) || !write_at(path, offset, bytes, size))
        return error_failed(error, "cannot write %s: %s", path, g_strerror(errno));
    return true;
}
