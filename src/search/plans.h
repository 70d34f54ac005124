/* Has a statement planned with the candidates that could attract it. */
#ifndef IDXADVISE_SEARCH_PLANS_H
#define IDXADVISE_SEARCH_PLANS_H

#include "search/planner.h"

extern bool may_join(const StatementInfo *info);
extern void plan_with_chosen(StatementInfo *info, const Planner *planner);
extern Planned *plan_changed(StatementInfo *info, const Planner *planner, const Candidate *without,
							 Candidate *with);
extern Planned *plan_alone(Candidate *candidate);
extern CandidateUse *use_of(const Planned *planned, const Candidate *candidate);
extern const CandidateUse *first_used(const Planned *planned);
extern int count_used(const Planned *planned);
extern void weigh_uses(StatementInfo *info, const Planner *planner);
extern double noise_of(const StatementInfo *info);

#endif
