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
  Elsewhere, load the modules, or set PKG_CONFIG_PATH and MPICC.$mpiprof_advice])])])

# MPIPROF_ADD_RPATH(VARIABLE)
# Lets the libraries that the variable's flags name be found in a job that has loaded no modules.
AC_DEFUN([MPIPROF_ADD_RPATH], [
    for word in $$1; do
        AS_CASE([$word], [-L*], [$1="$$1 -Wl,-rpath,${word@%:@-L}"])
    done])

# MPIPROF_REQUIRE(PREFIX, MODULES, DEBIAN-PACKAGE, RED-HAT-PACKAGE)
AC_DEFUN([MPIPROF_REQUIRE], [
    PKG_CHECK_MODULES([$1], [$2], [MPIPROF_ADD_RPATH([$1_LIBS])],
        [MPIPROF_MISSING([$2], [$3], [$4])])])

# MPIPROF_OPTIONAL(PREFIX, MODULE, OLDEST-VERSION, DEBIAN-PACKAGE, RED-HAT-PACKAGE, FEATURE)
# Adds the option --without-MODULE. Where the library is used, defines HAVE_PREFIX and
# PREFIX_DESCRIPTION, and sets the conditional HAVE_PREFIX.
AC_DEFUN([MPIPROF_OPTIONAL], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $6, even if $1 is found])])
    have_$2=no
    AS_IF([test "$with_$2" != no], [PKG_CHECK_MODULES([$1], [$2 >= $3], [
        have_$2="$1 `$PKG_CONFIG --modversion $2 2>/dev/null`"
        AC_DEFINE([HAVE_$1], [1], [Define for $6.])
        AC_DEFINE_UNQUOTED([$1_DESCRIPTION], ["$have_$2"], [The name and version of $1.])], [
        AS_IF([test -n "$with_$2"], [MPIPROF_MISSING([$2 >= $3], [$4], [$5])])
        advice_$2=" (needs $4 on Debian, $5 on Red Hat)"])])
    AM_CONDITIONAL([HAVE_$1], [test "$have_$2" != no])])

# MPIPROF_FOLDER(VARIABLE, FOLDER, [START])
# Substitutes the folder as a plain path, or as one that is relative to START. Autoconf's own are
# left in terms of ${prefix}, for make to expand.
AC_DEFUN([MPIPROF_FOLDER], [
    $1=`
        test "$prefix" != NONE || prefix=$ac_default_prefix
        test "$exec_prefix" != NONE || exec_prefix=$prefix
        folder=$2 start=$3
        for round in 1 2 3; do eval "folder=\"$folder\" start=\"$start\""; done
        m4_ifval([$3],
            [$PYTHON -c 'import os, sys; print(os.path.relpath(*sys.argv@<:@1:@:>@))' \
                "$folder/" "$start/"],
            [AS_ECHO(["$folder"])])`
    AC_SUBST([$1])])
