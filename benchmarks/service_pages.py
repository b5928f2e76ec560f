"""The pages in headless Chromium, with a screenshot of each: python -m benchmarks.service_pages FOLDER

The charts' earlier days are made-up figures, there to show the layout.
"""

import os
import random
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

from assay.service.times import utc_now
from assay.store.database import Database
from assay.store.expenses import Expense, save_expense
from benchmarks.service_setting import setting
from tests.support.cli import keep_all, reported
from tests.support.service import SECRET, Service

HOSTILE = '<script>document.body.dataset.ran=1</script><img src=x onerror="document.body.dataset.ran=1"></td><h1>Big'
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --hide-scrollbars"
PAGES = {"list": "/", "hostile": "/pulls/acme/shop/8", "stuck": "/pulls/acme/shop/2", "charts": "/charts"}


def script(prompt):
    findings = [
        reported("cart.py", "return total / len(items)", "An empty cart divides by zero", severity="critical"),
        reported("cart.py", "discount = 0", f"Quotes code that is not there {HOSTILE}"),
    ]
    return keep_all(prompt) if '"decisions"' in prompt else {"findings": findings}


def fill(github):
    state = Path(__file__).parents[1] / "tests" / "service" / "data" / "state.json"
    subprocess.run([sys.executable, "-m", "assay", "import", state], check=True)
    chance = random.Random(1)
    with Database() as database:
        for number in range(150):
            when, size = utc_now() - timedelta(days=chance.uniform(0, 29)), chance.uniform(1, 9)
            save_expense(database, Expense(str(number), "acme/shop", when, size / 50, int(size * 5000), size * 8))
    for _ in range(7):
        github.repo("acme/shop").issue("Takes a number", "")
    code = "def average(items):\n    total = sum(items)\n    return total / len(items)\n"
    return github.pull({"README.md": "Shop\n"}, {"cart.py": code}, title=HOSTILE)


def main(output):
    output.mkdir(parents=True, exist_ok=True)
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    with setting(script=script) as (folder, github, flags):
        hook = github.webhook(SECRET)
        pull = fill(github)
        with Service(folder / "log", *flags) as service:
            service.deliver(hook)
            service.wait_for(lambda: pull.reviews and service.events("review_finished"))
            browser = [chromium, *FLAGS.split(), f"--user-data-dir={folder / 'browser'}"]
            browser += ["--no-sandbox"] if os.geteuid() == 0 else []
            for name, path in PAGES.items():
                shot = ["--window-size=1200,1150", f"--screenshot={output / name}.png", "--dump-dom"]
                page = subprocess.run([*browser, *shot, service.url + path], capture_output=True, text=True).stdout
                assert "<main>" in page and "data-ran" not in page and "<script" not in page and "<img" not in page
                assert ("&lt;script&gt;" in page) == (name in ("list", "hostile"))
    print(f"No markup from a pull request took effect. The screenshots are in {output}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
