"""Two signed-in people and a viewer, each in a browser of their own."""

from playwright.sync_api import expect
from shared_server import client_of, provider, shared, signed_in

OWNER, COLLEAGUE, SCREEN = "owner@example.com", "colleague@example.com", "screen@example.com"
NONE = "There is no study at this address"


def share(owner, people):
    owner.menu("Study", "Share")
    owner.fill("Or these people, as they sign in", people)


def test_a_study_is_reached_by_no_address_until_it_is_shared(browser, root, tmp_path):
    oven = (root / "data/simulated_oven.csv").read_text().replace("Zone", "Secret")
    (tmp_path / "secret.csv").write_text(oven)
    options = "--no-watch", "--allow", "@example.com", "--viewer", SCREEN
    with provider() as issuer, shared(tmp_path / "home", *options, issuer=issuer) as url:
        owner = signed_in(browser, url, OWNER)
        owner.drop(tmp_path / "secret.csv")
        address = owner.page.url
        owner.menu("Study", "Export")
        with owner.page.expect_download() as export:
            owner.page.get_by_role("button", name="Download the study").click()
        with client_of(url, OWNER) as own, client_of(url, COLLEAGUE) as other:
            assert other.get(export.value.url).status_code == 404
            assert own.get(export.value.url).content == export.value.path().read_bytes()
        owner.close_dialog()

        colleague = signed_in(browser, address, COLLEAGUE, first=NONE)
        for page in ("Overview", "Data", "Baseline", "Components"):
            colleague.go(page)
            assert (
                "secret." not in colleague.page.content()
                and "Secret" not in colleague.page.content()
            )
        [upload] = (tmp_path / "home/uploads").iterdir()
        with client_of(url, COLLEAGUE) as other:
            for path in ("uploads", "media", "app/static", "static"):
                assert "Secret" not in other.get(f"/{path}/{upload.name}").text

        share(owner, "colleague")
        expect(owner.page.get_by_role("dialog")).to_contain_text("cannot sign in here")
        owner.fill("Or these people, as they sign in", f"{COLLEAGUE} {SCREEN}")
        colleague.go("Overview")
        colleague.sees(f"Shared by {OWNER}")
        colleague.go("Control chart")
        colleague.sees("Station 'Secret 5")

        screen = signed_in(browser, address, SCREEN, first="Station 'Secret 5")
        for page in ("Overview", "Control chart", "Data", "Baseline"):
            screen.go(page)
            expect(screen.page.locator("input[type=file]")).to_have_count(0)
        expect(screen.page.get_by_label("Last row")).to_be_disabled()
        screen.press("Study")
        offered = screen.page.get_by_role("menuitem").all_inner_texts()
        assert offered == ["Export", "Repeat in Python or a command"]

        share(owner, "")
        colleague.go("Data")
        colleague.sees(NONE)
        for person in (owner, colleague, screen):
            person.context.close()
