/* What a person should know of an advised index, besides its DDL. */
#ifndef IDXADVISE_ADVISE_CAVEATS_H
#define IDXADVISE_ADVISE_CAVEATS_H

#include "advise/advising.h"

extern void advice_add_caveat(Advice *advice, const char *caveat);
extern void advice_add_build_caveats(Advice *advice);

#endif
