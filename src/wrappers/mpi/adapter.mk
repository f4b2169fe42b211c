# Builds the adapter in the folder $(ADAPTER). It is read after a build's Makefile.

include $(ADAPTER)/mpi.mk

HERE = $(srcdir)/src/wrappers/mpi
WORK = $(ADAPTER)/build

.PHONY: adapter
adapter: $(ADAPTER)/libmpiprof-mpi.so $(ADAPTER)/mpiprof-merge $(ADAPTER)/about
	@:

$(WORK)/mpi.i: $(ADAPTER)/mpi.mk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && echo '#include <mpi.h>' | \
		$(CC) -E $(ITS_CFLAGS) $(CPPFLAGS) -x c - > $@.new && mv $@.new $@

GENERATED = $(addprefix $(WORK)/,call_ids.h weak.h wrappers.c stubs.c)
$(GENERATED): $(WORK)/mpi.i $(wildcard $(HERE)/*.py)
	$(AM_V_GEN)$(PYTHON) -B $(HERE)/generate.py $(@F) < $< > $@.new && mv $@.new $@

# Packing a wrapper's few stores into vectors only adds stores, and stalls the loads after them.
# Where a wrapper begins can change its time by some nanoseconds, so each begins a cache line.
ITS_COMPILE = $(AM_V_CC)$(CC) $(DEFS) -I. -I$(WORK) $(ITS_CFLAGS) $(AM_CPPFLAGS) $(CPPFLAGS) \
	$(AM_CFLAGS) -fno-tree-slp-vectorize -Wno-deprecated-declarations $(CFLAGS) -fno-lto -fPIC \
	-falign-functions=64 -MMD -MP -c -o $@ $<
WEAKLY = -include $(WORK)/weak.h

WRITTEN = $(patsubst $(HERE)/%.c,$(WORK)/%.o,$(wildcard $(HERE)/*.c))
$(WRITTEN): $(WORK)/%.o: $(HERE)/%.c $(WORK)/call_ids.h $(WORK)/weak.h
	$(ITS_COMPILE) $(WEAKLY)

$(WORK)/wrappers.o $(WORK)/stubs.o: %.o: %.c $(WORK)/call_ids.h $(WORK)/weak.h
	$(ITS_COMPILE) $(WEAKLY)

$(WORK)/exchange_mpi.o: $(srcdir)/src/analysis/engine/exchange_mpi.c $(WORK)/weak.h
	$(ITS_COMPILE) $(WEAKLY)

$(WORK)/merge_exchange.o: $(srcdir)/src/analysis/engine/exchange_mpi.c $(WORK)/mpi.i
	$(ITS_COMPILE)

$(WORK)/merge_main.o: $(srcdir)/src/merge/merge_main.c $(WORK)/mpi.i
	$(ITS_COMPILE)

# It needs no library but libmpiprof.so, which has loaded it.
$(ADAPTER)/libmpiprof-mpi.so: $(WORK)/wrappers.o $(WORK)/stubs.o $(WRITTEN) $(WORK)/exchange_mpi.o \
		.libs/libmpiprof.so .libs/libanalysis.a .libs/libtrace.a .libs/libutil.a
	$(AM_V_CCLD)$(CC) $(CFLAGS) $(LDFLAGS) -pthread -shared -Wl,-z,now -Wl,-z,defs -o $@ $^ $(LIBS)

$(ADAPTER)/mpiprof-merge: $(WORK)/merge_main.o $(WORK)/merge_exchange.o $(OFFLINE_ARCHIVES)
	$(AM_V_CCLD)$(CC) $(CFLAGS) $(ITS_FOLDERS) $(LDFLAGS) -pthread -o $@ $^ \
		$(JANSSON_LIBS) $(ZSTD_LIBS) $(ITS_LIBS) $(LIBS)

$(ADAPTER)/about: src/util/stamp.h $(ADAPTER)/mpi.mk
	$(AM_V_GEN)printf '%s\n' "$$(cut -d '"' -f 2 $<)" '$(ITS_FAMILY)' '$(ITS_DESCRIPTION)' \
		' $(ITS_FILES) ' > $@

-include $(wildcard $(WORK)/*.d)
