// The builds in the cache.
#pragma once

#include "code/files/cache_contents.h"
#include "view/page.h"

// The page borrows from `contents`. `were_removed` says that these builds are no longer there.
void view_cache(struct page *page, const struct cache_contents *contents, bool were_removed);
