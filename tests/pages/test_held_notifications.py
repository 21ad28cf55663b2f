import pytest
from post import Post


@pytest.mark.parametrize("page", ["overview", "events"])
def test_held_notifications_are_listed_and_can_be_discarded(workspace, new_tab, monkeypatch, page):
    monkeypatch.delenv("STATIONWATCH_NOTIFY_HOOK", raising=False)
    post = Post(workspace)
    post.queue(2, kind="gap")
    post.courier.finish()
    tab = new_tab().go(page)
    assert "2 notifications to 'hook' not sent yet" in tab.text
    assert tab.app.dataframe[0].value["Event"].tolist() == [2, 1]
    assert "not sent yet" not in tab.press("Discard them").text
    assert not workspace.outbox.channels() and workspace.events.table().height == 2
