/* "apply --verify": judging the indexes that were built by real traffic. */
#ifndef IDXADVISE_CLI_APPLY_VERIFY_H
#define IDXADVISE_CLI_APPLY_VERIFY_H

#include "cli/common/cluster.h"

/* Runs a statement that drops an index, until it succeeds. */
typedef void (*Dropper)(void *argument, const char *sql);

extern void verify_begin(const Cluster *cluster, const char *duration);
extern void verify_mark(Server *server, Row step);
extern void verify_finish(const Cluster *cluster, const char *duration, Dropper drop,
						  void *argument);
extern bool verify_passed(Server *server, const PGresult *steps);

#endif
