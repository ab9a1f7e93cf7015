// One function's listing, to move about in.
#pragma once

#include "tui/screen.h"
#include "view/listing/listing.h"

// It opens at the address, or with NO_ADDRESS at the hottest line.
struct screen *listing_screen_create(struct browser *browser, struct listing_subject subject,
                                     code_address address);
