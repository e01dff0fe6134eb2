import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from signrelu import SignReLUError
from signrelu.datasets import folder, npz, sources

PICTURE = np.kron([[0, 255], [255, 255]], np.ones((20, 20))).astype(np.uint8)  # one dark corner
GREY = np.random.default_rng(0).integers(0, 256, (20, 9, 7), np.uint8)
LABELS = np.arange(20) % 2


def load(path):
    return sources.load(sources.identify(str(path)))


def save(path, image=None, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (image or Image.fromarray(PICTURE)).save(path, **options)


@pytest.fixture
def photos():
    for at, image in enumerate(GREY):
        save(f"photos/{'ab'[at % 2]}/{at}.png", Image.fromarray(image))
    return Path("photos")


def test_every_way_to_save_a_picture_gives_the_same_pixels():
    picture, turned = Image.fromarray(PICTURE), Image.Exif()
    turned[0x0112] = 6
    for mode in ("L", "RGB", "RGBA", "P", "LA", "1"):
        save(f"d/train/a/{mode}.PNG", picture.convert(mode))
    save("d/train/a/deep.png", Image.fromarray(PICTURE.astype(np.uint16) * 257))
    save("d/train/a/print.TIF", picture.convert("CMYK"))
    save("d/train/b/sub folder/phone.JPG", picture.rotate(90), exif=turned, quality=100)
    save("d/test/b/clean.bmp")
    data = load("d")
    assert (data.classes, len(data.train), len(data.test)) == (["a", "b"], 9, 1)
    assert np.abs(data.train.images.astype(int) - data.test.images).max() <= 2
    assert data.test.images[0, :, [0, 0, -1], [0, -1, 0]].tolist() == [[0] * 3, *[[255] * 3] * 2]


def test_stray_files_change_nothing(photos, capsys):
    clean = sources.identify("photos")
    for stray in (".DS_Store", "a/.DS_Store", "a/._0.png", "a/Thumbs.db", "b/notes.txt"):
        (photos / stray).write_text("stray")
    save(photos / "__MACOSX/a/0.png")
    save(photos / ".ipynb_checkpoints/0.png")
    assert sources.identify("photos") == clean
    assert "notes.txt" in capsys.readouterr().err


def test_with_no_test_split_one_is_held_out_and_it_says_so(photos, capsys):
    data = load(photos)
    assert (len(data.train), data.test.labels.tolist()) == (16, [0, 0, 1, 1])
    assert np.array_equal(load(photos).test.images, data.test.images)
    assert "20% of each class is held out" in capsys.readouterr().err


def test_a_corrupt_image_is_named(photos):
    (photos / "b/3.png").write_bytes((photos / "b/3.png").read_bytes()[:60])
    with pytest.raises(SignReLUError, match=r"b/3\.png cannot be read"):
        load(photos)


def test_changed_data_is_trained_again_and_moved_data_is_not(photos, cli):
    def is_cached(path):
        said = cli(f"train relu --dataset {path} --steps 2 --batch-size 4 --json")
        return json.loads(said.out)["cached"]

    assert not is_cached(photos)
    shutil.move(photos, "moved")
    assert is_cached("moved")
    save("moved/a/0.png")
    assert not is_cached("moved")
    shutil.move("moved/a/8.png", "moved/b/0.png")
    assert not is_cached("moved")


def test_too_much_data_is_refused_before_it_is_loaded(photos, monkeypatch):
    np.savez("d.npz", images=GREY, labels=LABELS)
    monkeypatch.setattr(folder, "MOST_IMAGES", 19)
    monkeypatch.setattr(npz, "MOST_IMAGES", 19)
    for path in ("photos", "d.npz"):
        with pytest.raises(SignReLUError, match="more than 19"):
            sources.identify(path)


@pytest.mark.parametrize(
    "arrays",
    [
        {"x_train": GREY, "y_train": LABELS[:, None]},
        {"X": GREY / 255, "y": LABELS.astype(float)},
        {"images": GREY[..., None].repeat(3, 3), "labels": np.eye(2)[LABELS]},
        {"images": GREY[:, None].repeat(3, 1).astype(np.float32), "labels": 5 + 2 * LABELS},
        {"images": GREY[..., None].astype(np.uint16) * 257, "labels": np.array(["a", "b"])[LABELS]},
    ],
)
def test_every_way_to_save_arrays_gives_the_same_data(arrays):
    np.savez("clean.npz", images=GREY, labels=LABELS)
    np.savez_compressed("other.npz", **arrays)
    clean, other = load("clean.npz"), load("other.npz")
    assert np.array_equal(other.train.images, clean.train.images)
    assert np.array_equal(other.train.labels, clean.train.labels)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"pictures": GREY}, "holds pictures"),
        ({"x_train": GREY, "y_train": LABELS, "x_test": GREY}, "y_test"),
        ({"images": GREY, "labels": LABELS[1:]}, "20 images but 19 labels"),
        ({"images": GREY - 128.0, "labels": LABELS}, "pixels run from"),
        ({"images": GREY * np.nan, "labels": LABELS}, "pixels run from"),
        ({"images": np.zeros((20, 3, 8, 3)), "labels": LABELS}, "which axis"),
        ({"images": GREY, "labels": LABELS * 0}, "it has 1"),
        ({"images": GREY, "labels": LABELS.astype(object)}, "Object arrays"),
        ({"x": GREY, "y": LABELS, "x_test": GREY, "y_test": LABELS + 1}, "class '2'"),
    ],
)
def test_unusable_arrays_are_named(arrays, cause):
    np.savez("d.npz", **arrays)
    with pytest.raises(SignReLUError, match=cause):
        load("d.npz")
