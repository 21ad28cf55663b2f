"""Stored studies: what they hold, whose they are, and what their uploads take."""

import gc
import hashlib
import os
import shutil
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import Spec, StationwatchError
from engine.reading import Options, Upload
from engine.workspace import EVERYONE, Contents, Readings, StudyFile
from engine.workspace.studies import contents as contents_module
from engine.workspace.studies import uploads

OWNER, COLLEAGUE, THIRD = "owner@example.com", "colleague@example.com", "third@example.com"


@pytest.fixture
def workspace(tmp_path):
    return engine.Workspace(tmp_path / "home")


def file_of(content, name="line.csv"):
    return StudyFile.of(Upload(name, content))


def holding(*contents):
    return Contents((Readings(tuple(map(file_of, contents))),))


def on_disk(workspace):
    return {path.read_bytes() for path in workspace.uploads.folder.glob("*")}


def with_alpha(alpha):
    return lambda latest: latest.fitted_as(latest.spec.changed(alpha=alpha))


def test_everything_comes_back_from_another_process_s_workspace(workspace):
    options = Options.of({"first_row": 50, "missing": [-1.0], "units": {"a": "m³"}, "time": []})
    first = Readings((file_of(b"a\n1\n"),), options, marks={"groups": {"Before": ((1, 5), (9, 9))}})
    specs = [
        Spec(rows=[(1, 50), (70, 90)], exclude_rows=[7], kinds={"a": "angle"}, checks=["mewma"]),
        Spec(method="pca", rows=(3, 80), out_of_service=["a"], running=("b", ">", 2.0)),
    ]
    contents = Contents((first,), baseline=file_of(b"{}"), others={"records": (file_of(b"x"),)})
    contents = contents.adding(Readings((file_of(b"b\n2\n"),), lacks=("a",), modes=file_of(b"m")))
    contents = contents.fitted_as(specs[0]).fitted_as(specs[1])
    study = workspace.studies().add(contents, choices={"alpha": 0.1}).study.id

    again = engine.Workspace(workspace.folder).studies()
    found = again.read(study)[1]
    gc.collect()
    assert found == contents and again.choices(study) == {"alpha": 0.1}
    assert [found.spec, found.undone().spec, found.undone().undone().spec] == [*specs[::-1], Spec()]
    assert found.readings[0].keywords["units"] == {"a": "m³"}
    assert again.opened(found.readings[1].files[0]).data.read_bytes() == b"b\n2\n"


def test_an_upload_is_stored_once_and_goes_with_the_last_study_that_holds_it(workspace):
    owner, colleague = workspace.studies(OWNER), workspace.studies(COLLEAGUE)
    one, two = owner.add(holding(b"same", b"own")).study, colleague.add(holding(b"same")).study
    copy = owner.copy(one.id).study
    names = {path.name for path in workspace.uploads.folder.iterdir()}
    assert names == {hashlib.sha256(content).hexdigest() for content in (b"same", b"own")}
    assert (owner.used(), colleague.used()) == (7, 4)
    owner.delete(one.id)
    assert on_disk(workspace) == {b"same", b"own"}
    owner.delete(copy.id)
    assert on_disk(workspace) == {b"same"}
    colleague.delete(two.id)
    assert on_disk(workspace) == set()


def every_act(studies, study):
    return {
        "get": lambda: studies.get(study),
        "read": lambda: studies.read(study),
        "choices": lambda: studies.choices(study),
        "touch": lambda: studies.touch(study),
        "copy": lambda: studies.copy(study),
        "change": lambda: studies.change(study, with_alpha(0.1)),
        "choose": lambda: studies.choose(study, {"a": 1}),
        "rename": lambda: studies.rename(study, "Mine"),
        "share": lambda: studies.share(study, [THIRD]),
        "delete": lambda: studies.delete(study),
    }


def allowed(studies, study):
    done = set()
    for name, act in every_act(studies, study).items():
        try:
            act()
            done.add(name)
        except StationwatchError:
            pass
    return done


LOOKING = {"get", "read", "choices", "touch"}


