/* Picks the executions of statements at risk that are recorded. */
#ifndef IDXADVISE_OBSERVE_SAMPLING_H
#define IDXADVISE_OBSERVE_SAMPLING_H

#include "observe/seen.h"

extern int sample_weight(const Observation *observation, double rows);

#endif
