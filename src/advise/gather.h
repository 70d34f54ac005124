/* Makes demands of the recorded scans. */
#ifndef IDXADVISE_ADVISE_GATHER_H
#define IDXADVISE_ADVISE_GATHER_H

#include "advise/advising.h"

extern void gather_demands(Advising *advising, const Evidence *evidence);
extern Table *advised_table(const Advising *advising, Oid relid);

#endif
