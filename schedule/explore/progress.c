#include "schedule/explore/progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define SECONDS_BETWEEN 0.25

static double shown_at;
static bool is_shown;

void progress_show(struct progress progress)
{
    if (progress.seconds < shown_at + SECONDS_BETWEEN)
        return;
    shown_at = progress.seconds;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!isatty(STDERR_FILENO) || (foreground >= 0 && foreground != getpgrp()))
        return;
    double rate = (double)progress.runs / progress.seconds;
    fprintf(stderr,
            "\rshmemu: %" PRIu64 " schedules, %.0f runs/s, about %.0f runs (%.0f s) left\033[K",
            progress.schedules, rate, progress.runs_left, progress.runs_left / rate);
    is_shown = true;
}

void progress_clear(void)
{
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
