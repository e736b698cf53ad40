"""What a person does with mouse and keys. Each waits for the page's answer."""

from contextlib import contextmanager

import pytest

from tests.webapp.browser import settled


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def tab_to(page, target, key="Tab"):
    for _ in range(60):
        if page.evaluate("document.activeElement.id") == target:
            return
        page.keyboard.press(key)
    pytest.fail(f"{key} does not reach #{target}")


def click(page, role, name):
    page.get_by_role(role, name=name).click()
    settled(page)


@contextmanager
def drag(page, handle, pixels):
    """The button is held down, that far to the right, until the block ends."""
    box = handle.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y, steps=4)
    yield
    page.mouse.up()
    settled(page)
