import pytest

from svmforms.data.files import read


@pytest.fixture
def load(tmp_path):
    """Save a text or bytes as a file, and read that."""

    def load(content, name="data.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name, **options)

    return load
