/* The sentences that every format of a report shares. */
#ifndef IDXADVISE_REPORT_SENTENCES_H
#define IDXADVISE_REPORT_SENTENCES_H

#include "outcomes/outcomes.h"
#include "report/overview.h"

extern const char *signed_count(double count);
extern const char *counted(double count, const char *one, const char *many);
extern const char *figure_text(double figure);
extern const char *before_and_after(Traffic before, Traffic after);
extern const char *as_percent(double share);
extern List *summary_sentences(const Overview *overview);
extern const char *proof_sentence(const Suggestion *suggestion);
extern const char *outcome_sentence(const IndexOutcome *outcome);

#endif
