/* Checking pieces of SQL that came from outside, and laying SQL out for people. */
#ifndef IDXADVISE_SQLTEXT_SQL_TEXT_H
#define IDXADVISE_SQLTEXT_SQL_TEXT_H

#include "sqltext/tokens.h"

extern bool sql_is_name(const char *sql);
extern bool sql_is_enclosable(const char *sql);
extern const char *sql_on_one_line(const char *sql);

#endif
