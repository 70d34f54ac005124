/* Reads records in the evidence format. */
#ifndef IDXADVISE_STORE_FORMAT_READ_H
#define IDXADVISE_STORE_FORMAT_READ_H

#include "compat.h"

#include "utils/jsonb.h"

#include "evidence/record.h"
#include "store/fields.h"

extern Jsonb *format_parse(const char *text);
extern void format_check_version(Jsonb *document);
extern int format_records(Jsonb *document);
extern Record format_read(JsonbContainer *json, int number);
extern Record format_read_nth(Jsonb *document, int n);
extern void format_read_object(const JsonbValue *json, const Field *fields, void *object,
							   const char *part);

#endif
