"""Which files of a Python installation a notebook may read."""

import sys
import zoneinfo

from grader.stages.execution.sandbox.visibility import readable_paths
from tests.support import write_files


def test_of_the_shared_folder_only_what_a_package_installed_is_readable(tmp_path, monkeypatch):
    record = "maps.py,,\n../../share/maps/tiles.json,,\n../../notes.txt,,\n"
    files = dict.fromkeys(["share/maps/tiles.json", "share/maps/inbox/ada.ipynb", "share/key.txt", "notes.txt"], "")
    write_files(tmp_path, {"lib/site-packages/maps-1.0.dist-info/RECORD": record, **files})
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path / "lib" / "site-packages")
    readable, _ = readable_paths([])
    ours = [path.removeprefix(str(tmp_path)) for path in readable if path.startswith(str(tmp_path))]
    assert ours == ["/lib", "/lib/site-packages", "/share/maps/tiles.json"]


def test_the_time_zones_of_this_python_are_readable(tmp_path, monkeypatch):
    monkeypatch.setattr(zoneinfo, "TZPATH", (str(tmp_path),))
    assert str(tmp_path) in readable_paths([])[0]
