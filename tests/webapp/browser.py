"""What the workbench's tests share."""

import sys
from contextlib import contextmanager
from subprocess import PIPE, Popen
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd

PATIENCE = 180_000  # milliseconds: a first fit compiles its kernels


def settled(page):
    """Waits until no action or drawing is under way."""
    page.wait_for_selector("html[data-state=ready]", state="attached")


def loans(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    income = np.round(rng.lognormal(10.5, 0.5, rows), -2)
    age = rng.integers(19, 75, rows)
    purpose = rng.choice(["car", "home", "holiday", "study"], rows)
    odds = -1.3 - 1.8 * (np.log(income) - 10.5) - 0.04 * (age - 45) + 1.2 * (purpose == "holiday")
    bad = np.where(rng.random(rows) < 1 / (1 + np.exp(-odds)), "yes", "no")
    income[rng.random(rows) < 0.05] = np.nan
    return pd.DataFrame({"income": income, "age": age, "purpose": purpose, "bad": bad})


def fetch(address):
    with build_opener(ProxyHandler({})).open(address, timeout=120) as response:
        return response.read().decode()


@contextmanager
def running(*arguments):
    """Python with these arguments, and the address on the first line that it prints."""
    with Popen([sys.executable, *arguments], stdout=PIPE, stderr=PIPE, text=True) as process:
        try:
            address = process.stdout.readline().removesuffix("\n")
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield process, address
        finally:
            process.kill()
