import pytest

from adswitch.logs import read_log


@pytest.fixture
def save(tmp_path):
    def write(content, name="log.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    return lambda content, **options: read_log(save(content), **options)
