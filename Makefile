EXTENSION = pg_idxadvise
MODULE_big = pg_idxadvise
PGFILEDESC = "pg_idxadvise - index advice from measured scan waste"
DATA = $(wildcard src/pg_idxadvise--*.sql)

SOURCES = $(filter-out src/cli/%,$(sort $(wildcard src/*.c src/*/*.c)))
OBJS = $(SOURCES:.c=.o)
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -Wno-declaration-after-statement -fvisibility=hidden
SHLIB_LINK = -lm

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))

# Nothing here is worth inlining into a query, and bitcode would need clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard src/*.h src/*/*.h)
