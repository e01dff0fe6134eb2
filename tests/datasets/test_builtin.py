"""The built-in data sets. Downloads come from a stand-in archive, served on loopback."""

import hashlib
import io
import os
import pickle
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import torchvision

from signrelu import SignReLUError
from signrelu.datasets import builtin
from signrelu.paths import data_folder


@pytest.fixture
def archive(monkeypatch):
    """Laid out as CIFAR-10's, and with its checksums in place of the real ones."""
    batch = {b"data": np.arange(2 * 3072, dtype=np.uint8).reshape(2, -1), b"labels": [3, 7]}
    content, packed = pickle.dumps(batch), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name in builtin.CIFAR_FILES:
            entry = tarfile.TarInfo(f"cifar-10-batches-py/{name}")
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    files = dict.fromkeys(builtin.CIFAR_FILES, hashlib.sha256(content).hexdigest())
    monkeypatch.setattr(builtin, "CIFAR_FILES", files)
    whole = hashlib.sha256(packed.getvalue()).hexdigest()
    monkeypatch.setattr(builtin, "CIFAR_ARCHIVE_SHA256", whole)
    return packed.getvalue()


@pytest.fixture
def mirrors(archive, monkeypatch):
    """Call it with each mirror's behaviour. It returns the list of those that get asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(kind := self.path.split("/")[1])
            self.send_response(503 if kind == "busy" else 200)
            self.send_header("Content-Length", str(len(archive)))
            self.end_headers()
            self.wfile.write({"cut": archive[:100], "altered": archive[::-1]}.get(kind, archive))

    def use(*kinds):
        addresses = [f"http://127.0.0.1:{server.server_port}/{kind}/" for kind in kinds]
        monkeypatch.setattr(builtin, "CIFAR_MIRRORS", addresses)
        return asked

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield use
        server.shutdown()


def test_the_first_sound_mirror_is_used_once(mirrors, capsys):
    asked = mirrors("busy", "cut", "altered", "good", "spare")
    assert builtin.cifar10().train.labels.tolist() == [3, 7] * 5
    assert "100%" in capsys.readouterr().err
    assert torchvision.datasets.CIFAR10.base_folder in {p.name for p in data_folder().iterdir()}
    builtin.cifar10()
    assert asked == ["busy", "cut", "altered", "good"]


def test_a_broken_download_leaves_nothing_and_starts_again(mirrors):
    mirrors("cut")
    with pytest.raises(SignReLUError, match="Could not download"):
        builtin.cifar10()
    assert list(data_folder().iterdir()) == []
    mirrors("good")
    assert len(builtin.cifar10().test) == 2


def test_offline_it_says_where_to_put_the_file(cli, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        monkeypatch.setattr(builtin, "CIFAR_MIRRORS", [address])
        said = cli("train relu --steps 1")
    assert said.status == 1
    assert str(data_folder() / "cifar-10-python.tar.gz") in said.err
    assert "--dataset digits" in said.err


def test_an_archive_in_a_read_only_folder_is_used(archive, monkeypatch):
    def refuse(*_):  # permissions alone would not stop root
        raise PermissionError

    data_folder().mkdir()
    (data_folder() / builtin.CIFAR_ARCHIVE).write_bytes(archive)
    monkeypatch.setattr(builtin, "write_whole", refuse)
    assert builtin.cifar10().train.images.shape == (10, 3, 32, 32)


def test_a_truncated_archive_is_named(archive):
    data_folder().mkdir()
    (data_folder() / builtin.CIFAR_ARCHIVE).write_bytes(archive[:-9])
    with pytest.raises(SignReLUError, match=r"cifar-10-python\.tar\.gz is truncated or altered"):
        builtin.cifar10()


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_an_altered_batch_is_named_and_never_unpickled(mirrors):
    mirrors("good")
    builtin.cifar10()
    (data_folder() / builtin.CIFAR_FOLDER / "data_batch_3").write_bytes(
        pickle.dumps(MakesAFolder())
    )
    with pytest.raises(SignReLUError, match="data_batch_3 is truncated or altered"):
        builtin.cifar10()
    assert not Path("ran").exists()


def test_a_truncated_fashion_mnist_file_is_named():
    (folder := data_folder() / "FashionMNIST" / "raw").mkdir(parents=True)
    (folder / "train-images-idx3-ubyte.gz").write_bytes(b"\x1f\x8b\x08")
    with pytest.raises(SignReLUError, match=r"train-images-idx3-ubyte\.gz is truncated"):
        builtin.fashion_mnist()


@pytest.mark.cifar
def test_cifar10_is_what_torchvision_reads():
    ours = builtin.cifar10()
    for split, is_train in ((ours.train, True), (ours.test, False)):
        theirs = torchvision.datasets.CIFAR10(data_folder(), is_train)
        assert np.array_equal(split.images.transpose(0, 2, 3, 1), theirs.data)
        assert (split.labels.tolist(), ours.classes) == (theirs.targets, theirs.classes)
    assert (len(ours.held_out().train), len(ours.held_out().test)) == (45_000, 5000)
