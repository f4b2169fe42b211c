# MPIPROF_MISSING(WHAT, DEBIAN-PACKAGES, RED-HAT-PACKAGES)
# Notes that something is missing, so that one run of configure can name it all.
AC_DEFUN([MPIPROF_MISSING], [
    mpiprof_missing="${mpiprof_missing:+$mpiprof_missing, }$1"
    mpiprof_debian="$mpiprof_debian $2"
    mpiprof_red_hat="$mpiprof_red_hat $3"])

AC_DEFUN([MPIPROF_STOP_IF_MISSING], [
    AS_IF([test -n "$mpiprof_missing"], [AC_MSG_ERROR([not found: $mpiprof_missing
  On Debian or Ubuntu:  apt-get install$mpiprof_debian
  On Red Hat or Fedora: dnf install$mpiprof_red_hat
  Elsewhere, load the modules, or set PKG_CONFIG_PATH and MPICC.])])])

# MPIPROF_REQUIRE(PREFIX, MODULES, DEBIAN-PACKAGE, RED-HAT-PACKAGE)
AC_DEFUN([MPIPROF_REQUIRE], [
    PKG_CHECK_MODULES([$1], [$2], [], [MPIPROF_MISSING([$2], [$3], [$4])])])

# Sets MPI_CFLAGS and MPI_LIBS from the compiler wrapper, so that the parts which need no MPI are
# built without it.
AC_DEFUN([MPIPROF_FIND_MPI], [
    AC_ARG_VAR([MPICC], [the compiler wrapper of the MPI library to profile])
    AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of those of MPICC])
    AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of those of MPICC])
    : "${MPICC=mpicc}"
    AC_MSG_CHECKING([for the flags of $MPICC])
    AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS"], [
        for word in `$MPICC -show 2>/dev/null`; do
            AS_CASE([$word],
                [-I*], [MPI_CFLAGS="$MPI_CFLAGS -isystem ${word@%:@-I}"],
                [-D*], [MPI_CFLAGS="$MPI_CFLAGS $word"],
                [-L*], [MPI_LIBS="$MPI_LIBS $word -Wl,-rpath,${word@%:@-L}"],
                [-l*], [MPI_LIBS="$MPI_LIBS $word"])
        done])
    AC_MSG_RESULT([${MPI_LIBS:-none}])

    mpiprof_saved_cppflags=$CPPFLAGS
    mpiprof_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS"
    LIBS="$MPI_LIBS $LIBS"
    AC_MSG_CHECKING([for MPI 3 or later])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return PMPI_Ibarrier(MPI_COMM_SELF, 0);])],
        [AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])
         MPIPROF_MISSING([MPI], [libopenmpi-dev openmpi-bin], [openmpi-devel])])
    AC_CHECK_MEMBERS([MPI_Status._ucount, MPI_Status.count_hi_and_cancelled], [], [],
        [#include <mpi.h>])
    CPPFLAGS=$mpiprof_saved_cppflags
    LIBS=$mpiprof_saved_libs])
