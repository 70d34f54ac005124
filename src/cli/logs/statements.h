/* Takes logged SQL apart: its statements, their parameters and their values. */
#ifndef IDXADVISE_CLI_LOGS_STATEMENTS_H
#define IDXADVISE_CLI_LOGS_STATEMENTS_H

#include "cli/common/spans.h"

extern Span next_statement(Span *script);
extern bool is_query(Span sql);
extern bool is_execute(Span sql);
extern int64 statement_id_of(Span sql);
extern bool follow_search_path(Span script, StringInfo path);
extern Span find_prepare(Span script, Span execute);

/* These return scratch memory. */
extern Span execute_parameters(Span execute);
extern const char *parameters_as_json(Span logged);
extern Span without_values(Span sql);

#endif
