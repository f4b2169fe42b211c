from harness import assert_all_linked

NEW_ROUNDS, REPEATS = 4, 40


def as_noted(event):
    outcome = "cut" if "failed" in event["flags"] else "whole"
    last = outcome if event["kind"] == "receive" else event["bytes"]
    return " ".join([event["name"], event["peer"], event["tag"], last])


def test_a_repeated_call_follows_every_change_in_its_arguments_and_handles(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("call_site_cache.c"), "changes",
                       variables={"OMPI_MCA_mpi_yield_when_idle": "1"})
    events = run.dump("events")
    for rank in "01":
        own = [event for event in events if event["rank"] == rank]
        noted = (tmp_path / f"notes.{rank}").read_text().splitlines()
        assert [as_noted(event) for event in own if event["kind"] in ("send", "receive")] == noted
        assert any(line.endswith("cut") for line in noted)
        # Both ranks send the same sizes in a round.
        assert all(receive["bytes"] == send["bytes"] for send, receive in zip(
            (event for event in own if event["name"] == "MPI_Isend"),
            (event for event in own if event["kind"] == "receive"))
            if "failed" not in receive["flags"])
    assert_all_linked(run, 2 * 2 * 3000)


def test_a_repeated_call_takes_the_way_of_the_cache(site, tmp_path):
    """That way calls the real function from a place of its own, which no new call can reach."""
    run = site.profile(tmp_path, 1, site.build("call_site_cache.c"), "ways")
    ways = run.printed()
    assert set(ways) == {"MPI_Irecv", "MPI_Send", "MPI_Isend", "MPI_Recv", "MPI_Allreduce"}
    for name, places in ways.items():
        new, repeated = places[:NEW_ROUNDS], places[NEW_ROUNDS:]
        assert len(repeated) == REPEATS
        # A call is learnt when it is first repeated, unless the first event of some kind came then.
        assert sum(place in new for place in repeated) <= 4, name
