"""Headless Chromium and Firefox from PATH, driven by Selenium."""

import os
import shutil
import tempfile
from contextlib import contextmanager

import pytest
from selenium import webdriver

from tests.support.servers import programs

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
]


@contextmanager
def chromium(width=1280, height=900):
    """A driver with a new, empty profile. `driver.get_log("browser")` gives the console."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    chromedriver = shutil.which("chromedriver")
    if not (browser and chromedriver):
        pytest.skip("Needs chromium and chromedriver on PATH (Debian: chromium, chromium-driver).")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        for flag in [*_FLAGS, f"--user-data-dir={profile}", f"--window-size={width},{height}"]:
            options.add_argument(flag)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium won't start as root with it on.
        with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
            yield driver


@contextmanager
def firefox():
    """A Firefox driver with a new, empty profile. Its geckodriver comes from conda-forge."""
    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    if not browser:
        pytest.skip("Needs Firefox on PATH (Debian: firefox-esr).")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("-headless")
    service = webdriver.FirefoxService(str(programs("geckodriver") / "geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        yield driver


def prefer_colour_scheme(driver, scheme):
    """Make pages see the user's preference as "light" or "dark"."""
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
