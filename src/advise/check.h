/* Chooses indexes, and checks the choice with the planner. */
#ifndef IDXADVISE_ADVISE_CHECK_H
#define IDXADVISE_ADVISE_CHECK_H

#include "advise/advising.h"

extern void choose_and_check(Advising *advising);

#endif
