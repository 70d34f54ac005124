/* The sentences that every format of a report shares. */
#ifndef IDXADVISE_REPORT_SENTENCES_H
#define IDXADVISE_REPORT_SENTENCES_H

#include "outcomes/outcomes.h"
#include "report/overview.h"

extern const char *before_and_after(Traffic before, Traffic after);
extern List *summary_sentences(const Overview *overview);
extern const char *proof_sentence(const Suggestion *suggestion);
extern const char *outcome_sentence(const IndexOutcome *outcome);

#endif
