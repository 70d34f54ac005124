/* The evidence format: records as JSON. */
#ifndef IDXADVISE_STORE_FORMAT_H
#define IDXADVISE_STORE_FORMAT_H

#include "compat.h"

#include "utils/jsonb.h"

#include "evidence/record.h"

#define FORMAT_VERSION 1

extern void format_write(StringInfo json, const Record *record);
extern Record format_read(JsonbContainer *json, int number);
extern JsonbContainer *format_records(Jsonb *document);

#endif
