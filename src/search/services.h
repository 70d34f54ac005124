/* Pools the candidates of a table, and finds what each does for each demand. */
#ifndef IDXADVISE_SEARCH_SERVICES_H
#define IDXADVISE_SEARCH_SERVICES_H

#include <math.h>

#include "search/workload.h"

extern const IndexDef *given_index(const Table *table, int i);
extern bool helps_enough(const Demand *demand, Prediction prediction);
extern void table_prepare(Table *table);
extern Service *candidate_service(const Candidate *candidate, int demand, int arm);
extern Candidate *table_companion(Table *table, const IndexDef *index);
extern bool candidate_serves(const Candidate *candidate, int demand);
extern double candidate_cost(const Candidate *candidate);
extern double candidate_keep(const Candidate *candidate);
extern double harm_work(const Harm *harm);

/* What the choice counts a service as; infinite if it is none.  Choosing calls this most of all. */
static inline double
service_work(const Service *service)
{
	switch (service->answer)
	{
		case ANSWER_NOT_ASKED:
		case ANSWER_USED:
		case ANSWER_UNPLANNED:
			return service->work;
		case ANSWER_USED_AT_LOWER_COST:
			return SETTING_HANDICAP * service->work;
		case ANSWER_OUTDONE:
			return OUTDONE_HANDICAP * service->work;
		case ANSWER_DECLINED:
		case ANSWER_USED_POORLY:
		case ANSWER_UNPROVABLE:
		case ANSWER_UNPLANNED_DOUBTED:
			break;
	}
	return INFINITY;
}

#endif
