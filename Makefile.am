# Each folder lists its own files, in the .am file that is included below. There, %D% is the folder.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)/src -Isrc \
	$(ZSTD_CFLAGS) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden -fno-strict-aliasing \
	-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)

# What both the merge module and the command are linked with. Each part uses only those after it.
OFFLINE_PARTS = libmerge.la libanswers.la libreport.la libfields.la libcommon.la libquery.la liblive.la \
	libanalysis.la libtrace.la libutil.la
OFFLINE_ARCHIVES = $(OFFLINE_PARTS:%.la=.libs/%.a)
OFFLINE_LIBS = $(OFFLINE_PARTS) $(JANSSON_LIBS) $(ZSTD_LIBS)

BUILT_SOURCES = config.h src/util/stamp.h
CLEANFILES = src/util/stamp.h
EXTRA_DIST =
include_HEADERS =
noinst_LTLIBRARIES =

include src/util/util.am
include src/trace/trace.am
include src/analysis/analysis.am
include src/live/live.am
include src/query/query.am
include src/output/common/common.am
include src/output/fields/fields.am
include src/output/report/report.am
include src/output/answers/answers.am
include src/output/scaling/scaling.am
include src/output/csv/csv.am
include src/output/export/export.am
include src/output/page/page.am
include src/viewer/viewer.am
include src/merge/merge.am
include src/cli/cli.am
include src/doctor/doctor.am
include man/man.am
# It also reads runs, which takes no MPI.
dist_pymodule_DATA = src/bindings/mpiprof.py src/bindings/_mpiprof_tables.py
if HAVE_MPI
include src/core/core.am
include src/wrappers/wrappers.am
include src/bindings/bindings.am
endif
include tests/tests.am
include bench/bench.am
include packaging/packaging.am

# The library, the adapters and the merge module work together only if they were built from the same
# headers.
STAMPED = $(filter %.h,$(libutil_la_SOURCES) $(libtrace_la_SOURCES) \
	$(libanalysis_la_SOURCES) $(libmpiprof_la_SOURCES) $(libmodule_la_SOURCES))
src/util/stamp.h: $(STAMPED)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $^ | cksum | \
		sed 's/ .*//; s/.*/#define INTERFACE_STAMP "$(VERSION)-&"/' > $@

.PHONY: print-lint-flags $(ADAPTER_GOALS)

# For clang-tidy, which runs at the top of the source tree.
print-lint-flags:
	@echo -include $(abs_builddir)/config.h -Iinclude -Isrc -Itests -isystem $(abs_builddir)/src \
		-Isrc/bindings -Isrc/bindings/mpe \
		-isystem $(abs_builddir)/adapters/$(firstword $(ADAPTERS))/build \
		$(FIRST_MPI_CFLAGS:-I%=-isystem %) -isystem /usr/include/petsc -isystem /usr/include/trilinos \
		$(patsubst %,-isystem %,$(wildcard $(abs_builddir)/nvtx/targets/*/include)) \
		$(ZSTD_CFLAGS) $(JANSSON_CFLAGS) $(HWLOC_CFLAGS) \
		$(UNWIND_CFLAGS) $(DW_CFLAGS) $(CMOCKA_CFLAGS) $(OTF2_CFLAGS) $(ZLIB_CFLAGS)
