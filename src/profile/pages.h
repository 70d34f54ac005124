/* Counts the pages that this process touches. */
#ifndef IDXADVISE_PROFILE_PAGES_H
#define IDXADVISE_PROFILE_PAGES_H

#include "compat.h"

#include "executor/instrument.h"

/* Shared pages so far, cached or not.  Only the difference between two calls means anything. */
static inline int64
pages_touched(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read;
}

#endif
