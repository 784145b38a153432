#include "bench/cli/ending.h"

#include <errno.h>
#include <glib.h>

#include "bench/pages/report/report.h"

void print_json(const json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}

void print_summary(const json_t *summary, summary_formatter *format)
{
    g_autofree char *text = format ? format(summary) : NULL;
    if (text)
        fputs(text, stdout);
    else
        print_json(summary);
}

bool flush_printed(struct error *error)
{
    static int cause; /* a later flush has nothing left to fail on */
    if (fflush(stdout))
        cause = errno;
    return !ferror(stdout) ||
           error_failed(error, "cannot write to standard output: %s", g_strerror(cause ? cause : EIO));
}

int end_with_report(const char *folder, enum status status)
{
    struct error error;
    flush_printed(&error);
    fprintf(stderr, "dve: the results are in %s\n", folder);
    if (!report_write(folder, &error)) {
        error_prefix(&error, "there is no new report");
        return error_report(&error);
    }
    g_autofree char *page = g_build_filename(folder, REPORT_PAGE, NULL);
    fprintf(stderr, "dve: the report is %s\n", page);
    return (int)status;
}
