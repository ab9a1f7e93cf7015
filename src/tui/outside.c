#include "tui/outside.h"

#include "base/text.h"
#include "tui/bars.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static int create_next_file(struct buffer *name)
{
    for (unsigned number = 0;; number++) {
        name->count = 0;
        buffer_add_format(name, "hotloop.%u.txt", number);
        int descriptor = open(buffer_string(name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

void print_screen(struct screen *screen)
{
    struct browser *browser = screen->browser;
    SCOPED_BUFFER struct buffer name = {0};
    SCOPED_CLOSE int descriptor = create_next_file(&name);
    if (descriptor < 0) {
        browser_say(browser, "Cannot create %s in this folder: %s", name.items, strerror(errno));
        return;
    }
    struct output output = {descriptor,
                            {.is_ascii = browser->line.is_ascii, .width = browser->whole.width}};
    bars_describe_zoom(browser, &browser->line);
    if (browser->line.width)
        output_line(&output, &browser->line);
    screen->type->print(screen, &output);
    struct error *error = output_finish(&output);
    if (!error) {
        browser_say(browser, "Printed to %s", name.items);
        return;
    }
    unlink(name.items);
    browser_say(browser, "%s: %s", name.items, error->message);
    error_destroy(error);
}

static void add_quoted(struct buffer *command, const char *word)
{
    buffer_add_char(command, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add_string(command, "'\\''");
        else
            buffer_add_char(command, *word);
    }
    buffer_add_char(command, '\'');
}

void open_editor(struct browser *browser, const char *path, uint32_t line)
{
    const char *editor = environment_value("EDITOR");
    editor = editor ? editor : "vi";
    // The editor may come with options, as for git. A path must not pass for one more.
    SCOPED_BUFFER struct buffer command = {0};
    buffer_add_format(&command, "%s +%u %s", editor, line, *path == '/' ? "" : "./");
    add_quoted(&command, path);
    buffer_add_string(&command, isatty(STDIN_FILENO) ? "" : " </dev/tty");
    int status = display_run(buffer_string(&command));
    if (!WIFEXITED(status) || WEXITSTATUS(status))
        browser_say(browser, "The editor \"%s\" failed; $EDITOR chooses another", editor);
}
