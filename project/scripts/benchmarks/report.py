"""The size of a large report, the cost of writing and opening it, and the docs' screenshot."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

import spacy_tbsa
from spacy_tbsa.analysis.report import write_report
from spacy_tbsa.errors import TbsaError

from ..data.assets import Assets
from ..data.real_reviews import read_amazon_reviews, read_app_reviews
from ..data.unlabelled import read_all_text
from ..results import write_result

REVIEW_COUNT = 200_000
PRODUCT_COUNT = 40
DAY_COUNT = 730
READY_SELECTOR = 'main[aria-busy="false"]'


def measure_report(assets: Assets, review_count: int = REVIEW_COUNT) -> None:
    """Run `analyze --model fast` and `report` on `review_count` reviews, and open the page."""
    with TemporaryDirectory() as directory:
        reviews, results, page_path = (
            Path(directory, name) for name in ("reviews.csv", "results.csv", "report.html")
        )
        table = create_reviews(assets, review_count)
        table.to_csv(reviews, index=False)
        analyze_seconds, _ = _run_command("analyze", reviews, "-o", results, "--model", "fast")
        options = ("--by", "product", "--date", "date", "--rating", "stars")
        report_seconds, peak_mb = _run_command("report", results, "-o", page_path, *options)
        with _open_browser() as page:
            start_time = perf_counter()
            _load_report(page, page_path)
            open_seconds = perf_counter() - start_time
            finding_count = int(page.inner_text("#totals a").split()[0].replace(",", ""))
        figures = {
            "findings": finding_count,
            "text_mb": table["review"].str.len().sum() / 1e6,
            "page_mb": page_path.stat().st_size / 1e6,
            "open_seconds": open_seconds,
            "seconds": report_seconds,
            "analyze_share": report_seconds / analyze_seconds,
            "peak_mb": peak_mb,
        }
    write_result("report", f"{len(table):,} reviews", figures)


def create_reviews(assets: Assets, review_count: int) -> pd.DataFrame:
    """Return distinct real texts with random products, dates and stars.

    Amazon and app reviews come first. There are 90,000, so other public text makes up the rest.
    """
    generator = np.random.default_rng(0)
    reviews = [review.text for review in (*read_amazon_reviews(assets), *read_app_reviews(assets))]
    texts = pd.concat(
        pd.Series(part).sample(frac=1, random_state=generator)
        for part in (reviews, list(read_all_text(assets)))
    )
    texts = texts.drop_duplicates().head(review_count)
    days = pd.to_timedelta(generator.integers(DAY_COUNT, size=len(texts)), "D")
    return pd.DataFrame(
        {
            "product": generator.integers(PRODUCT_COUNT, size=len(texts)),
            "date": pd.Timestamp("2025-01-01") + days,
            "stars": generator.integers(1, 6, size=len(texts)),
            "review": texts.to_numpy(),
        }
    )


def capture_screenshot(root: Path) -> None:
    """Write `docs/images/report.png` in the repository `root`, from its example reviews."""
    # Imported on use: a child process inherits its parent's peak memory, which torch would raise.
    results = spacy_tbsa.analyze(pd.read_csv(root / "examples/reviews.csv", dtype=str))
    with TemporaryDirectory() as directory, _open_browser() as page:
        path = Path(directory, "report.html")
        write_report(
            results, path, by="product", date="date", rating="stars", title="Headphone reviews"
        )
        _load_report(page, path)
        page.screenshot(path=root / "docs/images/report.png")


def _run_command(*arguments: str | Path) -> tuple[float, float]:
    """Run `spacy-tbsa` with `arguments`, and return its seconds and its peak memory in MB."""
    command = [Path(sys.executable).with_name("spacy-tbsa"), *arguments]
    start_time = perf_counter()
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise TbsaError(f"`spacy-tbsa {arguments[0]}` exited with {process.returncode}.")
    return perf_counter() - start_time, usage.ru_maxrss / 1000


@contextmanager
def _open_browser() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1280, "height": 1180}, offline=True)


def _load_report(page: Page, path: Path) -> None:
    page.goto(path.as_uri())
    page.wait_for_selector(READY_SELECTOR)
