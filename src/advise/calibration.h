/* Fits the price of a statement's plan to what was measured of the statement. */
#ifndef IDXADVISE_ADVISE_CALIBRATION_H
#define IDXADVISE_ADVISE_CALIBRATION_H

#include "advise/advising.h"
#include "hypothetical/replan.h"

extern Price measured_price(const Record *record);
extern double other_pages_measured(const Record *record);
extern void calibrate_price(StatementInfo *info, const Replan *request, Planned *planned);

#endif
