/* What lost work does to each figure of a run's summary. */
#pragma once

enum figure_kind {
    FIGURE_HONEST,  /* lost work cannot lower it, or it counts the losses themselves */
    FIGURE_LATENCY, /* taken over the work that came back, or shortened by queues that lost work never joined
                     */
    FIGURE_PICTURE, /* lost work can lower it only by leaving neighbours out of the pictures */
    FIGURE_WORK,    /* grows with the moves that the servers handle */
    FIGURE_FLATTERED, /* lost work may lower it, by no known factor. So is any figure that nobody has listed
                       */
};

/* `path` is dotted, and may go through a list with or without naming an entry. */
enum figure_kind figure_kind(const char *path);
