/* One line on standard error with a bar and the time left. It shows only on a terminal, and only once the
 * work has taken long enough to wonder about. */
#pragma once

struct progress;

/* NULL when standard error is no terminal. Every function here takes NULL. */
struct progress *progress_new(const char *label);
/* Erases the line. */
void progress_free(struct progress *progress);

/* `done` is from 0 to 1, and `detail` may be NULL. It reads the clock, and draws ten times a second at most.
 */
void progress_update(struct progress *progress, double done, const char *detail);
/* Erases the line so that a message can be printed; the next update draws it again. */
void progress_hide(struct progress *progress);
