/* One run of the advice, from which "report", "migration" and "apply" all start. */
#ifndef IDXADVISE_CLI_COMMON_ADVICE_H
#define IDXADVISE_CLI_COMMON_ADVICE_H

#include "cli/common/query.h"

extern const char *advice_document(Server *server, const Options *options, bool with_lines);

/* Parts of that document as rows, whose columns are its keys. */
extern PGresult *summary_rows(Server *server, const char *document);
extern PGresult *index_rows(Server *server, const char *document);
extern PGresult *remedy_rows(Server *server, const char *document);

#endif
