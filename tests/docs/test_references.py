import re

from tests.docs.pages import PAGES, name
from tests.docs.references import BLOCK, current, tables

TABLES = tables()


def test_the_generated_tables_are_current():
    stale = [name(page) for page in PAGES if current(page.read_text(), TABLES) != page.read_text()]
    assert not stale, "Run: python -m tests.docs.references"


def test_each_stands_once():
    shown = [block[2] for page in PAGES for block in BLOCK.finditer(page.read_text())]
    assert sorted(shown) == sorted(TABLES)


def test_every_field_and_setting_has_a_description():
    assert re.findall(r"^\| (\S+) .*\|  \|$", "".join(TABLES.values()), re.MULTILINE) == []
