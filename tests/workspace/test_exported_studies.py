"""A study as one file for a colleague, in Python and through the commands."""

import hashlib
import io
import json
import zipfile

import pytest

import engine
from engine import Spec, StationwatchError, cli
from engine.reading import Upload
from engine.workspace import Contents, Readings, StudyFile, export_study, import_study, is_study
from engine.workspace.studies import contents as contents_module

OWNER, COLLEAGUE = "owner@example.com", "colleague@example.com"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("STATIONWATCH_HOME", str(tmp_path / "home"))
    return engine.Workspace()


def contents_of(*files):
    return Contents((Readings(tuple(map(StudyFile.of, files))),)).fitted_as(Spec(rows=(1, 2)))


def exported(studies, contents):
    study = studies.add(contents, "Line 3", {"pca components": 3}).study.id
    export_study(studies, study, out := io.BytesIO())
    return out.getvalue()


def altered(archive, change):
    """With `change` applied to its index."""
    with (
        zipfile.ZipFile(io.BytesIO(archive)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        index = json.loads(old.read("study.json"))
        change(index["content"])
        for name in old.namelist():
            new.writestr(name, json.dumps(index) if name == "study.json" else old.read(name))
    return out.getvalue()


def test_it_opens_whole_elsewhere_and_unpacks_to_the_files(workspace, tmp_path):
    names = ["line.csv", "LINE.csv", "../up.csv", "study.json"]
    contents = contents_of(*(Upload(name, name.encode()) for name in names))
    archive = exported(workspace.studies(OWNER), contents)
    theirs = engine.Workspace(tmp_path / "elsewhere").studies()
    saved = import_study(theirs, archive)
    assert (saved.study.name, saved.study.named) == ("Line 3", True)
    assert theirs.read(saved.study.id)[1] == contents
    assert theirs.choices(saved.study.id) == {"pca components": 3}
    assert [theirs.opened(file).data.read_text() for file in saved.contents.files()] == names
    with zipfile.ZipFile(io.BytesIO(archive)) as found:
        assert (
            found.read("line.csv") == b"line.csv" and OWNER not in found.read("study.json").decode()
        )
        assert len({name.lower() for name in found.namelist() if ".." not in name}) == 5


def test_a_file_that_was_left_in_place_travels_without_its_path(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(contents_module, "LARGEST_COPY", 2)
    (path := tmp_path / "large.csv").write_text("a\n1\n")
    archive = exported(workspace.studies(), contents_of(path))
    path.unlink()
    [file] = import_study(workspace.studies(COLLEAGUE), archive).contents.files()
    assert workspace.studies(COLLEAGUE).opened(file).data.read_text() == "a\n1\n"
    assert tmp_path.name not in zipfile.ZipFile(io.BytesIO(archive)).read("study.json").decode()


SECRET = hashlib.sha256(b"secret").hexdigest()


@pytest.mark.parametrize(
    "fields",
    [
        {"digest": SECRET},
        {"digest": None, "path": __file__},
        {"digest": "../workspace.sqlite"},
        {"size": 5},
    ],
)
def test_it_brings_no_file_that_it_does_not_hold(workspace, fields):
    workspace.studies(OWNER).add(contents_of(Upload("own.csv", b"secret")))
    colleague = workspace.studies(COLLEAGUE)

    def change(index):
        index["contents"]["readings"][0]["files"][0].update(fields)
        index["members"][SECRET] = "other.csv"

    archive = altered(exported(colleague, contents_of(Upload("other.csv", b"public"))), change)
    with pytest.raises(StationwatchError, match="damaged"):
        import_study(colleague, archive)
    assert len(colleague.all()) == 1


def test_one_that_is_cut_short_or_too_large_is_refused(workspace, monkeypatch):
    archive = exported(workspace.studies(OWNER), contents_of(Upload("a.csv", b"0" * 5_000)))
    assert is_study(archive) and not is_study(archive[:-30]) and not is_study(b"a,b\n")
    with pytest.raises(StationwatchError, match="damaged"):
        import_study(workspace.studies(COLLEAGUE), archive[:-30])
    monkeypatch.setenv("STATIONWATCH_QUOTA_GB", "1e-6")
    with pytest.raises(StationwatchError, match="no room"):
        import_study(workspace.studies(COLLEAGUE), archive)


def test_the_commands_hand_a_study_to_someone_else(workspace, tmp_path, capfd):
    def run(*words):
        cli.commands().main(["study", *map(str, words)], standalone_mode=False)
        return capfd.readouterr().out

    study = workspace.studies(OWNER).add(contents_of(Upload("a.csv", b"a\n1\n")), "=Line").study.id
    (precious := tmp_path / "readings.zip").write_text("a,b\n")
    with pytest.raises(StationwatchError, match="no exported study"):
        run("export", "=Line", "-o", precious)
    run("export", "=Line", "-o", tmp_path / "line.zip")
    run("export", study, "-o", tmp_path / "line.zip")
    run("import", tmp_path / "line.zip", "--owner", "Colleague@example.com")
    with pytest.raises(StationwatchError, match="2 studies are called"):
        run("delete", "=Line", "--yes")
    run("delete", study, "--yes")
    _, row = run("list").splitlines()
    assert f"'=Line,{COLLEAGUE},true" in row and len(workspace.studies(COLLEAGUE).all()) == 1
