/* Writes records in the evidence format. */
#ifndef IDXADVISE_STORE_FORMAT_WRITE_H
#define IDXADVISE_STORE_FORMAT_WRITE_H

#include "compat.h"

#include "evidence/record.h"

extern void format_write(StringInfo json, const Record *record);

#endif
