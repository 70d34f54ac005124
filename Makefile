# Builds and installs the extension and its client with PGXS.  The targets that
# test, check and package the project are in test/tools.mk.

EXTENSION = pg_idxadvise
MODULE_big = pg_idxadvise
PGFILEDESC = "pg_idxadvise - index advice from measured scan waste"
DATA = $(wildcard src/pg_idxadvise--*.sql)

# The control file is the one place that holds the version.
RELEASE := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)

SOURCES = $(sort $(wildcard src/*.c src/*/*.c src/*/*/*.c))
OBJS = $(patsubst %.c,%.o,$(filter-out src/cli/%,$(SOURCES)))
PG_CPPFLAGS = -Isrc -DIDXADVISE_VERSION='"$(RELEASE)"'
PG_CFLAGS = -Wno-declaration-after-statement -fvisibility=hidden
SHLIB_LINK = -lm

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
ENCODING = UTF8
NO_LOCALE = 1
TAP_TESTS = 1
PROVE_TESTS = test/t/*.pl

EXTRA_CLEAN = .build src/.built-for

# Nothing here is worth inlining into a query, and bitcode would need clang.
override with_llvm = no

PG_CONFIG ?= pg_config

.DEFAULT_GOAL := all
include test/tools.mk

# The tools install PostgreSQL when it is missing, so they must start without PGXS.
ifneq ($(filter-out $(TOOLS),$(or $(MAKECMDGOALS),all)),)

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error "$(PG_CONFIG)" leads to no PGXS: install PostgreSQL's server headers \
	(postgresql-server-dev-NN on Debian), or set PG_CONFIG)
endif

# Code without server headers uses assert(), which is to be on only where Assert is.
ifeq ($(findstring --enable-cassert,$(shell $(PG_CONFIG) --configure)),)
PG_CPPFLAGS += -DNDEBUG
endif
include $(PGXS)
include src/cli/cli.mk

# A server can be configured for TAP tests, and yet be packaged without their modules.
PG_PROVE_FLAGS += -I test/lib
ifeq ($(and $(filter yes,$(enable_tap_tests)),$(wildcard $(top_srcdir)/src/test/perl/PostgreSQL)),)
prove_installcheck = @echo "The TAP tests were not run: this PostgreSQL lacks its Perl modules \
	(PostgreSQL::Test::Cluster), or was configured without --enable-tap-tests." >&2
else ifneq ($(CLIENT_LACKS),)
prove_installcheck = @echo "The TAP tests were not run: they need the client, which was left out." >&2
endif

# Naming another installation in PG_CONFIG rebuilds every object.
src/.built-for: FORCE
	@id='$(VERSION) $(includedir_server)'; echo "$$id" | cmp -s - $@ || echo "$$id" >$@
.PHONY: FORCE

$(SOURCES:.c=.o): $(wildcard src/*.h src/*/*.h src/*/*/*.h) $(MAKEFILE_LIST) $(EXTENSION).control src/.built-for

endif
