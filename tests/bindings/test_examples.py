import pytest

from harness import ROOT, Run

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("language", ["c", "cpp", "f90", "py"])
def test_stages(site, tmp_path, pkg_config, fortran_flags, language):
    source = EXAMPLES / f"stages.{language}"
    flags = {"c": pkg_config("--cflags", "--libs", "mpiprof"), "f90": fortran_flags,
             "cpp": [*pkg_config("--cflags", "mpiprof"), "-ldl"]}
    command = ([site.tool("python3"), "-B", source] if language == "py"
               else [site.build(source, *flags[language])])
    run = site.profile(tmp_path, 2, *command)
    assert {name: row["calls"] for name, row in run.rows("regions").items()} == {
        "relax": 2000, "reduce": 20}
    assert run.rows("phases")["step"]["iterations"] == 20
    residual = run.rows("values")["residual"]
    assert [residual["min"], residual["max"]] == pytest.approx([0.99**1000, 0.99**100])
    assert [row["text"] for row in run.summary["notes"]] == ["converged"] * 2


def test_mpe_states(site, tmp_path, mpe_flags):
    program = site.build(EXAMPLES / "mpe_states.c", *mpe_flags)
    site.execute(site.launcher(2, program), tmp_path, {"MPIPROF_DIR": "run"})
    spans = Run(site, tmp_path / "run").dump("spans")
    assert [(row["name"], row["begin_rank"], row["text"]) for row in spans] == [
        ("exchange", rank, f"step {step}") for rank in "01" for step in range(10)]
