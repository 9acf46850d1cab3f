"""The manual's examples run, and its generated pages are current."""

import doctest
import json
import re
import runpy
import shutil
from importlib.metadata import version

import pytest

from bayes_batch.startup import HELP_PAGES
from tests.support import ROOT, command, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "schemas" / "README.md"]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


OLD_PANDERA = tuple(map(int, version("pandera").split(".")[:2])) < (0, 37)


def skip_if_of_schemas(path):
    if OLD_PANDERA and path.parent.name == "schemas":
        pytest.skip("the exported schemas are in the format of pandera 0.37")


def rounded(text):
    """Leave out the last digits of floats, which differ between processors and releases of SciPy."""
    return re.sub(r"\d+\.\d{10,}", lambda found: f"{float(found[0]):.8g}", text)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(console|pycon)", page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_the_examples_print_what_the_page_shows(page):
    skip_if_of_schemas(page)
    for folder in ("sample_data", "schemas"):
        shutil.copytree(ROOT / folder, folder)
    names = {}
    for language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            write(title, body)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(body, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=LENIENT).run(examples, clear_globs=False).failed
            names = examples.globs
        elif language == "console":
            for line, shown in re.findall(r"^\$ bayes-batch (.*)\n((?:[^$].*\n)*)", body, re.MULTILINE):
                run = command(line)
                printed = run.err + run.out
                assert doctest.OutputChecker().check_output(rounded(shown), rounded(printed), LENIENT), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("script", ["docs/generate.py", "schemas/export.py"])
def test_generated_files_are_current(script):
    skip_if_of_schemas(ROOT / script)
    pages = runpy.run_path(str(ROOT / script))["pages"]()
    assert {path: path.read_text("utf-8") for path in pages} == pages, f"run: python {script}"
    assert set((ROOT / script).parent.glob("*/*.yaml")) <= set(pages)


def test_the_stored_help_is_current():
    def words(pages):  # but for the usage and the arguments, which Typer's releases word differently
        parts = {name: page.partition("Example:")[2] for name, page in json.loads(pages).items()}
        return {name: re.findall(r"\w+", re.sub(r"Arguments:\n.*", "", part)) for name, part in parts.items()}

    current = runpy.run_path(str(ROOT / "docs/generate.py"))["help_pages"]()
    assert words(HELP_PAGES.read_text("utf-8")) == words(current), "run: python docs/generate.py"


def test_help_opens_with_the_usual_options_and_lists_none_that_does_not_apply():
    page = command("measurement --help").out
    assert page.index("--map") < page.index("--level")
    assert "--reference-in" not in page
    assert "--reference-in" in command("diagnostic --help").out
