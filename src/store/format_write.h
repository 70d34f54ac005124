/* Writes records in the evidence format. */
#ifndef IDXADVISE_STORE_FORMAT_WRITE_H
#define IDXADVISE_STORE_FORMAT_WRITE_H

#include "compat.h"

#include "evidence/record.h"
#include "store/fields.h"

extern void format_write(StringInfo json, const Record *record);
extern void format_write_object(StringInfo json, const Field *fields, const void *object);

#endif