@pytest.mark.parametrize(
    ("people", "joint", "viewer", "expected"),
    [
        ([], True, False, set()),
        ([THIRD], True, False, set()),
        (["Colleague@Example.com "], False, False, LOOKING | {"copy"}),
        ([EVERYONE], False, False, LOOKING | {"copy"}),
        ([COLLEAGUE], True, False, LOOKING | {"copy", "change", "choose"}),
        ([EVERYONE], True, True, LOOKING),
    ],
)
def test_what_someone_else_may_do(workspace, people, joint, viewer, expected):
    study = workspace.studies(OWNER).add(holding(b"secret")).study.id
    workspace.studies(OWNER).share(study, people, joint=joint)
    colleague = engine.Workspace(workspace.folder, read_only=viewer).studies(COLLEAGUE)
    assert [one.id for one in colleague.all()] == ([study] if expected else [])
    assert allowed(colleague, study) == expected
    assert workspace.studies().all() == [] or people == [EVERYONE]


def test_the_owner_may_do_all_and_a_stranger_learns_nothing(workspace):
    study = workspace.studies(OWNER).add(holding(b"secret")).study.id
    messages = set()
    for address in (study, "0" * 16):
        for act in every_act(workspace.studies(COLLEAGUE), address).values():
            with pytest.raises(StationwatchError) as caught:
                act()
            messages.add(str(caught.value))
    assert len(messages) == 1
    assert allowed(workspace.studies(OWNER), study) == set(every_act(None, None))


def test_a_name_that_only_looks_like_the_owner_s_reaches_nothing(workspace):
    workspace.studies("Kiln@example.com").add(holding(b"secret"))
    assert len(workspace.studies("kiln@example.com").all()) == 1
    assert workspace.studies("\N{KELVIN SIGN}iln@example.com").all() == []


def test_a_viewer_stores_nothing(workspace):
    with pytest.raises(StationwatchError, match="may look"):
        engine.Workspace(workspace.folder, read_only=True).studies(COLLEAGUE).add(holding(b"new"))
    assert on_disk(workspace) == set()


