/* Says for each statement why it got an index or none. */
#ifndef IDXADVISE_ADVISE_VERDICTS_H
#define IDXADVISE_ADVISE_VERDICTS_H

#include "advise/advising.h"

extern const char *const verdict_codes[VERDICTS];
extern void give_verdict(StatementInfo *info, Verdict verdict, const char *detail);
extern void give_error_verdict(StatementInfo *info, const char *table, const ErrorData *error);
extern void give_budget_verdict(StatementInfo *info, const Candidate *candidate);
extern void give_verdicts(Advising *advising);

#endif
