// One function's listing, to move about in.
#pragma once

#include "tui/screen.h"
#include "view/listing/listing.h"

// It opens at the address, or with NO_ADDRESS at the hottest line. The whole function is listed
// even if the subject is a loop, and it then opens at the costliest line of that.
struct screen *listing_screen_create(struct browser *browser, struct listing_subject subject,
                                     code_address address);
