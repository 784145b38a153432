/* Counts SIGINT, SIGTERM and SIGHUP in place of dying of them, and ignores SIGPIPE. */
#pragma once

enum {
    INTERRUPTS_TO_STOP = 1,
    INTERRUPTS_TO_HURRY = 2,
    INTERRUPTS_TO_QUIT = 3, /* exits on the spot; the agents clean up by themselves */
};

/* Calls nest: only the outermost starts the count afresh. */
void interrupts_catch(void);
/* Puts back the handling that interrupts_catch() found. */
void interrupts_release(void);
int interrupts_count(void);
