/* Takes a column that cannot be created out of a snapshot's CREATE TABLE. */
#ifndef IDXADVISE_CLI_SNAPSHOT_COLUMNS_H
#define IDXADVISE_CLI_SNAPSHOT_COLUMNS_H

#include "cli/common/spans.h"

extern char *without_column_at(Span sql, int position, Span *column);

#endif
