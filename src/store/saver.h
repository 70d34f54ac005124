/* The background worker that saves the evidence. */
#ifndef IDXADVISE_STORE_SAVER_H
#define IDXADVISE_STORE_SAVER_H

#include "compat.h"

extern void saver_start(void);
extern const char *saver_status(void);
extern PGDLLEXPORT void idx_advice_saver_main(Datum unused);

#endif
