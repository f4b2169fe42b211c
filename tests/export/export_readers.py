"""Reads each format with no code of mpiprof's, and checks the rules that its tools rely on."""

import re
import struct
from collections import Counter, defaultdict, namedtuple
from types import SimpleNamespace

Message = namedtuple("Message", "sender receiver tag bytes send_ns recv_ns")
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


class Timeline:
    def __init__(self):
        self.slices, self.messages, self.hosts = [], [], {}
        self.open, self.counters, self.tracks = defaultdict(list), defaultdict(list), []

    def enter(self, track, **fields):
        stack = self.open[track]
        outer = stack[-1] if stack else None
        entered = SimpleNamespace(**fields, outer=outer, calls=fields["facts"].get("calls", 1))
        stack.append(entered)
        self.slices.append(entered)

    def leave(self, track, ns, text):
        left = self.open[track].pop()
        left.end, left.end_text = ns, text
        assert left.start <= ns
        return left

    def of_kind(self, kind):
        return [one for one in self.slices if one.kind == kind]

    def counts(self, kind="mpi"):
        counts = Counter()
        for one in self.of_kind(kind):
            counts[one.name] += one.calls
        return +counts

    def times(self, kind="mpi"):
        times = Counter()
        for one in self.of_kind(kind):
            times[one.name] += one.end - one.start
        return times


def otf2_print(site, path, *options):
    return site.execute(["otf2-print", "-Werror", *options, path / "traces.otf2"]).stdout


def number_after(label, text):
    return int(re.search(rf"\b{label}: (\d+)", text)[1])


def read_otf2_definitions(site, path, timeline):
    text = otf2_print(site, path, "-G")
    assert "INVALID" not in text
    ranks = {}
    for rank, host in re.findall(r'Name: "MPI Rank (\d+)".*Parent: "node::(.*)" <', text):
        timeline.hosts[int(rank)] = host
    pattern = r'LOCATION +(\d+) +Name: "(.*?)".*Events: (\d+), Group: "MPI Rank (\d+)"'
    for location, name, events, rank in re.findall(pattern, text):
        thread = int(name.split()[1]) if name.startswith("Thread") else None
        ranks[int(location)] = int(rank), thread, int(events)
        timeline.tracks.append(name.lower())
    kinds = {int(region): kind for region, kind in re.findall(
        r'(?ms)^REGION +(\d+) .*?Descr.: "(\w+)"', text)}
    timeline.definitions = text
    return ranks, kinds


def pair_by_counting(sends, receives):
    """The k-th send of a channel is its k-th receive, both in the order they were posted."""
    assert {channel: len(ends) for channel, ends in sends.items()} == {
        channel: len(ends) for channel, ends in receives.items()}
    for channel, ends in sends.items():
        for (sent_ns, _, size), (_, _, got, ns) in zip(sorted(ends), sorted(receives[channel])):
            assert size == got
            yield Message(*channel[:3], size, sent_ns, ns)


def read_otf2(site, path):
    timeline = Timeline()
    otf2_print(site, path, "--silent")
    locations, kinds = read_otf2_definitions(site, path, timeline)
    text = otf2_print(site, path)
    assert "INVALID" not in text
    timeline.records = []
    sends, receives, posts = defaultdict(list), defaultdict(list), {}
    now, counts = Counter(), Counter()
    records = re.split(r"\n([A-Z_]+) +(\d+) +(\d+)  ", text)[1:]
    for order, (kind, location, ns, rest) in enumerate(zip(*[iter(records)] * 4)):
        location, ns = int(location), int(ns)
        rank, thread, _ = locations[location]
        assert ns >= now[location]
        now[location] = ns
        counts[location] += 1
        if kind in ("ENTER", "LEAVE"):
            name, region = re.match(r'(?s)Region: "(.*?)" <(\d+)>', rest).groups()
            pattern = r'(?s)\("(\w+)" <\d+>; \w+; (\d+|".*?" <\d+>)\)'
            facts = {key: int(value) if value.isdigit() else value[1:value.rindex('"')]
                     for key, value in re.findall(pattern, rest)}
            if kind == "LEAVE":
                assert timeline.leave(location, ns, facts.get("text")).name == name
            else:
                timeline.enter(location, rank=rank, thread=thread, name=name, start=ns, facts=facts,
                               kind=kinds[int(region)], site=facts.get("SOURCE_CODE_LOCATION"))
            continue
        if kind == "METRIC":
            name, value = re.search(r'(?s)\("(.*)" <\d+>; \w+; (\S+)\)', rest).groups()
            timeline.counters[rank, name].append((ns, float(value)))
            continue
        # otf2-print looks the location up in the communicator's group.
        peer = re.search(r'(?:Receiver|Sender|Root|Remote): \d+ \("Thread.*?" <(\d+)>', rest)
        peer = locations[int(peer[1])][0] if peer else None
        around = timeline.open[location][-1].name if timeline.open[location] else None
        timeline.records.append(SimpleNamespace(
            kind=kind, rank=rank, ns=ns, peer=peer, text=rest, around=around))
        if kind == "MPI_IRECV_REQUEST":
            posts[rank, number_after("Request", rest)] = ns, order
        elif kind in ("MPI_SEND", "MPI_ISEND", "MPI_RECV", "MPI_IRECV"):
            key = number_after("Tag", rest), re.search(r"Communicator: .*? <(\d+)>", rest)[1]
            size = number_after("Length", rest)
            if "SEND" in kind:
                sends[(rank, peer, *key)].append((ns, order, size))
                continue
            posted = (posts.pop((rank, number_after("Request", rest))) if kind == "MPI_IRECV"
                      else (timeline.open[location][-1].start, order))
            receives[(peer, rank, *key)].append((*posted, size, ns))
    assert not posts and not any(timeline.open.values())
    assert all(counts[location] == events for location, (_, _, events) in locations.items())
    timeline.messages = sorted(pair_by_counting(sends, receives))
    return timeline


