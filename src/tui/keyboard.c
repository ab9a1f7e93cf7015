#include "tui/keyboard.h"

#include "tui/action.h"
#include "tui/mouse.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    ESCAPE_MILLISECONDS = 25,          // how long the rest of a key's sequence may take
    KEY_MOUSE_BYTES = KEY_MAX + 10000, // past the codes that curses gives to a terminal's own keys
    KEY_MOUSE_DECIMAL
};

// Curses switches the reports on and off, and says where one begins.
static void listen_to_mouse(FILE *device)
{
    mousemask(ALL_MOUSE_EVENTS, NULL);
    define_key(MOUSE_BYTES_PREFIX, KEY_MOUSE_BYTES);
    define_key(MOUSE_DECIMAL_PREFIX, KEY_MOUSE_DECIMAL);
    setvbuf(device, NULL, _IONBF, 0); // what follows a report is for curses to read
}

void keyboard_init(struct keyboard *keyboard, FILE *device)
{
    *keyboard = (struct keyboard){device};
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_MILLISECONDS);
    listen_to_mouse(device);
}

void keyboard_deinit(struct keyboard *keyboard)
{
    fclose(keyboard->device);
    vector_deinit(&keyboard->typed_ahead);
}

static uint32_t special_key(wint_t code)
{
    switch (code) {
    case KEY_UP: return PRESS_UP;
    case KEY_DOWN: return PRESS_DOWN;
    case KEY_LEFT: return PRESS_LEFT;
    case KEY_RIGHT: return PRESS_RIGHT;
    case KEY_PPAGE: return PRESS_PAGE_UP;
    case KEY_NPAGE: return PRESS_PAGE_DOWN;
    case KEY_HOME: return PRESS_HOME;
    case KEY_END: return PRESS_END;
    case KEY_BTAB: return PRESS_BACK_TAB;
    case KEY_F(1): return PRESS_F1;
    case KEY_ENTER: return PRESS_ENTER;
    case KEY_BACKSPACE: return PRESS_BACKSPACE;
    default: return 0;
    }
}

static struct user_input read_input(const struct keyboard *keyboard)
{
    wint_t code = 0;
    int status = get_wch(&code);
    if (status == ERR)
        return (struct user_input){isatty(fileno(keyboard->device)) ? INPUT_NONE : INPUT_END};
    if (status == KEY_CODE_YES && code == KEY_MOUSE_BYTES)
        return mouse_read_bytes(keyboard->device);
    if (status == KEY_CODE_YES && code == KEY_MOUSE_DECIMAL)
        return mouse_read_decimal(keyboard->device);
    uint32_t key = status == KEY_CODE_YES ? special_key(code)
                   : code == '\b'         ? PRESS_BACKSPACE
                                          : code;
    return (struct user_input){key ? INPUT_KEY : INPUT_NONE, key};
}

// Curses deals with a resize, and with the keypad after Ctrl-Z, only as a read begins or fails. So
// their signals are held from that moment until the wait, which they then end.
static void wait_for_input(const struct keyboard *keyboard)
{
    sigset_t held, usual;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    sigaddset(&held, SIGTSTP);
    sigprocmask(SIG_BLOCK, &held, &usual);
    nodelay(stdscr, true);
    struct pollfd input = {fileno(keyboard->device), POLLIN};
    int next = getch();
    while (next == ERR && ppoll(&input, 1, NULL, &usual) < 0 && errno == EINTR)
        next = getch();
    if (next != ERR)
        ungetch(next);
    nodelay(stdscr, false);
    sigprocmask(SIG_SETMASK, &usual, NULL);
}

struct user_input keyboard_read(struct keyboard *keyboard)
{
    if (!keyboard->typed_ahead.count) {
        wait_for_input(keyboard);
        return read_input(keyboard);
    }
    struct user_input *queue = keyboard->typed_ahead.items, first = queue[0];
    memmove(queue, queue + 1, --keyboard->typed_ahead.count * sizeof *queue);
    return first;
}

bool keyboard_wants_to_stop(struct keyboard *keyboard)
{
    nodelay(stdscr, true);
    struct user_input input = read_input(keyboard);
    for (; input.kind != INPUT_NONE && input.kind != INPUT_END && input.key != PRESS_ESCAPE;
         input = read_input(keyboard))
        vector_push(&keyboard->typed_ahead, input);
    nodelay(stdscr, false);
    return input.kind != INPUT_NONE;
}
