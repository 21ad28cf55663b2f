from playwright.sync_api import expect


def type_over(visitor, label, *texts):
    """From that field on, with Tab between them, and no pause for the page."""
    visitor.page.get_by_label(label, exact=True).click()
    for i, text in enumerate(texts, 1):
        visitor.page.keyboard.press("ControlOrMeta+a")
        visitor.page.keyboard.type(text, delay=120)
        visitor.page.keyboard.press("Enter" if i == len(texts) else "Tab")
    visitor.settle()


def test_rows_are_typed_one_after_another(visitor):
    visitor.sample("oven")
    visitor.go("Baseline")
    # The first row alone makes no reference; then a good one; then one too short to fit.
    for first, last, told in (
        ("1100", "1300", "1,100 to 1,300"),
        ("200", "2026-03-04 12:00", "200 to 721"),
        ("721", "2026-03-05 12:00", "721 to 1,009"),
    ):
        type_over(visitor, "First row", first, last)
        visitor.sees(f"The reference is rows {told}")
        expect(visitor.page.get_by_label("Last row", exact=True)).to_have_value(last)
    visitor.press("Add a stretch")
    type_over(visitor, "First row of stretch 2", "2026-03-02", "2026-03-02")
    visitor.sees("The reference is rows 1 to 288 (2026-03-02 to 2026-03-02 23:55) and 721 to")


def test_dragging_adds_a_stretch_and_excludes_only_within_the_reference(visitor):
    visitor.sample("oven")
    visitor.go("Baseline")
    visitor.press("Add to it", "radio")
    visitor.drag("reference", (0.8, 0.5), (0.9, 0.5))
    expect(visitor.page.get_by_label("First row of stretch 2")).to_be_visible()
    visitor.press("Exclude rows", "radio")
    visitor.drag("reference", (0.6, 0.5), (0.7, 0.5))
    visitor.sees("changes nothing, as they are outside the reference")
    visitor.drag("reference", (0.4, 0.5), (0.6, 0.5))
    visitor.sees("You excluded")
    assert "changes nothing" not in visitor.page.content()
