import re

import polars as pl
from services import PASSWORD, eventually, mail_server

from engine import live

NAME = "<img src=x> **b** =1+1 '; --"


def fed(plant, rows, **settings):
    plant.add("file", path := plant.folder / "feed.csv", **settings)
    path.write_text(plant.header + "".join(plant.lines[:rows]))
    return path


def test_an_event_is_sent_once_by_mail_and_webhook_with_its_diagnosis_as_text(
    plant, receiver, monkeypatch
):
    plant.reference = plant.reference.rename({f"x{j}": f"{NAME} {j}" for j in range(1, 6)})
    plant.header = plant.reference[:0].write_csv()
    monkeypatch.setenv("STATIONWATCH_URL", "https://watch.example/")
    with mail_server() as (address, mails):
        monkeypatch.setenv("STATIONWATCH_NOTIFY_MAIL", address)
        path = fed(plant, 41, channels=("hook", "mail"))
        (event,) = plant.events().to_dicts()
        plant.append(path, "".join(plant.lines[41:100]))
        eventually(
            lambda: (
                plant.rows()
                and mails
                and receiver.received
                and not plant.workspace.outbox.channels()
            )
        )
    (hook,), (mail,) = receiver.received, mails
    assert NAME in event["summary"] and event["summary"] in hook["message"]
    assert hook["message"].endswith("https://watch.example/events?event=1")
    assert mail["Subject"].startswith(f"line: out of control ('{NAME}")
    for part in mail.walk():
        assert part.get_content_type() != "text/html" or "<img" not in part.get_content()
    assert event["summary"] in mail.get_body(["plain"]).get_content()


def test_a_failed_message_waits_in_the_outbox_and_a_flood_is_one_digest(plant, receiver):
    receiver.status = 503
    fed(plant, 600, channels=("hook",))
    (hold,) = eventually(lambda: plant.rows() and live.holds(plant.workspace.outbox))
    waiting = len(hold.messages)
    assert waiting == plant.events().height > 6 and PASSWORD not in hold.sentence
    plant.restart()
    receiver.status = 200
    (digest,) = eventually(lambda: plant.rows() and receiver.received)
    assert sorted(map(int, re.findall(r"Event (\d+),", digest["message"]))) == list(
        range(1, waiting + 1)
    )


def test_a_shelved_kind_of_event_stays_quiet_until_the_shelf_expires(plant, receiver):
    path, events = fed(plant, 30, channels=("hook",)), plant.workspace.events

    def spike(at):
        """And calm rows, enough for the next one to be a new event."""
        rows = pl.concat([plant.frame[:30]] * 3).with_columns(
            time=plant.frame["time"][at : at + 90]
        )
        rows = rows.with_columns(x1=rows["x1"].scatter(5, 99.0))
        plant.append(path, rows.write_csv(include_header=False))
        plant.rows()
        return plant.workspace.database.value(
            "SELECT count(*) FROM outbox JOIN events ON events.id = event WHERE suspects = "
            "'[\"x1\"]' AND kind = 'alarm'"
        )

    assert spike(30) == 1
    events.shelve(plant.events(kinds=["alarm"], text="x1")["id"][0], 3 / 3_600)
    assert spike(120) == 1 and plant.events(state="Shelved").height == 2
    eventually(lambda: plant.events(state="Shelved").is_empty())
    assert spike(210) == 2
