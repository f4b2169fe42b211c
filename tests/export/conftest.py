import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("export_readers")

from export_readers import READERS  # noqa: E402


@pytest.fixture(scope="session")
def need_format(site):
    def skip_if_absent(name):
        if name == "otf2" and "not in this build" in site.command("export", "--help").stdout:
            pytest.skip("needs a build with OTF2")
    return skip_if_absent


@pytest.fixture
def export(site, need_format, tmp_path):
    """Exports a run, and reads the result back."""
    def export_and_read(run, name, *options):
        need_format(name)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.{name}"
        done = site.command("export", run.folder, "--format", name, "-o", path, *options)
        result = READERS[name](site, path)
        result.done = done
        return result
    return export_and_read


@pytest.fixture(params=["otf2", "perfetto"])
def timeline(request, export):
    return lambda run, *options: export(run, request.param, *options)


@pytest.fixture(scope="session")
def record(site, tmp_path_factory):
    """Profiles a test program once, for all tests that ask for the same run."""
    runs = {}

    def profile(ranks, source, *arguments, options=()):
        key = (ranks, source, arguments, options)
        if key not in runs:
            runs[key] = site.profile(tmp_path_factory.mktemp("export"), ranks, *options,
                                     site.build(source, linked=True), *arguments)
        return runs[key]
    return profile
