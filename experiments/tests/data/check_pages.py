"""Opens every page and figure under the current folder in headless Chromium, on a screen 360 pixels wide."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

# Wide tables and charts may scroll in their own boxes, but the page may not, and no text may shrink away.
LAYOUT_FAULTS = """() => {
    const faults = [];
    if (document.querySelector("parsererror")) faults.push("it is not well-formed");
    if (!document.body) return faults;
    if (document.documentElement.scrollWidth > 360) faults.push("it is wider than the screen");
    if (!document.querySelector("h1")?.innerText) faults.push("it has no heading");
    for (const element of document.querySelectorAll("p, li, td, th, figcaption, svg text")) {
        const { a, b } = element.getScreenCTM?.() ?? { a: 1, b: 0 };
        const pixels = parseFloat(getComputedStyle(element).fontSize) * Math.hypot(a, b);
        if (pixels < 9) faults.push(`it has ${element.tagName} of ${pixels.toFixed(1)} pixels`);
    }
    return [...new Set(faults)];
}"""


def faults_of(browser: Browser, path: Path) -> list[str]:
    """What is wrong with one file."""
    faults: list[str] = []
    requests: list[str] = []
    url = path.resolve().as_uri()
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    faults += page.evaluate(LAYOUT_FAULTS)
    page.close()
    faults += [f"it asks for {other}" for other in requests if other != url]
    return [f"{path}: {fault}" for fault in faults]


def main() -> None:
    """Fails with every fault that was found."""
    paths = sorted([*Path().rglob("*.html"), *Path().rglob("*.svg")])
    chromium = shutil.which("chromium")
    if not paths or not chromium:
        sys.exit("there is no page, or no chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        faults = [fault for path in paths for fault in faults_of(browser, path)]
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(paths)} pages and figures")


main()
