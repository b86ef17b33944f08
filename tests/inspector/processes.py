"""Run `timbrel inspect` as a user does, and open it in Chromium."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

INSPECT_COMMAND = [
    sys.executable,
    "-c",
    "from timbrel.cli import main; main()",
    "inspect",
    "--no-browser",
]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def run_inspector(root, *arguments):
    """Yield the inspector's URL, its process, and its output so far."""
    command = [*INSPECT_COMMAND, "--port", "0", *arguments]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            output = ""
            while not (url := re.search(r"http://\S+", output)):
                line = process.stdout.readline()
                assert line, f"the inspector stopped after printing: {output}"
                output += line
            yield url[0], process, output
        finally:
            process.terminate()


@contextmanager
def open_browser_page():
    """Yield a page in a headless Chromium that makes no requests of its own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(90_000)
        yield page
