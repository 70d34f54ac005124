/* Turns the chosen candidates into advice. */
#ifndef IDXADVISE_ADVISE_SUMMARY_H
#define IDXADVISE_ADVISE_SUMMARY_H

#include "advise/advising.h"

extern const char *advice_ddl(const Advice *advice, const char *schema, Oid relid);
extern void summarize(Advising *advising);

#endif
