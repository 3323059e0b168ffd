"""What holds for every command."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from spacy_tbsa.cli import app, main


def test_help_imports_no_large_library():
    libraries = "{'spacy', 'torch', 'pandas', 'numpy', 'pyarrow'}"
    code = f"import sys, spacy_tbsa.cli; assert not {libraries} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("command", ["analyze", "report", "convert", "train", "select"])
def test_a_repeated_option_is_refused(command):
    result = CliRunner().invoke(app, [command, "in.csv", "-o", "a.csv", "--output=b.csv"])
    assert result.exit_code == 2
    assert "given 2 times" in result.stderr


def test_an_error_holds_no_terminal_escape_code(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["spacy-tbsa", "analyze", "\x1b]0;title\x07.csv"])
    with pytest.raises(SystemExit, match="There is no file \ufffd]0;title\ufffd"):
        main()
