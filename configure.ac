AC_PREREQ([2.69])
AC_INIT([mpiprof], [0.1.0])
AC_CONFIG_SRCDIR([include/mpiprof.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static])

m4_ifndef([PKG_PROG_PKG_CONFIG],
    [m4_fatal([pkg-config is missing; install pkg-config (Debian, Ubuntu) or pkgconf (Red Hat)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [MPIPROF_MISSING([pkg-config], [pkg-config], [pkgconf])])
AM_PATH_PYTHON([3.7], [], [MPIPROF_MISSING([Python 3.7 or later], [python3], [python3])])

AC_ARG_WITH([mpi],
    [AS_HELP_STRING([--with-mpi=MPICC,...],
        [build an adapter for each of these compiler wrappers, and not for all that are found])
AS_HELP_STRING([--without-mpi], [build only the command, to read runs recorded elsewhere])])
AM_CONDITIONAL([HAVE_MPI], [test "$with_mpi" != no])
AM_CONDITIONAL([USES_LIBUNWIND], [test "$host_cpu" = x86_64])
AM_COND_IF([HAVE_MPI], [
    AS_CASE([$host_cpu], [x86_64 | aarch64 | powerpc64le], [],
        [AC_MSG_ERROR([mpiprof cannot record on $host_cpu. To read runs, configure --without-mpi.])])
    MPIPROF_FIND_MPIS
    AM_COND_IF([USES_LIBUNWIND],
        [MPIPROF_REQUIRE([UNWIND], [libunwind], [libunwind-dev], [libunwind-devel])])
    MPIPROF_REQUIRE([HWLOC], [hwloc >= 2.1], [libhwloc-dev], [hwloc-devel])], [
    mpi_description="none; the command will read runs, but not record them"
    with_papi=no])
MPIPROF_REQUIRE([DW], [libdw libelf], [libdw-dev], [elfutils-devel])
MPIPROF_REQUIRE([ZSTD], [libzstd >= 1.4], [libzstd-dev], [libzstd-devel])
MPIPROF_REQUIRE([JANSSON], [jansson >= 2.11], [libjansson-dev], [jansson-devel])
MPIPROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
MPIPROF_OPTIONAL([OTF2], [otf2], [3.0], [libotf2-trace-dev], [otf2-devel], [the export to OTF2])
MPIPROF_OPTIONAL([PAPI], [papi], [5.0], [libpapi-dev], [papi-devel], [counters])
MPIPROF_STOP_IF_MISSING
MPIPROF_ADD_RPATH([OTF2_LIBS])

# Where the libraries lie that the installation gets private copies of.
AC_SUBST([PRIVATE_SEARCH_PATH], [`for module in libzstd libunwind; do
    $PKG_CONFIG --variable=libdir $module 2>/dev/null; done | tr '\n' :`])

# It is loaded at run time, and looked for here first.
PKG_CHECK_VAR([PAPI_LIBDIR], [papi], [libdir])
AC_DEFINE_UNQUOTED([PAPI_FOLDER], ["$PAPI_LIBDIR"], [Where PAPI was found.])

AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([llround], [m])
AC_CHECK_FUNCS([_dl_find_object])
AC_CHECK_LIB([stdc++], [__cxa_demangle],
    [AC_DEFINE([HAVE_DEMANGLER], [1], [Define if libstdc++ can demangle C++ names.])
     AC_SUBST([DEMANGLER_LIBS], [-lstdc++])
     have_demangler=yes],
    [have_demangler="no (needs g++ on Debian, gcc-c++ on Red Hat)"])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
    [have_cmocka="no (needs libcmocka-dev on Debian, libcmocka-devel on Red Hat)"])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

# The installed files find each other by relative paths, so that the prefix can be moved.
AC_SUBST([pymoduledir], ['${datadir}/mpiprof/python'])
MPIPROF_FOLDER([PREFIX], [$prefix])
MPIPROF_FOLDER([PREFIX_FROM_BIN], [$prefix], [$bindir])
MPIPROF_FOLDER([PREFIX_FROM_LIB], [$prefix], [$libdir])
MPIPROF_FOLDER([PREFIX_FROM_HELPERS], [$prefix], [$libexecdir/mpiprof])
MPIPROF_FOLDER([BIN_IN_PREFIX], [$bindir], [$prefix])
MPIPROF_FOLDER([LIB_IN_PREFIX], [$libdir], [$prefix])
MPIPROF_FOLDER([HELPERS_IN_PREFIX], [$libexecdir/mpiprof], [$prefix])
MPIPROF_FOLDER([INCLUDE_IN_PREFIX], [$includedir], [$prefix])
MPIPROF_FOLDER([MAN_IN_PREFIX], [$mandir], [$prefix])
MPIPROF_FOLDER([PYTHON_IN_PREFIX], [$pymoduledir], [$prefix])

AC_CONFIG_FILES([Makefile src/util/folders.h
    packaging/mpiprof.pc packaging/mpiprof-mpe.pc packaging/modulefile])
AC_OUTPUT

AC_MSG_NOTICE([$PACKAGE_STRING will be installed under $PREFIX
  MPI:                  $mpi_description
  Export to OTF2:       $have_otf2$advice_otf2
  Counters:             $have_papi$advice_papi
  Demangled C++ names:  $have_demangler
  Unit tests:           $have_cmocka])
