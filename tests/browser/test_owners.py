"""Two signed-in people and a viewer, each in a browser of their own."""

from playwright.sync_api import expect
from shared_server import client_of, provider, shared, signed_in

ANN, BEN, SCREEN = "ann@example.com", "ben@example.com", "screen@example.com"
NONE = "There is no study at this address"


def share(owner, people):
    owner.menu("Study", "Share")
    owner.fill("Or these people, as they sign in", people)


def test_a_study_is_reached_by_no_address_until_it_is_shared(browser, root, tmp_path):
    oven = (root / "data/simulated_oven.csv").read_text().replace("Zone", "Secret")
    (tmp_path / "secret.csv").write_text(oven)
    options = "--no-watch", "--allow", "@example.com", "--viewer", SCREEN
    with provider() as issuer, shared(tmp_path / "home", *options, issuer=issuer) as url:
        ann = signed_in(browser, url, ANN)
        ann.drop(tmp_path / "secret.csv")
        address = ann.page.url
        ann.menu("Study", "Export")
        with ann.page.expect_download() as export:
            ann.page.get_by_role("button", name="Download the study").click()
        with client_of(url, ANN) as hers, client_of(url, BEN) as his:
            assert his.get(export.value.url).status_code == 404
            assert hers.get(export.value.url).content == export.value.path().read_bytes()
        ann.page.keyboard.press("Escape")

        ben = signed_in(browser, address, BEN, first=NONE)
        for page in ("Overview", "Data", "Baseline", "Components"):
            ben.go(page)
            assert "secret." not in ben.page.content() and "Secret" not in ben.page.content()
        [upload] = (tmp_path / "home/uploads").iterdir()
        with client_of(url, BEN) as his:
            for path in ("uploads", "media", "app/static", "static"):
                assert "Secret" not in his.get(f"/{path}/{upload.name}").text

        share(ann, "ben")
        expect(ann.page.get_by_role("dialog")).to_contain_text("cannot sign in here")
        ann.fill("Or these people, as they sign in", f"{BEN} {SCREEN}")
        ben.go("Overview")
        ben.sees(f"Shared by {ANN}")
        ben.go("Control chart")
        ben.sees("Station 'Secret 5")

        screen = signed_in(browser, address, SCREEN, first="Station 'Secret 5")
        for page in ("Overview", "Control chart", "Data", "Baseline"):
            screen.go(page)
            expect(screen.page.locator("input[type=file]")).to_have_count(0)
        expect(screen.page.get_by_label("Last row")).to_be_disabled()
        screen.press("Study")
        offered = screen.page.get_by_role("menuitem").all_inner_texts()
        assert offered == ["Export", "Repeat in Python or a command"]

        share(ann, "")
        ben.go("Data")
        ben.sees(NONE)
        for person in (ann, ben, screen):
            person.context.close()
