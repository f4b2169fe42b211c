"""Threads that wait for each other, while the job runs."""

from harness import line_of
from live.jobs import Job, current_calls

SOURCE = "shown_threads.c"


def test_threads_that_wait_for_ever(site, tmp_path):
    """Rank 0 joins a thread that never ends, and rank 1's worker never reaches a barrier."""
    expected = {("0", "in thread join"), ("0", "in omp idle"), ("1", "in omp implicit barrier")}

    def has_settled(text):
        rows = current_calls(text)
        return {(row["ranks"], row["doing"]) for row in rows} == expected and all(
            float(row["for"]) > 1 for row in rows)

    with Job(site, tmp_path, "folder", 2, site.build(SOURCE, "-fopenmp"), "hang",
             variables={"OMP_WAIT_POLICY": "passive"}) as job:
        job.until(has_settled)
        live = job.status_json()["live"]
    lines = {row["call"]: row["line"] for row in live["threads"]}
    assert lines == {"thread join": line_of(SOURCE, "// joins"), "omp idle": None,
                     "omp implicit barrier": line_of(SOURCE, "// the last region")}
    shares = {row["name"]: row for row in live["activities"]}
    assert (shares["thread wait"]["max_rank"], shares["omp implicit barrier"]["max_rank"]) == (0, 1)
    assert 0.5 < shares["thread wait"]["max_share"] <= 1
    assert shares["[off-CPU]"]["max_share"] < 0.5
