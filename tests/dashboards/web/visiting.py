"""A browser tab that must end with no console error and no request to another site."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

TOKENS = {"admin": "all-3f9", "read": "read-77d", "write": "write-8c1", "review": "review-52e"}


class Visit:
    def __init__(self, browser, url):
        self.url = url
        self.page = browser.new_page(base_url=url)
        self.complaints = []
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("dialog", lambda dialog: self.complaints.append("a script opened a dialog"))
        self.page.on("request", self._note_outside)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.page.close()
        assert kind or self.complaints == []

    def _note_outside(self, request):
        if not request.url.removeprefix("blob:").startswith(self.url):
            self.complaints.append(f"asked for {request.url}")

    def open(self, address):
        self.page.goto(address)
        expect(self.page.locator(".waiting")).to_have_count(0)
        return self.page

    def expect_status(self, status):
        """Chromium logs every response that is an error, even one that the test asks for."""
        [complaint] = self.complaints
        assert f"status of {status}" in complaint
        self.complaints.clear()

    def faults(self):
        """What axe-core calls serious or critical, and any sideways scrolling of the page."""
        found = Axe().run(self.page).response["violations"]
        faults = [
            f"{each['id']}: {each['nodes'][0]['html']}"
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
        too_wide = self.page.evaluate("document.documentElement.scrollWidth > innerWidth")
        return faults + ["wider than the window"] * too_wide
