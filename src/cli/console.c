#include "cli/console.h"

#include "base/text.h"

#include <langinfo.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    WIDTH_OF_FILES = 120,
    BAR_WIDTH = 30
};

struct output console_output(int descriptor, const struct options *options)
{
    struct winsize size = {0};
    bool is_terminal = ioctl(descriptor, TIOCGWINSZ, &size) == 0;
    const char *kind = getenv("TERM");
    bool takes_color =
        is_terminal && !environment_value("NO_COLOR") && !(kind && text_equals(kind, "dumb"));
    struct terminal terminal = {
        .has_color = options->color == COLOR_AUTO ? takes_color : options->color == COLOR_ALWAYS,
        .is_ascii = options->wants_ascii || !text_equals(nl_langinfo(CODESET), "UTF-8"),
        .width = size.ws_col ? size.ws_col : WIDTH_OF_FILES,
        .height = size.ws_row,
    };
    return (struct output){.descriptor = descriptor, .terminal = terminal, .jobs = options->jobs};
}

void console_complain(const char *message)
{
    struct output output = console_output(STDERR_FILENO, &(struct options){0});
    buffer_add_string(&output.buffer, "hotloop: ");
    output_text(&output, STYLE_PLAIN, message);
    error_destroy(output_finish(&output));
}

static void draw_bar(struct progress *progress, const char *activity, uint64_t done, uint64_t total)
{
    struct progress_bar *bar = (struct progress_bar *)progress;
    if (!pace_is_due(&bar->pace))
        return;
    bar->is_drawn = true;
    double share = total ? (double)done / (double)total : 0;
    if (total)
        fprintf(stderr, "\r\033[K%s [%-*.*s] %2.0f%%", activity, BAR_WIDTH,
                (int)(share * BAR_WIDTH), "==============================", 100 * share);
    else if (done)
        fprintf(stderr, "\r\033[K%s: %.1f MB", activity, (double)done / 1e6);
    else
        fprintf(stderr, "\r\033[K%s", activity);
}

struct progress *progress_bar_init(struct progress_bar *bar)
{
    *bar = (struct progress_bar){{draw_bar}, pace_begin()};
    return isatty(STDERR_FILENO) ? &bar->progress : NULL;
}

void progress_bar_erase(struct progress_bar *bar)
{
    if (bar->is_drawn)
        fputs("\r\033[K", stderr);
    bar->is_drawn = false;
}
