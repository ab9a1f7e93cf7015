#include "tui/display.h"

#include "base/utf8.h"
#include "tui/keyboard.h"
#include "tui/search.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <termcap.h>
#include <unistd.h>
#include <wchar.h>

enum {
    DEFAULT_COLOR = -1
};

struct display {
    SCREEN *screen;
    struct keyboard keyboard;
    attr_t styles[STYLE_COUNT];
};

// Of 256 colours these are middle tones, legible on white as on black. The basic eight are left to
// the terminal's theme.
static const struct {
    short of_256, of_8;
    attr_t attributes;
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {DEFAULT_COLOR, DEFAULT_COLOR, A_NORMAL},
    [STYLE_TITLE] = {DEFAULT_COLOR, DEFAULT_COLOR, A_BOLD},
    [STYLE_FAINT] = {244, DEFAULT_COLOR, A_NORMAL},
    [STYLE_WARM] = {136, COLOR_YELLOW, A_NORMAL},
    [STYLE_HOT] = {196, COLOR_RED, A_BOLD},
    [STYLE_NAME] = {29, COLOR_GREEN, A_NORMAL},
    [STYLE_LABEL] = {31, COLOR_CYAN, A_NORMAL},
    [STYLE_LOOP] = {134, COLOR_MAGENTA, A_BOLD},
    [STYLE_SOURCE] = {68, COLOR_BLUE, A_NORMAL},
    [STYLE_NOTE] = {166, COLOR_YELLOW, A_NORMAL},
    [STYLE_SELECTED] = {34, COLOR_GREEN, A_BOLD},
};

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGBUS, SIGSEGV, SIGABRT};
static struct sigaction earlier_actions[NSIG];

static void restore_terminal(void)
{
    if (stdscr && !isendwin())
        endwin();
}

// endwin is not strictly safe here, but it is what curses' own handlers call.
static void end_on_signal(int number)
{
    restore_terminal();
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

static void catch_fatal_signals(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(fatal_signals); i++) {
        int number = fatal_signals[i];
        sigaction(number, NULL, &earlier_actions[number]);
        if (earlier_actions[number].sa_handler != SIG_IGN)
            sigaction(number, &(struct sigaction){.sa_handler = end_on_signal}, NULL);
    }
}

static void choose_styles(struct display *display, bool has_color)
{
    has_color = has_color && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        // Terminals that count their colours in millions take numbers for red, green and blue.
        int color = COLORS == 256 ? looks[style].of_256 : looks[style].of_8;
        display->styles[style] = looks[style].attributes;
        if (has_color && color != DEFAULT_COLOR && init_pair(style, color, DEFAULT_COLOR) == OK)
            display->styles[style] |= COLOR_PAIR(style);
        else if (style == STYLE_FAINT)
            display->styles[style] |= A_DIM;
        else if (style == STYLE_LOOP)
            display->styles[style] = A_NORMAL; // or the lit arrow would not stand out
    }
}

static struct error *no_keyboard(void)
{
    return error_create("/dev/tty: %s; the browser needs a terminal, and --stdio prints text",
                        strerror(errno));
}

static struct error *unfit_terminal(void)
{
    const char *kind = getenv("TERM");
    return error_create("the browser cannot draw on a terminal of type \"%s\"; set TERM, or print "
                        "text with --stdio",
                        kind ? kind : "");
}

struct error *display_check(void)
{
    if (!isatty(STDOUT_FILENO))
        return error_create("the browser needs a terminal as its output; leave out --tui for text");
    FILE *keyboard = fopen("/dev/tty", "re");
    if (!keyboard)
        return no_keyboard();
    fclose(keyboard);
    const char *kind = getenv("TERM");
    return kind && tgetent(NULL, kind) == 1 && tgetstr("cm", NULL) ? NULL : unfit_terminal();
}

struct error *display_open(bool has_color, struct display **opened)
{
    FILE *keyboard = fopen("/dev/tty", "re");
    if (!keyboard)
        return no_keyboard();
    catch_fatal_signals();
    atexit(restore_terminal);
    // With these set, curses would keep to their size however the window changes.
    unsetenv("LINES");
    unsetenv("COLUMNS");
    SCREEN *screen = newterm(NULL, stdout, keyboard);
    if (!screen) {
        fclose(keyboard);
        return unfit_terminal();
    }
    struct display *display = *opened = allocate(1, sizeof *display);
    *display = (struct display){screen};
    keyboard_init(&display->keyboard, keyboard);
    curs_set(0);
    idlok(stdscr, true);
    choose_styles(display, has_color);
    return NULL;
}

void display_close(struct display *display)
{
    restore_terminal();
    delscreen(display->screen);
    keyboard_deinit(&display->keyboard);
    free(display);
}

struct area display_begin(void)
{
    erase();
    return (struct area){.left = 0, .top = 0, .width = COLS, .height = LINES};
}

void display_show(void)
{
    refresh();
}

void display_forget(void)
{
    clearok(stdscr, true);
}

// A lit arrow is drawn heavy, so that it stands out without colour too.
static wchar_t heavy(wchar_t character)
{
    static const wchar_t light[] = L"─│╭╰├┼┬┴", bold[] = L"━┃┏┗┣╋┳┻";
    const wchar_t *found = wcschr(light, character);
    return found ? bold[found - light] : character;
}

void display_draw(struct display *display, struct area area, size_t row, struct line *line,
                  struct stroke stroke)
{
    if (stroke.is_cursor)
        line_pad_to(line, stroke.skipped + area.width);
    const char *start = buffer_string(&line->text), *text = start;
    struct found found = search_text(start, stroke.highlight);
    size_t column = 0, end = row < area.height ? stroke.skipped + area.width : 0;
    bool was_drawn = false;
    vector_each(span, &line->spans) {
        attr_t style = display->styles[span->style];
        if (stroke.is_cursor)
            style = (style & A_BOLD) | A_REVERSE;
        while (text < start + span->end && column < end) {
            if (found.start && text >= found.end)
                found = search_text(text, stroke.highlight);
            bool is_found = found.start && text >= found.start;
            wchar_t character = (wchar_t)utf8_next(&text, start + span->end);
            size_t width = character < 0x80 ? 1 : MAXIMUM(wcwidth(character), 0);
            // A combining mark joins the character before it, if that was drawn.
            if (width)
                was_drawn = column >= stroke.skipped && column + width <= end &&
                            move(area.top + row, area.left + column - stroke.skipped) == OK;
            character = span->style == STYLE_SELECTED ? heavy(character) : character;
            attrset(is_found ? style | A_UNDERLINE | A_BOLD : style);
            if (was_drawn)
                addnwstr(&character, 1);
            column += width;
        }
    }
    line_clear(line);
}

struct user_input display_read(struct display *display)
{
    return keyboard_read(&display->keyboard);
}

bool display_wants_to_stop(struct display *display)
{
    return keyboard_wants_to_stop(&display->keyboard);
}

int display_run(const char *command)
{
    endwin();
    // Curses would take the screen back when the command is resumed after Ctrl-Z.
    struct sigaction on_stop;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &on_stop);
    int status = system(command);
    sigaction(SIGTSTP, &on_stop, NULL);
    refresh();
    return status;
}
