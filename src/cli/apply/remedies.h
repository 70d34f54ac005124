/* The remedies that "apply" runs. */
#ifndef IDXADVISE_CLI_APPLY_REMEDIES_H
#define IDXADVISE_CLI_APPLY_REMEDIES_H

#include "cli/common/query.h"

extern Words plan_remedies(Server *server, const Options *options, const char *document,
						   int *count);

#endif
