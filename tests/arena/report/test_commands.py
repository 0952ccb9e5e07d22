"""Writing a site or a replay to disk."""

import pytest

from arena.cli import run
from arena.report.site.results_site import write_site
from arena.store.reader import read
from engine.errors import BadInput
from tests.support.command import arena
from tests.support.local import stored_matches
from tests.support.reports import fill, pages_of


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "results", ["abcs"], ["ann", "bob"])


def written(site):
    files = (path for path in site.rglob("*") if path.is_file() and path.name != ".arena-site")
    return {path.relative_to(site).as_posix(): path.read_text("utf-8") for path in files}


def publish(folder, site):
    with read(folder) as store:
        return write_site(store, site)


def test_report_writes_the_pages_that_are_served_and_says_where(folder):
    done = arena("report", folder, "--title", "The Cup", "--anchor", "ann=1000")
    assert done.stdout == f"{folder / 'site' / 'index.html'}\n"
    assert written(folder / "site") == pages_of(folder, title="The Cup", anchor=("ann", 1000))


def test_a_new_site_leaves_no_stale_page_and_keeps_what_the_user_added(folder, tmp_path):
    site = tmp_path / "public" / "cup"
    publish(fill(tmp_path / "earlier", ["higgins"], ["cy", "di"]), site)
    (site / "CNAME").write_text("example.org")
    publish(folder, site)
    assert written(site) == pages_of(folder) | {"CNAME": "example.org"}


def test_a_folder_that_holds_other_things_is_refused_untouched(folder, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for taken in (tmp_path, tmp_path / "index.html", tmp_path / "index.html" / "below"):
        with pytest.raises(BadInput, match="--site FOLDER"):
            publish(folder, taken)
    assert (tmp_path / "index.html").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index.html", "results"]


def test_a_tampered_list_of_files_deletes_nothing_outside_the_site(folder):
    publish(folder, folder / "site")
    (folder / "site" / ".arena-site").write_text("../arena.sqlite\nbots/../../arena.sqlite\n")
    publish(folder, folder / "site")
    assert (folder / "arena.sqlite").exists()


def test_a_run_says_where_its_report_is(folder, capsys):
    run._write_report(folder)
    assert (folder / "site" / "index.html").as_uri() in capsys.readouterr().err


def test_a_report_that_cant_be_written_does_not_fail_the_run(folder, capsys):
    (folder / "site").write_text("in the way")
    run._write_report(folder)
    assert "The report was not written" in capsys.readouterr().err


def test_a_page_for_a_replay_is_refused_with_a_reason(folder, tmp_path):
    fill(tmp_path / "begun", ["abcs"], ["ann", "bob"], rotations=1)
    for results, more, reason in [
        (folder, ["--html", tmp_path / "missing" / "a.html"], "Cannot write"),
        (folder, ["--html", tmp_path / "a.html", "--seat", 0], "without --seat"),
        (tmp_path / "begun", ["--html", tmp_path / "a.html"], "give its deal away"),
    ]:
        match = stored_matches(results)[0].id
        assert reason in arena("replay", results, "--match", match, *more, status=2).stderr
    assert not (tmp_path / "a.html").exists()
