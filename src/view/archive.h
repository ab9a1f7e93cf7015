// What went into an archive, and what was left out and why.
#pragma once

#include "archive/manifest.h"
#include "view/page.h"

// The entries are packed ones. `for_readers` leaves out most of the source that was not found.
void view_archive(struct page *page, const manifest_entries *entries, const char *path,
                  uint64_t size, bool for_readers);
