/* Keeps what it takes to plan an execution again. */
#ifndef IDXADVISE_OBSERVE_EXAMPLE_H
#define IDXADVISE_OBSERVE_EXAMPLE_H

#include "observe/seen.h"

extern Example *describe_example(Execution *execution, int nsettings, Setting *settings);
extern int describe_settings(const Execution *execution, Setting **settings);

#endif
