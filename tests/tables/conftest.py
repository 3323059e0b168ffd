import pytest

from spacy_tbsa.tables import ReadOptions, read_rows


@pytest.fixture
def read_content(tmp_path):
    """Save `content` as the file `name`, and read it with `options`."""

    def read(content, name="in.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(path, ReadOptions(**options))

    return read
