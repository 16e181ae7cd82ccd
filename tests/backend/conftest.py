import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings
from result_support import redrawn, squares
from support import AFTER, BEFORE, ROOT, layer, mapped

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("the real imagery in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def clean_hectares(tmp_path_factory):
    return layer(mapped(tmp_path_factory.mktemp("clean"), BEFORE, AFTER), "clearing")["hectares"]


class RangeHandler(SimpleHTTPRequestHandler):
    def do_GET(self):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        path = Path(self.translate_path(self.path))
        if not wanted or not path.is_file():
            return super().do_GET()
        content, start = path.read_bytes(), int(wanted[1])
        part = content[start : int(wanted[2]) + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    """Serves the test's folder on the loopback address. Its clients must be other processes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(RangeHandler, directory=tmp_path)) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture(scope="session")
def pair_result(tmp_path_factory):
    """The Romanian pair's. A test that changes it takes a copy."""
    folder = tmp_path_factory.mktemp("pair")
    mapped(folder, BEFORE, AFTER)
    return folder


@pytest.fixture
def three_gaps(pair_result, tmp_path):
    """Forest but for the last 20 columns, with gaps of 1, 2 and 0.5 ha, and 10 rows of cloud."""
    gaps = squares((10, 10, 20, 20), (40, 10, 60, 20), (10, 50, 20, 55))
    return redrawn(
        pair_result, tmp_path / "result", squares((0, 0, 80, 100)), gaps, squares((0, 90, 100, 100))
    )
