/* Measures statements without and with a remedy, and leaves nothing behind. */
#ifndef IDXADVISE_PROVE_REMEDY_H
#define IDXADVISE_PROVE_REMEDY_H

#include "prove/trial.h"
#include "remedies/remedies.h"

extern const char *why_unprovable(const Remedy *remedy);
extern Proof prove_remedy(const Evidence *evidence, const Remedy *remedy);

#endif
