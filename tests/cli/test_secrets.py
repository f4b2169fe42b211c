"""No secret is stored, and what is made to be passed on has no arguments unless they are wanted."""

import base64
import ctypes
import json
import re
import struct
import zlib

import pytest

from harness import Run

SECRET = "hunter2"
ARGUMENTS = ["ring", "5", f"--password={SECRET}", "--api-key", SECRET, f"ftp://me:{SECRET}@host/x",
             "--mesh=wing"]
TYPED = f"./life {' '.join(ARGUMENTS)}"
STORED = "./life ring 5 --password=REDACTED --api-key REDACTED ftp://REDACTED@host/x --mesh=wing"


def blocks_of(data):
    """The payloads of a stream, as docs/format.md describes it."""
    zstd = ctypes.CDLL("libzstd.so.1")
    place = 16
    while place < len(data):
        stored, raw = struct.unpack_from("<II", data, place + 12)
        payload = ctypes.create_string_buffer(raw)
        assert raw == zstd.ZSTD_decompress(payload, ctypes.c_size_t(raw), data[place + 48:],
                                           ctypes.c_size_t(stored))
        place += 48 + stored
        yield payload.raw


def contents(path):
    """All that can be read in a file or folder, with what is compressed."""
    if path.is_dir():
        return "".join(map(contents, path.iterdir()))
    data = path.read_bytes()
    if path.suffix == ".stream":
        data = b"".join(blocks_of(data))
    if path.suffix == ".html":
        data += b"".join(zlib.decompress(base64.b64decode(pack))
                         for pack in re.findall(rb">([\w+/=]{12,})</script>", data))
    return data.decode(errors="replace")


@pytest.fixture(scope="module", params=["new", "old"])
def run(request, site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    (folder / "life").symlink_to(site.build("life.c"))
    run = site.profile(folder, 2, "./life", *ARGUMENTS, variables={"API_TOKEN": SECRET})
    assert SECRET not in contents(run.folder) + run.done.stderr
    assert STORED in contents(run.folder / "ranks/0/1.stream")
    assert run.summary["run"]["command"] == STORED
    if request.param == "old":
        summary = run.summary
        summary["run"]["command"] = TYPED
        (run.folder / "summary.json").write_text(json.dumps(summary))
    return run


def test_reports_and_copies_have_the_arguments_without_the_secrets(site, run, tmp_path):
    assert run.report()["run"]["command"] == STORED
    assert "--mesh=wing" in (text := site.command("report", run.folder).stdout)
    site.command("prune", run.folder, "--from=0", "-o", tmp_path / "copy")
    assert Run(site, tmp_path / "copy").summary["run"]["command"] == STORED
    assert SECRET not in text + contents(tmp_path)


@pytest.mark.parametrize("name", ["html", "otf2", "perfetto", "folded"])
def test_what_is_passed_on_has_arguments_only_on_request(site, run, tmp_path, name):
    if name == "otf2" and "not in this build" in site.command("export", "--help").stdout:
        pytest.skip("needs a build with OTF2")
    words = ["view"] if name == "html" else ["export", f"--format={name}"]
    plain, full = tmp_path / f"plain.{name}", tmp_path / f"full.{name}"
    site.command(*words, run.folder, "-o", plain)
    site.command(*words, "--with-arguments", run.folder, "-o", full)
    assert "MPI_Send" in contents(plain) and "--mesh" not in contents(plain)
    assert (STORED in contents(full)) == (name in ("html", "otf2"))
    assert SECRET not in contents(tmp_path)
    refused = site.command(*words, run.folder, "-o", plain, "--with-arguments=no", status=2)
    assert "takes no value" in refused.stderr
