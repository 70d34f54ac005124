/* Copies demands and indexes out of scratch memory. */
#ifndef IDXADVISE_SEARCH_COPY_H
#define IDXADVISE_SEARCH_COPY_H

#include "search/demand.h"

/* Each replaces what its argument points to with a copy.  Statistics are shared, not copied. */
extern void demand_copy_parts(Demand *demand);
extern void index_copy_parts(IndexDef *index);

#endif
