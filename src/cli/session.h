// What every command that reads a recording does before and after building its view.
#pragma once

#include "cli/console.h"
#include "query/open_profile.h"
#include "view/parts.h"

// A zeroed session can be closed.
struct session {
    const struct options *options;
    struct archive_contents *archive; // set it before opening to note the files that are found
    struct progress_bar bar;
    struct open_profile open;
    struct page page;
    struct output output;
    bool has_answered; // after which the program ends
};

void session_close(struct session *session);
#define SCOPED_SESSION SCOPED(session_close)

// Reads the inputs, counts them in these dimensions and selects, all as the options say.
MUST_CHECK struct error *session_open(struct session *session, const struct options *options,
                                      unsigned dimensions);

// The same for other inputs and another selection than those of the options.
MUST_CHECK struct error *session_open_inputs(struct session *session, const struct options *options,
                                             string_list inputs, struct selection_request selection,
                                             unsigned dimensions);

// Refuses to write over an input.
MUST_CHECK struct error *session_check_output(const struct session *session, const char *path);

// What a count needs for the table of loops, and for listings.
enum {
    DIMENSIONS_OF_LOOPS = BY_BRANCH | BY_MEMORY_LEVEL
};

static inline unsigned dimensions_of_code(const struct options *options)
{
    return DIMENSIONS_OF_LOOPS |
           (options->wants_no_children ? 0 : BY_STACK_IF_ANY | BY_CAUSE_IF_ASKED);
}

// What --percent-limit asks for. Without it, text is held to `for_readers` and data has every row.
struct row_limits limits_of_options(const struct options *options, struct row_limits for_readers);

static inline struct row_limits session_limits(const struct session *session,
                                               struct row_limits for_readers)
{
    return limits_of_options(session->options, for_readers);
}

// On a terminal, the top of a longer table would scroll out of sight. Zero elsewhere.
size_t session_rows_that_fit(const struct session *session);

// Prints the page in the chosen format, and its notes.
MUST_CHECK struct error *session_print(struct session *session);

// Prints only the page's notes, after an answer that is no page.
MUST_CHECK struct error *session_print_notes(struct session *session);

// As session_print, for a page that came from no recording. Finishes the output.
MUST_CHECK struct error *print_page(struct output *output, const struct options *options,
                                    const struct page *page);
MUST_CHECK struct error *print_notes(const struct output *output, const struct options *options,
                                     const struct page *page);
