"""A rater's steps in a browser."""

from playwright.sync_api import expect


def type_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def at_step(page, step):
    """Waits for the step's own form, and returns its phrase."""
    expect(page.locator(".steps")).to_have_text(step)
    expect(page.locator("form.rating:not(.busy)")).to_be_visible()
    return page.locator(".rating .phrase").text_content()


def start(page):
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Begin").click()
    for number in (1, 2, 3):
        at_step(page, f"Practice {number} of 3")
        type_keys(page, *"333", "Enter")
        expect(page.locator(".rating .notice[role=status]")).to_contain_text("We would choose")
        type_keys(page, "Enter")
