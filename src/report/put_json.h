/* Appends to a JSON document. */
#ifndef IDXADVISE_REPORT_PUT_JSON_H
#define IDXADVISE_REPORT_PUT_JSON_H

#include "compat.h"

extern void put_json(StringInfo json, const char *key, const char *value);
extern void put_string(StringInfo json, const char *key, const char *text);
extern void put_number(StringInfo json, const char *key, double number);
extern void put_bool(StringInfo json, const char *key, bool value);
extern void put_time(StringInfo json, const char *key, TimestampTz time);
extern void put_strings(StringInfo json, const char *key, const List *texts);

#endif
