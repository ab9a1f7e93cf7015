// Costs as amounts, in place of shares.
#pragma once

#include "query/selection.h"
#include "view/listing/settings.h"
#include "view/page.h"

// Refuses milliseconds of an event that is no clock.
MUST_CHECK struct error *check_unit(const struct selection *selection, enum cost_unit unit);

// Replaces each share of a cost in the page's tables. The page is then only for readers, since
// programs get all units anyway.
void page_use_unit(struct page *page, const struct selection *selection, enum cost_unit unit);
