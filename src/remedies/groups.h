/* Prices a lookup for each group of a table, in place of reading all its rows. */
#ifndef IDXADVISE_REMEDIES_GROUPS_H
#define IDXADVISE_REMEDIES_GROUPS_H

#include "remedies/change.h"

extern RemedyChange *change_lookup_for_each(const Inquiry *inquiry, const Query *query,
											const List *keys, const char *cure);

#endif
