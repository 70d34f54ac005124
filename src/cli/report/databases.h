/* The databases that "report --all" covers. */
#ifndef IDXADVISE_CLI_REPORT_DATABASES_H
#define IDXADVISE_CLI_REPORT_DATABASES_H

#include "cli/report/document.h"

extern int collect_all_databases(const Options *options, bool with_lines, Report **reports);

#endif
