/* Says what a piece of advice rests on. */
#ifndef IDXADVISE_ADVISE_BASIS_H
#define IDXADVISE_ADVISE_BASIS_H

#include "advise/advising.h"

extern bool advice_is_estimated(const Advising *advising, const Advice *advice);
extern void advice_add_basis(const Advising *advising, Advice *advice);

#endif
