import os
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture
def serve(thalweg):
    """Starts `thalweg explore` with these arguments, and returns its address."""
    servers = []

    def start(*words):
        command = [thalweg.program, "explore", "--no-browser", *map(str, words)]
        servers.append(subprocess.Popen(command, cwd=thalweg.folder, stdout=subprocess.PIPE, text=True))
        return servers[-1].stdout.readline().strip()

    yield start
    for server in servers:
        server.terminate()
        server.communicate()


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need chromium on PATH, or its path in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens an address and waits for the map. An error in the page's script fails the test."""
    contexts, errors = [], []

    def open_page(address, **settings):
        usual = {"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"}
        contexts.append(browser.new_context(**usual | settings))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        page.wait_for_selector(".band, .hillside", state="attached")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
