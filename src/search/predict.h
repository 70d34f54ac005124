/* Predicts the work of a demand through an index, to shortlist candidates. */
#ifndef IDXADVISE_SEARCH_PREDICT_H
#define IDXADVISE_SEARCH_PREDICT_H

#include "search/workload.h"

extern Prediction predict(const Demand *demand, const IndexDef *index, int arm, Modes modes);
extern double prediction_work(Prediction prediction);
extern double demand_other_pages(const Demand *demand);
extern double demand_fixed_work(const Demand *demand);

#endif
