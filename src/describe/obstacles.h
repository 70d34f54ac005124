/* What keeps an expression from being the key of an index. */
#ifndef IDXADVISE_DESCRIBE_OBSTACLES_H
#define IDXADVISE_DESCRIBE_OBSTACLES_H

#include "describe/keys.h"

extern bool constant_is_huge(const Const *constant);
extern Obstacle expression_obstacle(const Subject *subject, Node *expression);
extern bool operator_is_trusted(const Subject *subject, Oid op);

#endif
