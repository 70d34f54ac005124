# Builds and installs the client.  PGXS's PROGRAM cannot share a Makefile with a
# module, so these rules add to its targets.

CLIENT = src/cli/pg_idxadvise$(X)
CLIENT_OBJS = $(patsubst %.c,%.o,$(filter src/cli/%,$(SOURCES))) \
	src/base/figures.o src/sqltext/tokens.o src/sqltext/statement_text.o

# Last, since libpq's directory can hold the pg_config.h of another major.
$(CLIENT_OBJS): override CPPFLAGS += -I$(includedir)

# PGXS's libpq_pgport does not name these on every installation.
CLIENT_LIBS = -L$(pkglibdir) -lpgcommon -lpgport $(libpq) $(filter -lintl,$(LIBS)) -lz -lm

$(CLIENT): $(CLIENT_OBJS)
	$(CC) $(CFLAGS) $^ $(CLIENT_LIBS) $(LDFLAGS) $(LDFLAGS_EX) -o $@

# The extension needs none of these, and systems package them apart from the server's headers.
lacks_archive = $(if $(wildcard $(pkglibdir)/$(1) $(libdir)/$(1)),,$(1))
lacks_header = $(shell $(CC) $(CPPFLAGS) -I$(includedir) -include $(1) -E -x c /dev/null \
	>/dev/null 2>&1 || echo $(1))
CLIENT_LACKS := $(strip $(call lacks_archive,libpgcommon.a) $(call lacks_archive,libpgport.a) \
	$(call lacks_header,libpq-fe.h) $(call lacks_header,zlib.h))

ifeq ($(CLIENT_LACKS),)
all: $(CLIENT)
install: install-client
else
all: without-client
endif
uninstall: uninstall-client
clean: clean-client

# After the library, so that this does not scroll away.
without-client: $(shlib)
	@echo 'The client, pg_idxadvise, is left out, because this system lacks: $(CLIENT_LACKS)' >&2
	@echo 'The extension works without it.  docs/installing.md names the packages to add.' >&2

install-client: $(CLIENT)
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(INSTALL_PROGRAM) $(CLIENT) '$(DESTDIR)$(bindir)'

uninstall-client:
	rm -f '$(DESTDIR)$(bindir)/$(notdir $(CLIENT))'

clean-client:
	rm -f $(CLIENT) $(CLIENT_OBJS)

.PHONY: without-client install-client uninstall-client clean-client
