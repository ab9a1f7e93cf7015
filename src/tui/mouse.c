#include "tui/mouse.h"

enum {
    BUTTON_FIRST = 0,
    BUTTON_LET_GO = 3, // the form in bytes does not say which
    BUTTON_WHEEL_UP = 64,
    BUTTON_WHEEL_DOWN = 65,
    MODIFIER_BITS = 4 | 8 | 16, // Shift, Meta and Ctrl
    BYTE_BIAS = 32
};

// Columns and rows count from 1.
static struct user_input report(int button, int column, int row, bool is_release)
{
    enum input_kind kind = INPUT_NONE;
    switch (button & ~MODIFIER_BITS) {
    case BUTTON_FIRST: kind = is_release ? INPUT_RELEASE : INPUT_PRESS; break;
    case BUTTON_LET_GO: kind = INPUT_RELEASE; break;
    case BUTTON_WHEEL_UP: kind = INPUT_WHEEL_UP; break;
    case BUTTON_WHEEL_DOWN: kind = INPUT_WHEEL_DOWN; break;
    default: break;
    }
    if (column < 1 || row < 1)
        return (struct user_input){INPUT_NONE};
    return (struct user_input){.kind = kind, .x = column - 1, .y = row - 1};
}

struct user_input mouse_read_bytes(FILE *keyboard)
{
    uint8_t bytes[3];
    if (fread(bytes, sizeof bytes, 1, keyboard) != 1)
        return (struct user_input){INPUT_NONE};
    return report(bytes[0] - BYTE_BIAS, bytes[1] - BYTE_BIAS, bytes[2] - BYTE_BIAS, false);
}

struct user_input mouse_read_decimal(FILE *keyboard)
{
    int button, column, row;
    bool is_whole = fscanf(keyboard, "%5d;%5d;%5d", &button, &column, &row) == 3;
    int last = getc(keyboard); // also what fscanf stopped at, which would spoil the next report
    if (!is_whole)
        return (struct user_input){INPUT_NONE};
    return report(button, column, row, last == 'm');
}
