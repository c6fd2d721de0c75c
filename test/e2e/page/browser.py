"""Chromium, as a reader uses it."""
import os
import shutil
from typing import Any

from selenium.webdriver import ActionChains, Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

from harness import eventually

WIDE, PHONE = (1280, 800), (360, 740)
_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run",
          "--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def _program(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is not on PATH: run hack/setup test"
    return path


class Browser:
    def __init__(self) -> None:
        options: Any = ChromeOptions()
        options.binary_location = _program("chromium")
        for flag in _FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        self.driver: Any = Chrome(service=Service(_program("chromedriver")), options=options)

    def open(self, url: str) -> None:
        """Loads the page anew, as someone does who was sent the address."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def emulate(self, size: tuple[int, int], scheme: str = "light") -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector: str) -> list[str]:
        """What each such element shows, with one space for any run of white space."""
        found = self.evaluate("[...document.querySelectorAll(arguments[0])].map(each => each.innerText)", selector)
        return [" ".join(text.split()) for text in found]

    def find(self, selector: str, *phrases: str) -> WebElement:
        """Waits for such an element that shows all the phrases."""
        def shown() -> WebElement:
            found: WebElement = self.evaluate(
                r"""[...document.querySelectorAll(arguments[0])].find(each =>
                    arguments[1].every(phrase => each.innerText.replace(/\s+/g, " ").includes(phrase)))""",
                selector, phrases)
            assert found, self.texts(selector) or self.texts("body")
            return found
        return eventually(shown, f"{selector} to show {phrases}", interval=0.1)

    def expect(self, selector: str, *phrases: str) -> None:
        """Waits until there is one such element for each phrase, in that order, and no other."""
        def matching() -> bool:
            texts = self.texts(selector)
            assert len(texts) == len(phrases) and all(map(str.__contains__, texts, phrases)), texts
            return True
        eventually(matching, f"{selector} to be {phrases}", interval=0.1)

    def choose(self, name: str, value: str) -> None:
        self.find(f'select[name={name}]:has([value="{value}"])').find_element(
            By.CSS_SELECTOR, f'[value="{value}"]').click()

    def press(self, *keys: str) -> None:
        chain: Any = ActionChains
        chain(self.driver).send_keys(*keys).perform()

    def clipboard(self) -> str:
        self.driver.execute_cdp_cmd("Browser.grantPermissions", {
            "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
        return str(self.evaluate("navigator.clipboard.readText()"))

    def scrolls_sideways(self) -> bool:
        return bool(self.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth"))

    def complaints(self) -> list[str]:
        """Script errors and breaches of the Content-Security-Policy since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
