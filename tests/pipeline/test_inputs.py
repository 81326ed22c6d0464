from pathlib import Path

import pytest

from miner.pipeline.inputs import inputs, with_openers
from tests.samples import write


def listed():
    return list(inputs(["in"], Path(".miner"), [], lambda name, why: pytest.fail(why)))


def test_each_file_is_read_whole_even_if_it_has_changed_since_the_listing(here):
    texts = {f"in/{number:03}.log": f"step {number}\n" * number for number in range(250)}
    for name, text in texts.items():
        write(name, text)
    files = listed()
    for name, text in {"in/007.log": "grown\n" * 100, "in/200.log": "cut\n"}.items():
        texts[name] = write(name, text).read_text()
    found = {}
    for file, opener in with_openers(files):
        with opener() as opened:
            found[file.name] = opened.read().decode()
    assert found == texts


def test_a_file_that_is_gone_fails_by_itself(here):
    write("in/a.log", "a\n"), write("in/b.log", "b\n")
    files = listed()
    Path("in/a.log").unlink()
    (_, gone), (_, there) = with_openers(files)
    with pytest.raises(FileNotFoundError):
        gone()
    with there() as opened:
        assert opened.read() == b"b\n"
