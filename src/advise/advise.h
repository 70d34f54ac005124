/* Gives advice for recorded evidence, or for one statement that is not run. */
#ifndef IDXADVISE_ADVISE_ADVISE_H
#define IDXADVISE_ADVISE_ADVISE_H

#include "advise/advising.h"

extern Advising *advise(const Evidence *evidence, Limits limits, bool estimated);
extern bool advise_without(Advising *advising, const List *needless);
extern Advising *advise_query(const char *query);

#endif
