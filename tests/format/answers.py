"""What each command that reads a run says about it. make.py stores this, and the tests ask again.

An answer is plain data, in a form that does not depend on wording or on the order of a file."""

import csv
import io
import json
import re

from export.export_readers import READERS
from page_reader import Page

TABLES = """events messages matrix collectives samples members accesses epochs spans pauses
    wait_events memory calls sites regions functions off_cpu message_sizes communicators windows
    files marks values phases flows counters ranks pairs waits blame wait_paths utilization clusters
    phase_activities notes findings warnings""".split()
REFUSED = "refused"


def timeline_of(exported):
    return {"slices": sorted([one.rank, one.kind, one.start, one.end, one.name, one.calls]
                             for one in exported.slices),
            "messages": [list(message) for message in exported.messages]}


class Asker:
    """`site` runs the commands, as that of harness.py does. Files are made in `scratch`."""

    def __init__(self, site, folder, scratch):
        self.site, self.folder, self.scratch = site, folder, scratch

    def ask(self, command, *arguments, read=json.loads):
        done = self.site.command(command, self.folder, *arguments, status=None)
        assert done.returncode in (0, 1), done.stderr
        return REFUSED if done.returncode else read(done.stdout)

    def table(self, name):
        return self.ask("dump", name,
                        read=lambda text: list(csv.DictReader(io.StringIO(text, newline=""))))

    def report(self):
        return self.ask("report", "--format=json")

    def merge(self):
        return self.ask("merge", read=lambda _: self.report())

    def dump(self):
        return {name: self.table(name) for name in TABLES}

    def backtrace(self):
        """From the end of the first and the last message, and each rank's last event."""
        events, messages = self.table("events"), self.table("messages")
        if events == REFUSED:
            return self.ask("backtrace", "r0t0e0")
        starts = {*(row["recv_event"] for row in messages[:1] + messages[-1:]),
                  *{row["rank"]: row["event"] for row in events}.values()}
        return {event: self.ask("backtrace", event, "--format=json") for event in sorted(starts)}

    def whatif(self):
        regions = sorted(self.report()["regions"], key=lambda row: row["name"])
        questions = ["--network=ideal", *(
            question for row in regions if re.fullmatch("solve|round|produce", row["name"])
            for question in (f"--speedup={row['name']}=2", f"--balance={row['name']}"))]
        return {question: self.ask("whatif", question, "--format=json") for question in questions}

    def view(self):
        path = self.scratch / "page.html"
        return self.ask("view", "-o", path, read=lambda _: {
            " ".join(map(str, track)): slices for track, slices in Page(path).tracks.items()})

    def exported(self, name, plain):
        path = self.scratch / name
        return self.ask("export", "--format", name, "-o", path,
                        read=lambda _: plain(READERS[name](self.site, path)))

    def otf2(self):
        return self.exported("otf2", timeline_of)

    def perfetto(self):
        return self.exported("perfetto", timeline_of)

    def folded(self):
        return self.exported("folded", lambda stacks: {
            ";".join(frames): ns for frames, ns in stacks.items()})

    def prune(self):
        copy = Asker(self.site, self.scratch / "pruned", self.scratch)
        return self.ask("prune", "-o", copy.folder, "--ranks=0-1", "--from=15ms", read=lambda _: {
            name: copy.table(name) for name in ("events", "messages", "samples", "calls")})

    def diff(self):
        return self.ask("diff", self.folder.parent / "finished", "--format=json")


# A merge changes the run, so it comes last.
QUESTIONS = "report dump backtrace whatif view otf2 perfetto folded prune diff merge".split()
