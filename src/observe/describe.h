/* Gives an execution names, so that it stands alone. */
#ifndef IDXADVISE_OBSERVE_DESCRIBE_H
#define IDXADVISE_OBSERVE_DESCRIBE_H

#include "observe/execution.h"

extern Statement *describe_statement(Execution *execution);
extern Example *describe_example(Execution *execution, int nsettings, Setting *settings);
extern int describe_settings(const Execution *execution, Setting **settings);

#endif
