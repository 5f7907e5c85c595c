"""Runs the cmocka tests, as built and under AddressSanitizer and UBSan."""

import subprocess

import pytest

from harness import ROOT, SANITIZER_ENVIRONMENT

NAMES = sorted(path.stem for path in (ROOT / "tests/unit").glob("test_*.c"))


@pytest.mark.parametrize("build", ["build", "build-asan"])
@pytest.mark.parametrize("name", NAMES)
def test_unit(name, build):
    finished = subprocess.run([ROOT / build / "tests/unit" / name], env=SANITIZER_ENVIRONMENT,
                              capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "PASSED" in finished.stdout + finished.stderr
