from harness import ROOT


def test_configure_names_what_is_missing(site, tmp_path):
    done = site.execute([ROOT / "configure", "MPICC=absent", "PKG_CONFIG_LIBDIR=/absent"], tmp_path,
                        {"PKG_CONFIG_PATH": ""}, status=1)
    assert ("apt-get install libopenmpi-dev openmpi-bin libunwind-dev libhwloc-dev libdw-dev "
            "libzstd-dev libjansson-dev") in done.stderr
