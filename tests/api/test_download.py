import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

import ictal
from ictal.cohorts import physionet
from tests.edf_files import write_edf


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A small CHB-MIT on a loopback server, which notes what it is asked for."""
    root, asked = tmp_path / "server", []
    for case, name in (("chb01", "chb01_01.edf"), ("chb02", "chb02_16+.edf")):
        write_edf(root / case / name)
        (root / case / f"{case}-summary.txt").write_text(f"File Name: {name}\nNumber of Seizures in File: 0\n")
    (root / "RECORDS").write_text("chb01/chb01_01.edf\nchb02/chb02_16+.edf\n")
    files = [file for file in root.rglob("*") if file.is_file()]
    sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest()} {file.relative_to(root).as_posix()}\n" for file in files]
    (root / "SHA256SUMS.txt").write_text("".join(sums))

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_error(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(physionet, "_RETRIES", 0)
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url, out = f"http://127.0.0.1:{server.server_port}", tmp_path / "out"
        download = partial(ictal.download, "chbmit", out, url=url)
        yield SimpleNamespace(root=root, asked=asked, url=url, out=out, download=download)
        server.shutdown()


def test_the_command_fetches_the_chosen_patients_as_a_readable_corpus(mirror, command):
    done = command("download", "chbmit", mirror.out, "--patients", "CHB02", "--url", mirror.url)
    assert done.stdout.strip() == str(mirror.out)
    assert [entry["path"] for entry in ictal.inspect(mirror.out).recordings] == ["chb02/chb02_16+.edf"]
    assert not (mirror.out / "chb01").exists()


def test_only_what_is_missing_or_damaged_is_fetched_again(mirror):
    mirror.download([1])
    (mirror.out / "chb01/chb01_01.edf").write_bytes(b"cut")
    mirror.asked.clear()
    done = mirror.download()
    assert done.kept == ("RECORDS", "chb01/chb01-summary.txt")
    assert len(mirror.asked) == len(done.fetched) == 3
    assert (mirror.out / "chb01/chb01_01.edf").read_bytes() == (mirror.root / "chb01/chb01_01.edf").read_bytes()


def test_a_file_that_fails_its_checksum_is_not_kept(mirror):
    (mirror.root / "chb01/chb01_01.edf").write_bytes(b"changed")
    with pytest.raises(ictal.IctalError, match=r"chb01_01\.edf does not match its checksum"):
        mirror.download()
    assert [file.name for file in (mirror.out / "chb01").iterdir()] == ["chb01-summary.txt"]


def test_a_file_that_the_server_lacks_is_named(mirror):
    (mirror.root / "RECORDS").unlink()
    with pytest.raises(ictal.IctalError, match=r"RECORDS could not be downloaded \(the server answered 404"):
        mirror.download()


@pytest.mark.parametrize("text", ["<html>Please log in</html>", "0" * 64 + " ../outside.txt"])
def test_a_list_that_is_not_plain_checksums_is_refused_and_forgotten(mirror, text):
    (mirror.root / "SHA256SUMS.txt").write_text(text)
    with pytest.raises(ictal.IctalError, match="not a list of checksums"):
        mirror.download()
    assert (list(mirror.out.iterdir()), len(mirror.asked)) == ([], 1)


def test_an_unknown_patient_or_corpus_lists_the_known_ones(mirror):
    with pytest.raises(ictal.IctalError, match=r"no patient 'chb09'\. Choose from: chb01, chb02"):
        mirror.download("chb09")
    with pytest.raises(ictal.IctalError, match="Choose from: chbmit, siena"):
        ictal.download("tuh", mirror.out, url=mirror.url)


def test_physionets_own_list_of_checksums_is_understood(data, mirror):
    (mirror.root / "SHA256SUMS.txt").write_bytes((data / "layouts/chbmit/SHA256SUMS.txt").read_bytes())
    with pytest.raises(ictal.IctalError, match=r"Choose from: chb01, chb02, .*chb24"):
        mirror.download("chb25")