def decode(data):
    """A message of Protocol Buffers, as a list of values for each field's number."""
    fields, at = defaultdict(list), 0

    def varint():
        nonlocal at
        value = shift = 0
        while data[at] > 127:
            value |= (data[at] & 127) << shift
            at, shift = at + 1, shift + 7
        at += 1
        return value | data[at - 1] << shift

    while at < len(data):
        number, wire = divmod(varint(), 8)
        assert wire in (0, 1, 2)
        value = 8 if wire == 1 else varint()
        if wire:
            value, at = data[at:at + value], at + value
        fields[number].append(value)
    assert at == len(data)
    return fields


def perfetto_facts(event, interned):
    facts = {}
    for argument in map(decode, event[4]):
        if argument[3] or argument[4]:
            (value,) = argument[3] or argument[4]
        else:
            value = (argument[6] or interned[29, argument[17][0]][2])[0].decode()
        facts[interned[3, argument[1][0]][2][0].decode()] = value
    return facts


def perfetto_events(path, tracks):
    interned = {}
    for packet in map(decode, decode(path.read_bytes())[1]):
        assert packet[10]
        if packet[13] == [1]:
            interned.clear()
        for data in map(decode, packet[12]):
            for number, entries in data.items():
                interned.update({(number, entry[1][0]): entry for entry in map(decode, entries)})
        for track in map(decode, packet[60]):
            assert track[1][0] not in tracks
            outer = tracks[track[5][0]] if track[5] else ()
            tracks[track[1][0]] = (*outer, track[2][0].decode())
        for event in map(decode, packet[11]):
            read = SimpleNamespace(
                type=event[9][0], track=event[11][0], ns=packet[8][0], starts=event[47],
                ends=event[48], facts=perfetto_facts(event, interned), site=None, value=event[44])
            if event[10]:
                read.name = interned[2, event[10][0]][2][0].decode()
                read.kind = interned[1, event[3][0]][2][0].decode()
            for source in event[34]:
                source = interned[4, source]
                read.site = f"{source[2][0].decode()}:{(source[4] or [0])[0]}"
            yield read


def read_perfetto(site, path):
    """The field numbers are those of Perfetto's protos/perfetto/trace."""
    timeline, tracks, flows = Timeline(), {}, {}
    timeline.flows = []
    for event in sorted(perfetto_events(path, tracks), key=lambda event: event.ns):
        host, rank, thread = (*tracks[event.track], "")[:3]
        event.rank = int(rank.split()[1])
        event.thread = int(thread.split()[1]) if thread.startswith("thread ") else None
        timeline.hosts[event.rank] = host
        if event.type in (BEGIN, INSTANT):
            timeline.enter(event.track, rank=event.rank, thread=event.thread, name=event.name,
                           kind=event.kind, start=event.ns, facts=event.facts, site=event.site)
        if event.type in (END, INSTANT):
            timeline.leave(event.track, event.ns, event.facts.get("end_text"))
        if event.type == COUNTER:
            (value,) = struct.unpack("<d", event.value[0])
            timeline.counters[event.rank, thread.strip("[]")].append((event.ns, value))
        for flow in event.starts:
            assert flow not in flows
            flows[flow] = event
        timeline.flows += [(flows.pop(flow), event) for flow in event.ends]
    assert not any(timeline.open.values()) and not flows
    timeline.tracks = [names[-1] for names in tracks.values()]
    for send, receive in timeline.flows:
        if send.kind == "message":
            assert (send.facts["peer"], receive.facts["peer"]) == (receive.rank, send.rank)
            timeline.messages.append(Message(send.rank, receive.rank, receive.facts["tag"],
                                             receive.facts["bytes"], send.ns, receive.ns))
    timeline.messages.sort()
    return timeline


class Stacks(Counter):
    def own(self):
        """The nanoseconds of each innermost frame."""
        times = Counter()
        for frames, ns in self.items():
            times[frames[-1]] += ns
        return times

    def under(self, name):
        return sum(ns for frames, ns in self.items() if name in frames)


def read_folded(site, path):
    stacks = Stacks()
    for line in path.read_bytes().decode().split("\n")[:-1]:
        frames, ns = line.rsplit(" ", 1)
        assert int(ns) > 0 and all(frames.split(";"))
        stacks[tuple(frames.split(";"))] += int(ns)
    return stacks


READERS = {"otf2": read_otf2, "perfetto": read_perfetto, "folded": read_folded}
