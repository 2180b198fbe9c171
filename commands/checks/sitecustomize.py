"""Leads imports that would come from another copy of the project to this worktree.

Python loads this module from PYTHONPATH as it starts. The file "places" beside it
names the worktree and then the other copies, separated by NUL.
"""
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "places"), "rb") as places:
    WORKTREE, *COPIES = os.fsdecode(places.read()).split("\0")


def moved(path: str) -> str:
    """Returns the worktree's counterpart of a path in another copy, and any other path as it is."""
    real = os.path.realpath(path) + os.sep
    if os.path.isabs(path) and not real.startswith(WORKTREE + os.sep):
        for copy in COPIES:
            if real.startswith(copy + os.sep):
                return WORKTREE + real[len(copy):-1]
    return path


def lines(path: str) -> "list[str]":
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read().splitlines()
    except OSError:
        return []


def installed_from(record: str) -> "list[str]":
    """Returns the worktree's source folder for a package that pip installed from another copy."""
    text = "".join(lines(record))
    if '"dir_info"' not in text:
        return []
    import json
    from urllib.request import url2pathname

    origin = url2pathname(json.loads(text)["url"][len("file://"):])
    project = moved(origin)
    source = os.path.join(project, "src")
    return [] if project == origin else [source if os.path.isdir(source) else project]


def sources(site: str) -> "list[str]":
    """Lists the worktree's folders that stand for what a site-packages has of other copies."""
    found = []
    for name in sorted(os.listdir(site)):
        path = os.path.join(site, name)
        if name.endswith(".pth"):
            found += [moved(line) for line in lines(path) if moved(line) != line]
        elif name.endswith(".dist-info"):
            folders = installed_from(os.path.join(path, "direct_url.json"))
            if folders:
                OldCopies.sites.update(dict.fromkeys(modules_in(os.path.join(path, "RECORD")), site))
            found += folders
    return found


def modules_in(record: str) -> "list[str]":
    """Lists the top-level modules and packages that an installation has put in site-packages."""
    files = [line.split(",")[0] for line in lines(record)]
    names = [file[: -len(end)] for file in files for end in ("/__init__.py", ".py") if file.endswith(end)]
    return [name for name in names if "/" not in name and "editable" not in name]


class OldCopies:
    """Keeps an installed copy from standing in for a module that the commit has lost."""

    sites: "dict[str, str]" = {}

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> "importlib.machinery.ModuleSpec | None":
        if name not in cls.sites:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, [entry for entry in sys.path if entry != cls.sites[name]])
        if spec is None:
            raise ModuleNotFoundError("No module named " + repr(name), name=name)
        return spec


class MovedFinder:
    """Wraps the import hook of an editable install."""

    def __init__(self, finder: object) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> object:
        return getattr(self.finder, name)

    def find_spec(self, name: str, path: object = None, target: object = None) -> "importlib.machinery.ModuleSpec | None":
        spec = self.finder.find_spec(name, path, target)
        if spec is None or not spec.origin or moved(spec.origin) == spec.origin:
            return spec
        origin = moved(spec.origin)
        return importlib.util.spec_from_file_location(name, origin) if os.path.exists(origin) else None


def redirect() -> None:
    entries = []
    for entry in sys.path:
        if entry.endswith(("site-packages", "dist-packages")) and os.path.isdir(entry):
            entries += sources(entry)
        # The interpreter's own folders stay, wherever it is installed.
        entries.append(entry if entry.startswith((sys.prefix + os.sep, sys.base_prefix + os.sep)) else moved(entry))
    sys.path[:] = dict.fromkeys(entries)
    sys.meta_path[:] = [MovedFinder(finder) if "editable" in getattr(finder, "__module__", "") else finder for finder in sys.meta_path]
    if OldCopies.sites:
        sys.meta_path.insert(0, OldCopies)


def load_hidden_module() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
    if spec is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


redirect()
load_hidden_module()
