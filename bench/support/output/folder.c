#include "bench/support/output/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/support/output/fields.h"
#include "common/text/save.h"
#include "common/text/units.h"

#define DEFAULT_PARENT "runs"

enum {
    LATEST_FORMAT = 1,
};

static bool make_writable(const char *path, struct error *error)
{
    if (g_mkdir_with_parents(path, 0777))
        return error_input(error, "cannot create the folder %s: %s", path, g_strerror(errno));
    if (access(path, R_OK | W_OK | X_OK))
        return error_input(error, "cannot write to the folder %s: %s", path, g_strerror(errno));
    return true;
}

static bool is_empty(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder && !g_dir_read_name(folder);
}

bool folder_reserve(const char *folder, struct error *error)
{
    static int held = -1;
    if (held >= 0)
        return true;
    held = folder_lock(folder, LOCK_EX);
    if (held < 0)
        return error_input(error, "another command is writing to the folder %s; give --out a new one",
                           folder);
    flock(held, LOCK_SH); /* a run's agents write there too */
    return true;
}

static char *create_default(const char *command, struct error *error)
{
    if (!make_writable(DEFAULT_PARENT, error)) {
        error_prefix(error, "no --out was given");
        return NULL;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    /* mkdir() decides between commands that start in the same second. */
    for (unsigned attempt = 1;; attempt++) {
        g_autofree char *path = attempt == 1
                                    ? g_strdup_printf(DEFAULT_PARENT "/%s-%s", stamp, command)
                                    : g_strdup_printf(DEFAULT_PARENT "/%s-%s-%u", stamp, command, attempt);
        if (!mkdir(path, 0777))
            return folder_reserve(path, error) ? g_steal_pointer(&path) : NULL;
        if (errno != EEXIST) {
            error_set(error, STATUS_FAILED, "cannot create the folder %s: %s", path, g_strerror(errno));
            return NULL;
        }
    }
}

static bool claim(const char *path, struct error *error)
{
    if (!*path)
        return error_input(error, "--out needs the name of a folder");
    if (!make_writable(path, error) || !folder_reserve(path, error))
        return false;
    return is_empty(path) || error_input(error, "the folder %s is not empty; give --out a new one", path);
}

char *folder_create(const char *requested, const char *command, struct error *error)
{
    if (!requested)
        return create_default(command, error);
    return claim(requested, error) ? g_strdup(requested) : NULL;
}

int folder_lock(const char *folder, int kind)
{
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some network file systems lock no folders, which is no reason to refuse. */
    if (descriptor < 0 || !flock(descriptor, kind | LOCK_NB) || errno != EWOULDBLOCK)
        return descriptor;
    close(descriptor);
    return -1;
}

bool folder_write_json(const char *folder, const char *name, const json_t *document, struct error *error)
{
    char *dump = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    if (!dump)
        return error_failed(error, "cannot encode %s as JSON", name);
    g_autofree char *text = g_strconcat(dump, "\n", NULL);
    free(dump);
    return text_save(folder, name, text, error);
}

json_t *folder_read_json(const char *folder, const char *name, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    json_error_t failure;
    json_auto_t *document = json_load_file(path, 0, &failure);
    if (!document && json_error_code(&failure) == json_error_cannot_open_file)
        error_set(error, STATUS_BAD_INPUT, "%s", failure.text);
    else if (!document)
        error_set(error, STATUS_BAD_INPUT, "%s:%d: %s", path, failure.line, failure.text);
    else if (isnan(field_number(document, "format")))
        error_set(error, STATUS_BAD_INPUT, "%s was not written by dve: it has no \"format\"", path);
    else if (field_number(document, "format") > LATEST_FORMAT)
        error_set(error, STATUS_BAD_INPUT, "%s has format %g, and this release reads up to format %d", path,
                  field_number(document, "format"), LATEST_FORMAT);
    else
        return json_incref(document);
    return NULL;
}

json_t *folder_read_summary(const char *folder, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, "summary.json", NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return folder_read_json(folder, "summary.json", error);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        error_set(error, STATUS_BAD_INPUT,
                  "the folder %s has no summary.json, so it holds no finished result; for logfiles, "
                  "`dve eval` writes one",
                  folder);
    else
        error_set(error, STATUS_BAD_INPUT, "there is no folder %s", folder);
    return NULL;
}

/* The summaries of runs and evaluations do not name their kind. */
const char *summary_kind(const json_t *summary)
{
    const char *unnamed = field_at(summary, "moves") ? "run" : field_at(summary, "lower_bound") ? "eval" : "";
    return field_string(summary, "kind", unnamed);
}

struct scenario *folder_read_scenario(const char *folder, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, "scenario.ini", NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure)) {
        error_set(error, STATUS_BAD_INPUT, "%s", failure->message);
        return NULL;
    }
    struct scenario *scenario = scenario_from_text(text, error);
    if (!scenario)
        error_prefix(error, "%s", path);
    return scenario;
}

void csv_append_cell(GString *row, const char *text)
{
    double number;
    struct error ignored;
    const char first = text[strspn(text, " ")];
    const bool is_formula = first && strchr("=+-@\t\r", first) &&
                            !units_parse_number(text, -INFINITY, INFINITY, &number, &ignored);
    if (!is_formula && !strpbrk(text, ",;\"\t\r\n")) {
        g_string_append(row, text);
        return;
    }
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_append_printf(row, "\"%s%s\"", is_formula ? "'" : "", quoted->str);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void tree_remove(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
