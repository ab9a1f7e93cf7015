// What went into an archive, and what was left out and why.
#pragma once

#include "format/manifest.h"
#include "view/page.h"

// The findings are packed ones. `for_readers` leaves out most of the source that was not found.
void view_archive(struct page *page, const finding_list *findings, const char *path, uint64_t size,
                  bool for_readers);