def test_changes_at_the_same_moment_are_all_kept(workspace):
    studies = workspace.studies()
    study = studies.add(holding(b"a")).study.id

    def exclude(rows):
        for row in rows:
            studies.change(
                study,
                lambda c, row=row: c.fitted_as(Spec(exclude_rows=[*c.spec.exclude_rows, row])),
            )

    threads = [threading.Thread(target=exclude, args=(range(k, 41, 4),)) for k in (1, 2, 3, 4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert studies.read(study)[1].spec.exclude_rows == ((1, 40),)


@pytest.fixture
def quota_of_100(monkeypatch):
    monkeypatch.setenv("STATIONWATCH_QUOTA_GB", "100e-9")


def test_the_oldest_unnamed_study_that_helps_makes_room(workspace, quota_of_100):
    owner, colleague = workspace.studies(OWNER), workspace.studies(COLLEAGUE)
    colleague.add(holding(b"b" * 90))
    sizes = {"tiny": 2, "named": 20, "shared": 20, "reopened": 25, "old": 25}
    made = {
        name: owner.add(Contents((Readings((file_of(name[0].encode() * size, name),)),))).study.id
        for name, size in sizes.items()
    }
    owner.rename(made["named"], "named")
    owner.share(made["shared"], [THIRD])
    owner.touch(made["reopened"])
    assert owner.add(holding(b"x" * 30)).dropped == ["old"]
    assert len(owner.all()) == 5 and len(colleague.all()) == 1 and owner.used() == 97
    with pytest.raises(StationwatchError, match="101 bytes of a quota of 100 bytes"):
        owner.add(holding(b"y" * 61))
    assert len(owner.all()) == 5 and b"y" * 61 not in on_disk(workspace)


def test_a_colleague_s_upload_drops_none_of_the_owner_s_studies(workspace, quota_of_100):
    owner = workspace.studies(OWNER)
    owner.add(holding(b"a" * 60))
    owner.share(joint := owner.add(holding(b"b" * 10)).study.id, [COLLEAGUE], joint=True)
    with pytest.raises(StationwatchError, match="no room"):
        workspace.studies(COLLEAGUE).change(
            joint, lambda c: c.adding(Readings((file_of(b"c" * 40),)))
        )
    assert len(owner.all()) == 2


@given(st.lists(st.tuples(st.sets(st.integers(1, 45), min_size=1), st.booleans()), max_size=8))
def test_the_quota_holds_and_no_named_study_is_dropped(tmp_path_factory, quota_of_100, steps):
    workspace = engine.Workspace(tmp_path_factory.mktemp("home"), durable=False)
    studies, named = workspace.studies(), {}
    for sizes, is_named in steps:
        needed = sum(sizes.union(*named.values()))
        try:
            saved = studies.add(holding(*(b"x" * n for n in sizes)), "Kept" if is_named else None)
        except StationwatchError:
            assert needed > 100
            continue
        if is_named:
            named[saved.study.id] = sizes
        left = {one.id: studies.read(one.id)[1] for one in studies.all()}
        held = {file.size for contents in left.values() for file in contents.files()}
        assert {*named, saved.study.id} <= left.keys()
        assert set(map(len, on_disk(workspace))) == held and sum(held) <= 100


@pytest.mark.parametrize("text", ["lots", "0", "-1", "inf", "2,5"])
def test_a_wrong_quota_is_named(workspace, monkeypatch, text):
    monkeypatch.setenv("STATIONWATCH_QUOTA_GB", text)
    with pytest.raises(StationwatchError, match="STATIONWATCH_QUOTA_GB is a number"):
        workspace.studies().add(holding(b"a"))


def test_a_lost_copy_is_named_and_the_same_file_mends_it(workspace):
    studies = workspace.studies()
    [file] = studies.add(holding(b"a,b\n1,2\n")).contents.files()
    studies.opened(file).data.write_bytes(b"a,b\n")
    with pytest.raises(engine.ReadError, match=r"'line.csv'.*gone or damaged"):
        studies.opened(file)
    studies.add(holding(b"a,b\n1,2\n"))
    assert studies.opened(file).data.read_bytes() == b"a,b\n1,2\n"


def test_what_a_kill_left_behind_is_swept_but_not_a_draft_in_progress(workspace):
    studies = workspace.studies()
    studies.add(holding(b"kept"))
    for name in ("f" * 64, ".old.part", ".new.part"):
        (workspace.uploads.folder / name).write_bytes(name.encode())
    os.utime(workspace.uploads.folder / ".old.part", (0, 0))
    studies.add(holding(b"kept"))
    assert on_disk(workspace) == {b"kept", b".new.part"}


def test_a_file_from_a_folder_is_copied_unless_it_is_large(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(contents_module, "LARGEST_COPY", 10)
    (small := tmp_path / "small.csv").write_text("a\n1\n")
    (large := tmp_path / "large.csv").write_text("a\n1\n2\n3\n4\n5\n")
    studies = workspace.studies(folders=[tmp_path])
    copied, left = studies.add(
        Contents((Readings((StudyFile.of(small), StudyFile.of(large))),))
    ).contents.files()
    assert not left.has_changed
    small.write_text("a\n9\n")
    large.write_text("a\n9\n8\n7\n6\n5\n4\n")
    assert studies.opened(copied).data.read_text() == "a\n1\n" and not copied.has_changed
    assert studies.opened(left).data == large and left.has_changed
    with pytest.raises(engine.ReadError, match="--data-dir"):
        workspace.studies(folders=[tmp_path / "other"]).opened(left)


@pytest.mark.parametrize("viewer_first", [False, True])
def test_a_backup_is_one_file_that_restores_the_uploads(
    workspace, tmp_path, monkeypatch, viewer_first
):
    monkeypatch.setattr(uploads, "_PART", 4)
    contents = holding(b"", b"1234", b"123456789")
    study = workspace.studies(OWNER).add(contents, "Kept").study.id
    workspace.backup(tmp_path / "copy.sqlite")
    workspace.backup(tmp_path / "copy.sqlite")
    assert {path.name for path in tmp_path.iterdir()} == {"home", "copy.sqlite"}
    (tmp_path / "new").mkdir()
    shutil.copy(tmp_path / "copy.sqlite", tmp_path / "new/workspace.sqlite")
    restored = engine.Workspace(tmp_path / "new", read_only=viewer_first)
    assert restored.studies(OWNER).read(study)[1] == contents
    assert on_disk(restored) == {b"", b"1234", b"123456789"}
    assert restored.database.value("PRAGMA journal_mode") == "wal"
    assert not restored.database.rows("SELECT * FROM packed_uploads")


def test_no_output_replaces_an_upload(workspace):
    [file] = workspace.studies().add(holding(b"a")).contents.files()
    with pytest.raises(StationwatchError, match="part of the workspace"):
        workspace.backup(workspace.uploads.folder / file.digest)


def test_the_same_file_scored_again_is_listed_once_and_undo_has_a_limit():
    contents = holding(b"a").adding(Readings((file_of(b"b"),))).adding(Readings((file_of(b"b"),)))
    assert [one.number for one in contents.readings] == [0, 2]
    for row in range(1, 151):
        contents = contents.fitted_as(replace(contents.spec, exclude_rows=[row]))
    assert len(contents.history) == 100 and contents.history[0].exclude_rows == ((50, 50),)
