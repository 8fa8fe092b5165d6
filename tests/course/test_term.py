"""A whole term: the exchange, the real formgrader in a browser, a regrade, and handing back."""

import contextlib
import csv
import os
import shutil
import socket
import subprocess
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import notebooks as nb
from tests.support.courses import PROGRAMS, configure, environment, mlgrader, shell, totals

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextlib.contextmanager
def formgrader(course, env):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=term", "--allow-root"]
    server = subprocess.Popen([PROGRAMS / "jupyter-server", *options], cwd=course, env=env)
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        with sync_playwright() as driver:
            page = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
            home = f"http://127.0.0.1:{port}"
            page.route(lambda url: not url.startswith(home), lambda route: route.abort())
            page.goto(f"{home}/formgrader?token=term")
            yield page, f"{home}/formgrader"
    finally:
        server.terminate()
        server.wait()


def press(page, button, says):
    page.locator(f"td.{button} a").click()
    expect(page.get_by_text(says)).to_be_visible(timeout=120_000)


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")
def test_a_term(tmp_path):
    course, desk, exchange = tmp_path / "course", tmp_path / "desk", tmp_path / "exchange"
    env = environment(HOME=str(tmp_path), JUPYTER_DATA_DIR=str(tmp_path / "jupyter"))
    mlgrader(tmp_path, "init", "course")
    for folder in (desk, exchange):
        folder.mkdir()
    for folder in (course, desk):
        configure(
            folder, f"c.Exchange.root = '{exchange}'", "c.CourseDirectory.course_id = 'course'"
        )
    mlgrader(course, "new", "week")
    checks = course / "assignments/week/checks.py"
    sound = checks.read_text()
    checks.write_text(sound.replace("close_to(1e-8)", "close_to(100)"))
    mlgrader(course, "build", "week")
    shell(course, "nbgrader", "release_assignment", "week", env=env)

    shell(desk, "nbgrader", "fetch_assignment", "week", env=env)
    work = desk / "week/week.ipynb"
    script = "<script>document.title = 'forged'</script>"
    bodies = {"absolute_risk": "return abs(np.mean(y - predictions))"}
    document = nb.answered(nb.load(work), **bodies, best_constant=f"The median. {script}")
    document["cells"].append(nb.code(f"from IPython.display import HTML\nHTML({script!r})"))
    work.write_bytes(nb.dump(document))
    shell(desk, "nbgrader", "submit", "week", env=env)

    shell(course, "nbgrader", "collect", "week", env=env)
    [student] = (path.name for path in (course / "submitted").iterdir())
    with formgrader(course, env) as (page, home):
        page.goto(f"{home}/manage_submissions/week")
        press(page, "autograde", "Successfully autograded")
        assert totals(course, "week") == {student: 2}
        page.goto(f"{home}/manage_assignments")
        press(page, "generate-feedback", "Successfully generated feedback")
        assert "Still to be marked" in (course / f"feedback/{student}/week/week.html").read_text()
        page.goto(f"{home}/gradebook/week/week")
        page.get_by_text("Submission #1").click()
        page.wait_for_load_state("networkidle")
        assert page.title() != "forged"
        for field, text in (("best_constant", "0.5"), ("best_constant-comment", "Say why.")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(f"#{field}").fill(text)
                page.locator(f"#{field}").blur()
        page.goto(f"{home}/manage_assignments")
        press(page, "release-feedback", "Successfully released feedback")
        shell(desk, "nbgrader", "fetch_feedback", "week", env=env)
        [feedback] = (path.read_text() for path in desk.glob("week/feedback/*/week.html"))
        assert "2.5 <span>out of 3" in feedback and "Say why." in feedback
        assert not any(text in feedback for text in ("Still to be", "moving away", "<script"))
        page.goto(f"{home}/manage_submissions/week")
        expect(page.locator("td.score")).to_have_text("2.5 / 3")
        configure(course, "c.MLGrader.due = {'week': '2020-01-01 UTC'}")
        configure(course, "c.MLGrader.late_penalty_per_day = 0.1")
        page.reload()
        expect(page.locator("td.score")).to_have_text("0 / 3")
    configure(course, "c.MLGrader.due = {}")

    checks.write_text(sound)
    mlgrader(course, "build", "week")
    assert "test_absolute_risk 2 -> 1" in mlgrader(course, "grade", "week").out
    shell(course, "nbgrader", "release_feedback", "week", env=env)
    shell(desk, "nbgrader", "fetch_feedback", "week", env=env)
    [feedback] = (path.read_text() for path in desk.glob("week/feedback/*/week.html"))
    assert all(text in feedback for text in ("1.5 <span>out of 3", "Say why.", "errors cancel"))
    assert "<script" not in feedback
    mlgrader(course, "export", "--to", "csv")
    [row] = csv.DictReader((course / "uploads/grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["student"], row["week: total"], row["week: status"]) == (student, "1.5", "final")
    shell(course, "nbgrader", "export", env=env)
    [row] = csv.DictReader((course / "grades.csv").read_text().splitlines())
    assert (row["student_id"], row["score"], row["status"]) == (student, "1.5", "final")
