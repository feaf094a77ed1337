#include "tools/cli/progress_bar.h"

#include <glib.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { BAR_CELLS = 24, QUIET_MICROSECONDS = 300000 };

ProgressBar progress_bar_start(void)
{
    bool capable = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;

    return (ProgressBar){.wanted = capable, .start_microseconds = g_get_monotonic_time()};
}

void progress_bar_show(ProgressBar *bar, const RunnerProgress *progress)
{
    int64_t elapsed = g_get_monotonic_time() - bar->start_microseconds;
    if (!bar->wanted || elapsed < QUIET_MICROSECONDS)
        return;

    g_autoptr(GString) line = g_string_new("[");
    for (int cell = 0; cell < BAR_CELLS; cell++)
        g_string_append_c(line, cell + 1 <= progress->share * BAR_CELLS ? '#' : '.');
    g_string_append_printf(line, "] %3.0f%%", progress->share * 100);
    if (progress->points > 1)
        g_string_append_printf(line, "  %d of %d points", progress->finished, progress->points);
    if (progress->reused > 0)
        g_string_append_printf(line, " (%d reused)", progress->reused);
    if (progress->share > 0.02) {
        int left = (int)((double)elapsed / 1e6 * (1 - progress->share) / progress->share) + 1;
        g_string_append_printf(line, "  %d:%02d left", left / 60, left % 60);
    }

    /* A line that wrapped could not be erased. */
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        g_string_truncate(line, window.ws_col - 1);
    fprintf(stderr, ERASE_LINE "%s", line->str);
    bar->visible = true;
}

void progress_bar_clear(ProgressBar *bar)
{
    if (bar->visible)
        fputs(ERASE_LINE, stderr);
    bar->visible = false;
}
