#include "bench/support/progress/progress.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    QUIET_MICROSECONDS = 400000,
    REDRAW_MICROSECONDS = 100000,
    BAR_WIDTH = 20,
    USUAL_COLUMNS = 80,
};

struct progress {
    char *label;
    gint64 start, next_draw;
    bool shown;
};

struct progress *progress_new(const char *label)
{
    if (!isatty(STDERR_FILENO))
        return NULL;
    struct progress *progress = NEW(struct progress);
    const gint64 now = g_get_monotonic_time();
    *progress = (struct progress){g_strdup(label), now, now + QUIET_MICROSECONDS, false};
    return progress;
}

void progress_free(struct progress *progress)
{
    if (!progress)
        return;
    progress_hide(progress);
    g_free(progress->label);
    free(progress);
}

static void append_time_left(GString *line, double seconds)
{
    if (seconds < 100)
        g_string_append_printf(line, "  %.0f s left", ceil(seconds));
    else if (seconds < 6000)
        g_string_append_printf(line, "  %.0f min left", seconds / 60);
    else
        g_string_append_printf(line, "  %.1f h left", seconds / 3600);
}

void progress_update(struct progress *progress, double done, const char *detail)
{
    const gint64 now = progress ? g_get_monotonic_time() : 0;
    if (!progress || now < progress->next_draw)
        return;
    progress->next_draw = now + REDRAW_MICROSECONDS;
    progress->shown = true;
    done = fmin(fmax(done, 0), 1);
    g_autoptr(GString) line = g_string_new(progress->label);
    g_string_append(line, " [");
    for (int cell = 0; cell < BAR_WIDTH; cell++)
        g_string_append_c(line, cell < (int)(done * BAR_WIDTH) ? '#' : '.');
    g_string_append_printf(line, "] %3.0f%%", floor(100 * done));
    if (done > 0)
        append_time_left(line, (double)(now - progress->start) / G_USEC_PER_SEC * (1 - done) / done);
    if (detail)
        g_string_append_printf(line, "  %s", detail);
    /* A line that wrapped could not be drawn over. */
    struct winsize window;
    const int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) || !window.ws_col ? USUAL_COLUMNS : window.ws_col;
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line->str);
}

void progress_hide(struct progress *progress)
{
    if (!progress || !progress->shown)
        return;
    fputs("\r\033[K", stderr);
    progress->shown = false;
}
