import subprocess

import pytest

from coppice.backend.contract.results.summary import Summary
from coppice.tools import plugin_zip


@pytest.fixture(scope="session")
def root():
    return plugin_zip.ROOT


@pytest.fixture(scope="session")
def files(root):
    """The working tree's, as a commit of everything would hold them."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=root, text=True).split("\0")
    return {name for name in names if (root / name).is_file()}


@pytest.fixture(scope="session")
def built_zip(tmp_path_factory):
    return plugin_zip.build(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def pair(root):
    return [root / "resources" / "sample" / f"{year}-07-01.tif" for year in (2018, 2019)]


@pytest.fixture(scope="session")
def check_result():
    def check(folder):
        layers = Summary.read(folder).layers
        hectares = {layer.kind: layer.hectares for layer in layers}
        assert hectares["vegetation"] > 0
        assert hectares["clearing"] > 0
        assert "regrowth" in hectares
        assert all((folder / layer.path).exists() for layer in layers)

    return check
