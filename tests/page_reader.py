"""Reads the slices of a page of `mpiprof view`, as docs/viewer.md describes them."""

import base64
import json
import re
import zlib
from collections import defaultdict

COLUMNS = ("gap length label count flags event site stack peer tag bytes communicator wait_kind "
           "peer_thread rest").split()


def varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def rows_of(data, width):
    """The first `width` columns of a table."""
    rest = iter(data)
    header = varints(rest)
    count = next(header)
    sizes = [next(header) for _ in range(next(header))]
    columns = [[value >> 1 ^ -(value & 1) for value in varints([next(rest) for _ in range(size)])]
               for size in (sizes + [0] * width)[:width]]
    return list(zip(*(column + [0] * (count - len(column)) for column in columns)))


def items_of(html, key_count):
    """The items of a blob list, each after its keys."""
    *packs, index = (memoryview(zlib.decompress(base64.b64decode(text)))
                     for text in re.findall(r'x-pack">(.*?)</script>', html))
    return [(*keys, packs[pack][offset:]) for pack, offset, *keys in rows_of(index, 2 + key_count)]


class Page:
    """`tracks` has the slices of each rank, thread, kind and row, with names for their labels.
    `stacks` has the flame graph's own time of each stack, outermost first."""

    def __init__(self, path):
        html = path.read_text(encoding="utf-8")
        front, detail = re.findall(r'(?s)<div class="[\w-]+" hidden>\n(<script.*?)</div>', html)[:2]
        (manifest,), _, (tracks,), (stacks,) = items_of(front, 0)[:4]
        self.manifest = json.loads(bytes(manifest).partition(b"\0")[0])
        paths = [()]
        self.stacks = {}
        for parent, label, ns in rows_of(stacks, 3)[1:]:
            paths.append((*paths[parent], self.manifest["labels"][label][1]))
            self.stacks[paths[-1]] = ns
        keys = [(rank, thread, self.manifest["words"]["tracks"][kind], row)
                for rank, thread, kind, row in rows_of(tracks, 4)]
        self.tracks = defaultdict(list)
        for track, ns, _, _, event, data in items_of(detail, 5):
            for row in rows_of(data, len(COLUMNS)):
                fields = dict(zip(COLUMNS, row))
                from_ns = ns + fields.pop("gap")
                ns, event = from_ns + fields.pop("length"), event + fields["event"]
                self.tracks[keys[track]].append({
                    **fields, "from_ns": from_ns, "to_ns": ns, "event": event,
                    "stack": paths[fields["stack"]],
                    "label": self.manifest["labels"][fields["label"]][1],
                    "site": self.manifest["sites"][fields["site"]],
                    "communicator": self.manifest["texts"][fields["communicator"]]})
