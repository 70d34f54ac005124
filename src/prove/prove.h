/* Measures statements without and with real indexes, and leaves nothing behind. */
#ifndef IDXADVISE_PROVE_PROVE_H
#define IDXADVISE_PROVE_PROVE_H

#include "prove/trial.h"

extern Proof *prove(const Evidence *evidence, const List *ddls, bool writes);

#endif
